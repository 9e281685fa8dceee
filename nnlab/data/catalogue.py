"""The sets that have names, and where a name is looked up."""

import difflib
import os
from dataclasses import dataclass
from pathlib import Path

from nnlab.core.errors import InputError

SUFFIXES = (
    *(".rdata", ".RData", ".Rdata", ".rda", ".rds", ".csv", ".csv.gz", ".tsv", ".npz"),
    *(".xlsx", ".xls", ".ods", ".parquet", ".arff", ".libsvm", ".mat"),
)
_CLOTHES = "T-shirt/top,trouser,pullover,dress,coat,sandal,shirt,sneaker,bag,ankle boot"
_OBJECTS = "airplane,automobile,bird,cat,deer,dog,frog,horse,ship,truck"


@dataclass(frozen=True)
class Known:
    about: str
    bundled: bool = True
    target: str | None = None
    class_names: tuple[str, ...] = ()


SETS = {
    "mnist.small": Known("5,000 handwritten digits"),
    "iris": Known("150 flowers of three species"),
    "cars": Known("Stopping distance by speed", target="dist"),
    "longley": Known("Employment, from collinear columns", target="Employed"),
    "mtcars": Known("Fuel use of 32 cars", target="mpg"),
    "xor": Known("The four rows of exclusive or"),
    "mnist": Known("70,000 handwritten digits", False),
    "fashion-mnist": Known("70,000 clothes", False, class_names=tuple(_CLOTHES.split(","))),
    "cifar10": Known("60,000 photographs", False, class_names=tuple(_OBJECTS.split(","))),
    "cifar10-small": Known("5,000 photographs", False, class_names=tuple(_OBJECTS.split(","))),
}


def data_folder() -> Path:
    """Where downloads go."""
    return Path(os.environ.get("NNLAB_DATA") or "data").expanduser()


def _folders() -> list[Path]:
    here = Path(__file__).parent
    in_wheel, in_checkout = here / "bundled", here.parents[1] / "data"
    return [data_folder(), Path("data"), in_wheel if in_wheel.is_dir() else in_checkout]


def set_name(path: Path) -> str:
    name = path.name.removesuffix(".gz")
    return Path(name).stem if name.endswith(SUFFIXES) else name


def look_up(name: str) -> Path | None:
    files = (folder / f"{name}{suffix}" for folder in _folders() for suffix in ("", *SUFFIXES))
    return next(filter(os.path.isfile, files), None)


def available() -> dict[str, Path | None]:
    """Every known set and every file in the data folders, with its file if it has one."""
    files = [path for folder in _folders() for path in sorted(folder.glob("*"))]
    found = [set_name(path) for path in files if path.name.endswith(SUFFIXES)]
    return {name: look_up(name) for name in [*SETS, *found]}


def _holds_pictures(folder: Path) -> bool:
    from nnlab.data.readers.pictures import formats

    return any(file.suffix.lower() in formats() for file in folder.rglob("*"))


def refuse_streams(path: Path) -> None:
    """Readers go through a file more than once."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is a pipe or a device. Save the data to a file first.")


def locate(reference: str | Path) -> Path:
    """The file or folder that a path or a name stands for."""
    path = Path(os.path.expanduser(reference))  # noqa: PTH111 - unlike Path's, it never raises
    is_name = str(reference) == path.name
    if os.path.isfile(path):  # noqa: PTH113
        return path
    is_folder = os.path.isdir(path)  # noqa: PTH112
    found = look_up(path.name) if is_name or is_folder else None
    if found and not (is_folder and _holds_pictures(path)):
        return found
    name = set_name(path)
    if is_folder:
        return path
    refuse_streams(path)
    if name in SETS and not SETS[name].bundled and path.suffix in {"", ".rdata"}:
        raise InputError(f"{reference} is not here yet. Download it with: nnlab data get {name}")
    others = list(available()) if is_name else [file.name for file in path.parent.glob("*")]
    close = difflib.get_close_matches(path.name.lower(), others, 1)
    hint = f"Did you mean {close[0]}?" if close else "`nnlab data list` shows the named sets."
    raise InputError(f"There is no file or data set {reference}. {hint}")
