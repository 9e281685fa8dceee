from pathlib import Path
from zipfile import ZipFile

import pytest

import nnlab

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_the_package_its_data_and_the_command(tmp_path):
    builders = pytest.importorskip("hatchling.builders.wheel")
    (file,) = builders.WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with ZipFile(file) as wheel:
        names = set(wheel.namelist())
        scripts = wheel.read(f"nnlab-{nnlab.__version__}.dist-info/entry_points.txt").decode()
        [notice] = [wheel.read(name).decode() for name in names if name.endswith("NOTICE.txt")]
    package = {
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / "nnlab").rglob("*.*")
        if "__pycache__" not in path.parts
    }
    assert package <= names
    bundled = {Path(name).name for name in names if name.endswith(".rdata")}
    assert "mnist.small.rdata" in bundled
    assert not bundled & {"mnist.rdata", "cifar10.rdata", "cifar10-small.rdata"}
    shipped = {Path(name).name for name in names if "/bundled/" in name} - {"README.md", "xor.csv"}
    assert all(name in notice for name in shipped)
    assert any(name.endswith("GPL-2.txt") for name in names)
    assert "nnlab = nnlab.cli.main:main" in scripts
