"""Odd text files give a data set or a message, never another exception."""

import random

import numpy as np
import pytest

from nnlab.core.errors import InputError
from nnlab.data.new_rows import read_labelled, read_new_rows

NAMES = ["a", "b", "", "id", "date", "patient", "label", "label", "y", "610", "# a", "Größe"]
KINDS = [
    ["1", "2", "3", "007", "-4", "1e3"],
    ["0.5", "1.25", "1.071", "-3.5", "1e308"],
    ["1,5", "1.234,5", "1,250", "945"],
    ["$1,200", "$3", "($4)"],
    ["2 kg", "3kg", "5%"],
    ["red", "blue", "dark red", '"a, b"', '"NA"'],
    ["2024-01-31", "2023-12-01", "2024-02-03 10:30", "0001-01-01"],
    ["31/01/2024", "01/02/2024", "3 Jan 2024", "45352", "20240131"],
    ["true", "false"],
]
ODD = ["", " ", "NA", "-", "inf", "nan", "Total", '"', '\\"', "\0", "1_2", "9" * 400, "é", "٣", "²"]
LINES = ["", "# note", "Source: here", "Total,1,2", "1", "@relation r", "@data", "1 2:3", "sep=;"]


def odd_file(draw):
    separator, width = draw.choice(",,,;\t |"), draw.randint(1, 5)
    kinds = draw.choices(KINDS, k=width)
    rows = [[draw.choice(kind) for kind in kinds] for _ in range(draw.choice([1, 3, 12, 30]))]
    rows[:0] = [[*draw.choices(NAMES, k=width - 1), "label"]] * draw.choice([0, 1, 1, 1, 2])
    for _ in range(draw.randrange(3)):
        draw.choice(rows)[draw.randrange(width)] = draw.choice(ODD)
    lines = list(map(separator.join, rows))
    for _ in range(draw.choice([0, 0, 1, 2])):
        lines.insert(draw.choice([0, len(lines), draw.randrange(len(lines))]), draw.choice(LINES))
    return draw.choice(["\n", "\r\n"]).join(lines)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(4))
def test_a_result_or_a_message(seed, load, write):
    draw, loaded, layout = random.Random(seed), 0, load("iris").layout
    for _ in range(150):
        path = write(odd_file(draw))
        for step in ("old model", "train"):
            try:
                if step == "old model":
                    rows = read_new_rows(path, layout)
                    assert rows.x.shape == (rows.is_data.sum(), layout.width)
                    continue
                dataset = load(path, test=draw.choice([None, 0.3]))
                layout, loaded = dataset.layout, loaded + 1
                assert dataset.train.x.shape == (len(dataset.train.y), layout.width)
                assert not np.isinf(dataset.train.x).any()
                assert len(read_labelled(path, layout)) >= len(dataset.train)
            except InputError as error:
                # That message stands for a parser's own exception.
                assert "damaged" not in str(error), path.read_text()
    assert loaded > 10
