"""From the `data` section, or a path, to the tables that it names."""

from pathlib import Path

from nnlab.config.data import PARTS, Data, InMemory
from nnlab.core.errors import InputError
from nnlab.data.catalogue import locate, set_name
from nnlab.data.parts import Part, Parts, find_parts, paired
from nnlab.data.readers import read_file
from nnlab.data.readers.arrays import from_python


def open_data(settings: Data) -> tuple[str, Parts]:
    """The data's name and its parts."""
    given = {key: getattr(settings, key) for key in ("path", *PARTS) if getattr(settings, key)}
    if any(isinstance(value, str) and InMemory.MARK in value for value in given.values()):
        raise InputError(
            "This config's data was given from Python, and is not saved with the run. "
            "Pass the arrays again, or set data.path to a file."
        )
    roles = {"path": "x_train", "x": "x_train", "y": "y_train"}
    if isinstance(settings.path, str):
        del given["path"]
        if not all(isinstance(value, str) for value in given.values()):
            raise InputError("data has both a path and arrays. Give one or the other.")
        path = locate(settings.path)
        names = {roles.get(key, key): name for key, name in given.items()}
        return set_name(path), find_parts(read_file(path), path, names)
    if named := [key for key, value in given.items() if isinstance(value, str)]:
        raise InputError(f"data.{named[0]} names an object in a file. Give that file as data.path.")
    tables = {
        roles.get(key, key): from_python(rows.value, "data" if key == "path" else f"data.{key}")
        for key, rows in given.items()
    }
    return "arrays", paired(tables)


def open_test_part(reference: str | Path) -> Part:
    """A file's test set if it has one, or else its only set."""
    path = locate(reference)
    parts = find_parts(read_file(path), path, {})
    part = parts.test or parts.train
    assert part is not None
    return part
