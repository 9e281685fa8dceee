"""A run's .npz files: plain arrays and a format number, never pickles."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from nnlab.core.arrays import Array
from nnlab.runs.folder import FORMAT, check_format, damaged, replacing


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    content: dict[str, Any] = {**arrays, "format": np.array(FORMAT)}
    with replacing(path) as file:
        np.savez(file, **content)  # compressing would take longer than most training


def read_arrays(path: Path) -> dict[str, Array]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = dict(archive)
        number = int(arrays.pop("format"))
    except (MemoryError, PermissionError):
        raise
    except Exception as error:  # damage shows as any of a dozen errors, from zipfile to tokenize
        raise damaged(path) from error
    check_format(number, path)
    return arrays
