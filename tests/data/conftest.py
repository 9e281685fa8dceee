import shutil
import subprocess
from pathlib import Path

import pytest

from nnlab.config.data import Data
from nnlab.data.loading import load_dataset


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NNLAB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "data"


@pytest.fixture(scope="session")
def load():
    return lambda path=None, seed=0, **keys: load_dataset(Data(path=path, **keys), seed)


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def forms():
    return Path(__file__).with_name("r_forms")


@pytest.fixture
def run_r(tmp_path):
    """Runs R code in the test's folder, and returns what it prints."""
    if not shutil.which("Rscript"):
        pytest.skip("needs R")
    options = {"cwd": tmp_path, "check": True, "capture_output": True, "text": True}
    return lambda code: subprocess.run(["Rscript", "-e", code], **options).stdout
