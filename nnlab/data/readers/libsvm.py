"""LIBSVM's sparse text: a label, then index:value for each value that is not 0."""

import re
from dataclasses import replace

import numpy as np

from nnlab.core.errors import InputError
from nnlab.data.readers.delimited import as_text
from nnlab.data.readers.hints import Hints
from nnlab.data.readers.packing import check_size
from nnlab.data.table import Objects, Table, side_by_side, text_column

_NUMBER = r"[-+]?(?:\d+\.?\d*+|\.\d+)(?:[eE][-+]?\d+)?"
_LINE = re.compile(rf"\s*({_NUMBER})(?:\s+qid:\d+)?((?:\s+\d{{1,12}}:{_NUMBER})*+)\s*")


def read_libsvm(content: bytes, hints: Hints) -> Objects:
    """The columns are `label`, then `x1` and so on, as far as this file or the model has them."""
    lines, labels, pairs = [], [], []
    for number, line in enumerate(as_text(content).decode().split("\n"), 1):
        if row := line.partition("#")[0].strip():
            if not (match := _LINE.fullmatch(row)):
                raise InputError(f"line {number} is not a label and index:value pairs. Correct it.")
            lines.append(number)
            labels.append(match[1])
            pairs.append(match[2])
    numbers = np.fromstring(" ".join(pairs).replace(":", " "), sep=" ")
    indices = numbers[::2].astype(np.int64)
    known = [int(name[1:]) for name in hints.names if re.fullmatch(r"x\d+", name)]
    first, last = min(1, int(indices.min()), *known), max([int(indices.max()), *known])
    check_size(8 * max(len(lines), 1000) * (last + 1))
    values = np.zeros((len(lines), last + 1 - first))
    rows = np.repeat(np.arange(len(lines)), [each.count(":") for each in pairs])
    values[rows, indices - first] = numbers[1::2]
    names = ["label", *(f"x{index}" for index in range(first, last + 1))]
    table = side_by_side([text_column(labels), Table(values)], names)
    return {"": replace(table, places=np.array(lines), unit="line", all_text=True)}
