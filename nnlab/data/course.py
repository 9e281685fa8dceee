"""Writing labelled images as an R file in the course's layout."""

import gzip
from pathlib import Path

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.files import replacing

Labelled = tuple[Array, Array]  # (rows, pixels) and (rows,), both uint8
_CLASSES = 10  # in each of the named sets


def write_course_file(path: Path, train: Labelled, test: Labelled) -> None:
    from rdata.conversion import convert_python_to_r_data
    from rdata.unparser import unparse_fileobj

    objects: dict[str, Array] = {"nClasses": np.array([float(_CLASSES)])}
    for name, (images, labels) in {"train": train, "test": test}.items():
        objects[f"{name}.X"] = images.astype(np.int32, order="F")  # R has no smaller integer
        objects[f"{name}.labels"] = labels.astype(np.int32)
        objects[f"{name}.Y"] = np.eye(_CLASSES)[labels]
    workspace = convert_python_to_r_data(objects, file_type="rda")
    path.parent.mkdir(parents=True, exist_ok=True)
    # `write_rda` compresses at level 9, which takes minutes on CIFAR-10.
    with replacing(path) as draft, gzip.open(draft, "wb", compresslevel=3) as file:
        unparse_fileobj(file, workspace, file_type="rda")
