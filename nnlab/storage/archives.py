"""A run's .npz files: plain arrays and a format number, never pickles."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.files import replacing
from nnlab.storage.folder import FORMAT, check_format, damaged


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    content: dict[str, Any] = {**arrays, "format": np.array(FORMAT)}
    with replacing(path) as file:
        np.savez(file, **content)  # compressing would take longer than most training


def read_arrays(path: Path) -> dict[str, Array]:
    return read_archive(path)[1]


def read_optional_arrays(path: Path) -> dict[str, Array]:
    """For a file that only some runs have."""
    return read_arrays(path) if path.exists() else {}


def read_archive(path: Path) -> tuple[int, dict[str, Array]]:
    """The format number, and the arrays."""
    try:
        with ZipFile(path) as archive:
            arrays = {
                name.removesuffix(".npy"): _read(archive, name) for name in archive.namelist()
            }
        number = int(arrays.pop("format"))
    except MemoryError, PermissionError:
        raise
    except Exception as error:  # damage shows as any of a dozen errors, from zipfile to tokenize
        raise damaged(path) from error
    check_format(number, path)
    return number, arrays


def _read(archive: ZipFile, name: str) -> Array:
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        member.read()  # the checksum is compared only at the end, which np.load may not reach
    return array
