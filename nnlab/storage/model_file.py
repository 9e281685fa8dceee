"""Opening model.npz, in any released format."""

from pathlib import Path
from typing import TypeVar

from nnlab.core.saved import Saved, from_arrays
from nnlab.storage.archives import read_archive
from nnlab.storage.folder import damaged

Root = TypeVar("Root", bound=Saved)


def read_model(path: Path, kind: type[Root]) -> Root:
    number, arrays = read_archive(path)
    if number == 1:
        from nnlab.storage import format1
    try:
        model = from_arrays(arrays, format1.makers() if number == 1 else Saved.kinds)
    except (KeyError, ValueError, TypeError) as error:
        raise damaged(path) from error
    if not isinstance(model, kind):
        raise damaged(path)
    return model
