"""Opening model.npz, in any released format."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from nnlab.core.saved import Saved, from_arrays
from nnlab.storage.archives import read_archive
from nnlab.storage.folder import damaged
from nnlab.storage.kinds import KINDS


def read_model[Root: Saved](path: Path, kind: type[Root]) -> Root:
    number, arrays = read_archive(path)
    makers: Mapping[str, Callable[..., Any]] = KINDS
    if number == 1:
        from nnlab.storage import format1  # late, as it imports every model

        makers = format1.makers()
    try:
        model = from_arrays(arrays, makers)
    except (KeyError, ValueError, TypeError) as error:
        raise damaged(path) from error
    if not isinstance(model, kind):
        raise damaged(path)
    return model
