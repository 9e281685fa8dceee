import os
import signal
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

from nnlab.config.data import Data
from nnlab.data.loading import load_dataset

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
collect_ignore = [] if find_spec("onnx") and find_spec("onnxruntime") else ["export"]

# A job that a shell starts in the background ignores Ctrl-C, as would the commands that tests stop.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _private_data_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NNLAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """Finds a real data set by name in $NNLAB_DATA, or skips the test."""
    folder = Path(os.environ.get("NNLAB_DATA", "data")).resolve()

    def find(name):
        path = folder / f"{name}.rdata"
        if not path.exists():
            pytest.skip(f"needs {path.name} in $NNLAB_DATA")
        return path

    return find


@pytest.fixture(scope="session")
def digits():
    """The bundled MNIST training rows, as 8-bit pixels, and their labels."""
    rows = load_dataset(
        Data(path=str(Path(__file__).parents[1] / "data/mnist.small.rdata")), 0
    ).train
    return rows.x, rows.y
