import csv
import gzip
import io
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from nnlab.core.errors import InputError
from nnlab.data.readers import delimited
from nnlab.data.readers.hints import Hints

IRIS = (Path(__file__).parents[2] / "data" / "iris.csv").read_text().replace('"', "")
HEAD, *BODY = IRIS.splitlines()
NUMBERED = [f'"{number}",{line}' for number, line in enumerate(BODY, 1)]
GERMAN = re.sub(r"(\d)\.(\d)", r"\1,\2", IRIS.replace(",", ";"))

AS_SAVED = {
    "tabs": IRIS.replace(",", "\t"),
    "spaces": IRIS.replace(",", " "),
    "padded": IRIS.replace(",", " , "),
    "decimal commas": GERMAN,
    "decimal commas, no header": GERMAN.split("\n", 1)[1],
    "byte-order mark": "\ufeff" + IRIS,
    "windows": IRIS.replace("\n", "\r\n").encode("cp1252"),
    "old mac": IRIS.replace("\n", "\r"),
    "gzip": gzip.compress(IRIS.encode()),
    "blank rows": "\n" + IRIS.replace("\n", "\n\n,,,,\n", 20),
    "title": "Iris flowers\n\n" + IRIS,
    "padded title": "Iris flowers,,,,\nExported,2024,,,\n" + IRIS,
    "title with commas": "Iris, setosa, versicolor, virginica\n" + IRIS,
    "comment": "# Iris, 1935, 3 species, 4 lengths, cm\n" + IRIS,
    "excel's hint": "sep=;\n" + GERMAN,
    "no header": "\n".join(BODY),
    "numbers as names": "\n".join(["400,410,420,430,Species", *BODY]),
    "trailing separator on data rows": "\n".join([HEAD, *(line + "," for line in BODY)]),
    "trailing separator everywhere": IRIS.replace("\n", ",\n"),
    "write.csv": "\n".join(['"",' + HEAD, *NUMBERED]),
    "write.table": "\n".join([HEAD, *NUMBERED]),
    "read and written again": "\n".join(["X," + HEAD, *NUMBERED]),
    "utf-16": IRIS.replace(",", "\t").encode("utf-16"),
    "aligned, with a tab": re.sub(",(?=[a-z])", "\t", "\n".join(BODY)).replace(",", "   "),
    "runs of tabs": IRIS.replace(",", "\t").replace("\t3\t", "\t\t3\t"),
    "savetxt": "# " + IRIS.replace(",", " "),
    "quotes after spaces": re.sub(r",([a-z]+)\n", r', "\1"\n', IRIS),
    "units row": "\n".join([HEAD, "cm,cm,cm,cm,", *BODY]),
    "units in cells": "\n".join([HEAD, *(line.replace(",", " cm,") for line in BODY)]),
    "group names above": "Sepal,Sepal,Petal,Petal,Flower\n" + IRIS,
    "two files joined": "\n".join([HEAD, *BODY[:70], HEAD, *BODY[70:]]),
    "total": IRIS + "Total,458.6,563.7,179.9,\n",
    "total without a name": IRIS + "876.5,458.6,563.7,179.9,\n",
    "footnotes": IRIS + "\nSource: Anderson, 1935\nMeasured in Quebec\n",
    "padded footnote": IRIS + "Source: Anderson (1935),,,,\n",
    "counter": "\n".join(["Specimen," + HEAD, *NUMBERED]),
    "id column": "\n".join(["Id," + HEAD, *NUMBERED]),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it_equals_the_clean_one(form, load, write):
    dataset = load(write(AS_SAVED[form]), test=None)
    assert_array_equal(dataset.train.x, np.loadtxt(BODY, delimiter=",", usecols=range(4)))
    assert_array_equal(dataset.train.y, np.repeat([0, 1, 2], 50))
    assert dataset.layout.classes == ("setosa", "versicolor", "virginica")


@pytest.mark.parametrize("header", ["name,2018,2019", "name,400,410"])
def test_numbers_as_names_above_numbers(header, load, write):
    rows = [f"row {k},{k % 7 / 4},{k % 5 / 3}" for k in range(20)]
    dataset = load(write("\n".join([header, *rows])), target=header.split(",")[2], test=None)
    assert dataset.train.x.shape == (20, 1)
    assert len(load(write("\n".join(rows[1:])), target="V3", test=None).train) == 19


def with_line_5(line):
    return "\n".join([HEAD, *BODY[:3], line, *BODY[4:]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_line_5("1,2,3,setosa"), "line 5 has 4 cells"),
        (with_line_5("1,2,3,4,5,setosa"), "line 5 has 6 cells"),
        (with_line_5('1,2,3,4,"setosa'), "line 5 has a stray quotation mark"),
        (with_line_5("see below"), "line 5 has 1 cells"),
        (IRIS + "5.1,3", "line 152 has 2 cells"),
        ("5.1,3\n" + "\n".join(BODY), "line 1 has 2 cells"),
        (with_line_5("1,inf,3,4,setosa"), "line 5, column Sepal.Width: the value is infinite"),
        (with_line_5("1,2 cm,3,4,setosa"), "line 5, column Sepal.Width: '2 cm'"),
        (with_line_5("1,2,3,4,Setosa"), "line 5.*letter case"),
        (with_line_5("1,2,3,4,setosa."), "line 5.*punctuation"),
        (GERMAN.replace("5,1", "1.250", 1), "'1.250' may or may not be thousands"),
        ("a\tlabel\n1,250\tx\n2,500\ty\n", "line 2, column a: '1,250'.*thousands"),
        ("\n".join([HEAD, *BODY[:50]]), "every training row has the class 'setosa'"),
        ("1,2,3\n4,5,6\n", "no header.*V1, V2, V3"),
        (HEAD, "no rows"),
        ("", "empty"),
        ("<!DOCTYPE html><html>", "web page"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_a_doubtful_file_is_refused_with_the_cause(content, message, load, write):
    with pytest.raises(InputError, match=r"table\.csv") as error:
        load(write(content), test=None)
    assert re.search(message, str(error.value))


@pytest.mark.parametrize(("row", "message"), [("1,inf,0", "column b"), ("1,0", "has 2 cells")])
def test_a_fault_far_down_a_numeric_table_has_its_line(row, message, load, write):
    with pytest.raises(InputError, match=f"line 18004.*{message}"):
        load(write("Title\na,b,label\n\n" + "1,2,0\n3,4,1\n" * 9000 + row), test=None)


def test_labels_keep_leading_zeros_and_long_codes(load, write):
    for labels in [("007", "7"), ("1_2", "12"), ("90071992547409921", "90071992547409922")]:
        path = write("a,label\n" + "".join(f"1,{label}\n" for label in labels))
        assert set(load(path, test=None).layout.classes) == set(labels)


def test_text_that_first_appears_in_a_later_block(load, write):
    dataset = load(write("doors,label\n" + "2,0\n4,1\n" * 9000 + "more,0\n"), test=None)
    assert dataset.layout.categories == {0: ("2", "4", "more")}
    assert dataset.train.x[:, 0].tolist() == [0, 1] * 9000 + [2]


@given(
    st.lists(
        st.tuples(
            st.floats(allow_infinity=False), st.text('xyé ,;"\n', max_size=5).map("k{}k".format)
        ),
        min_size=3,
        max_size=20,
    ),
    st.sampled_from(",;\t"),
)
def test_what_the_csv_module_writes_is_read_back(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("number", "text"), *rows])
    table = delimited.read_delimited(text.getvalue().encode(), Hints())[""]
    words, index = table.distinct(1)
    assert_array_equal(table.values[:, 0], [number for number, _ in rows])
    assert [words[i] for i in index] == [word for _, word in rows]
