import struct
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nnlab.core.errors import InputError
from nnlab.data.readers import read_file

REFUSED = "labels_latin1_unmarked_v2.rdata"
FORMS = sorted(p.name for p in Path(__file__).with_name("r_forms").glob("iris/*"))
NAN = np.nan


@pytest.mark.parametrize("name", [name for name in FORMS if name != REFUSED])
def test_every_form_gives_the_same_arrays_parsed_and_cached(name, forms, load):
    train, test = (
        np.loadtxt(forms / f"expected_{part}.csv", delimiter=",", skiprows=1)
        for part in ("train", "test")
    )
    if "lacks_class" in name:
        test = test[np.isin(test[:, 4], load(forms / "iris" / name).test.y)]
        assert len(test) == 19
    for _ in range(2):
        dataset = load(forms / "iris" / name)
        assert_array_equal(np.c_[dataset.train.x, dataset.train.y], train)
        assert_array_equal(np.c_[dataset.test.x, dataset.test.y], test)


def test_unmarked_latin1_is_refused_with_the_remedy(forms, load):
    with pytest.raises(InputError, match=r"train\.labels.*iconv"):
        load(forms / "iris" / REFUSED)


def test_labels_keep_their_spelling(forms, load):
    def classes(name):
        return load(forms / "iris" / f"labels_{name}.rdata").layout.classes

    assert classes("1based") == (1, 2, 3)
    assert classes("factor") == ("setosa", "versicolor", "virginica")
    assert not "".join(classes("utf8")).isascii()
    assert classes("utf8") == classes("utf8_ascii") == classes("utf8_unmarked_v3")


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "int_matrix_na": [[1, 3, 5], [NAN, 4, 6]],
        "int_matrix_na_dimnames": [[1, 3, 5], [NAN, 4, 6]],
        "double_matrix_na": [[1, NAN, 5], [NAN, np.inf, 6]],
        "raw_matrix": [[1, 3, 5], [2, 4, 6]],
        "logical_matrix": [[1, 0, 1], [0, 1, 1]],
        "logical_matrix_na": [[1, 0, 1], [NAN, 1, 1]],
        "array_3d": np.arange(24).reshape((2, 3, 4), order="F"),
        "array_4d": np.arange(120).reshape((2, 3, 4, 5), order="F"),
        "altrep_ascending": np.arange(10)[:, None],
        "altrep_descending": np.arange(10)[::-1, None],
        "integer64": [[7]],
    }.items(),
)
def test_numeric_objects(name, expected, forms):
    assert_array_equal(read_file(forms / "objects" / f"{name}.rdata")["x"].values, expected)


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "factor_na": ["a", None, "b"],
        "factor_na_level": ["a", None, "b"],
        "character_na": ["a", None, "b"],
        "altrep_deferred_na": ["1", None, "3"],
        "altrep_deferred_double": ["0.3", None, "1e+05"],
    }.items(),
)
def test_text_objects(name, expected, forms):
    words, index = read_file(forms / "objects" / f"{name}.rdata")["x"].distinct(0)
    assert [words[i] if i >= 0 else None for i in index] == expected


def test_na_is_missing_in_every_kind_of_column(run_r, tmp_path, load):
    run_r("""d <- data.frame(i = c(1L, NA, 3L, 4L), l = c(FALSE, NA, TRUE, TRUE),
        f = factor(c("8", NA, "10", "8")), y = c(TRUE, FALSE, TRUE, FALSE))
        saveRDS(d, "d.rds", compress = "bzip2")""")
    dataset = load(tmp_path / "d.rds", test=None)
    assert_array_equal(dataset.train.x, [[1, 0, 0], [NAN, NAN, NAN], [3, 1, 1], [4, 1, 0]])
    assert dataset.layout.categories == {2: ("8", "10")}
    assert dataset.layout.classes == ("FALSE", "TRUE")


def test_image_arrays_beside_awkward_objects(run_r, tmp_path, load):
    run_r("""x_train <- aperm(array(0:239, c(3, 5, 4, 4))); y_train <- c(0, 1, 0, 1)
        train <- 1:3; huge <- 1:1e9; z <- 1i; none <- iris[0, ]; day <- as.POSIXlt(Sys.time())
        listed <- data.frame(a = I(list(1, 2))); stats <- as.environment("package:stats")
        long <- compiler::cmpfun(eval(parse(text = c("function(x) {", rep("x <- x+1", 600), "}"))))
        save.image("w.RData")""")
    dataset = load(tmp_path / "w.RData", test=None)
    assert dataset.layout.image == (3, 4, 5)
    expected = np.arange(240).reshape(4, 4, 5, 3).transpose(0, 3, 1, 2)
    assert_array_equal(dataset.train.x, expected.reshape(4, 60).astype(np.uint8), strict=True)


def test_an_unclear_file_lists_its_objects_and_the_lines_that_load_it(tmp_path, load):
    path = tmp_path / "odd.npz"
    np.savez(path, A=np.eye(6), a=np.arange(6) % 2, B=np.eye(6)[:2], b=[0, 1])
    with pytest.raises(InputError, match="A: 6 x 6") as error:
        load(path)
    keys = dict(line.strip().split(": ") for line in str(error.value).splitlines()[-4:])
    assert keys == {"x_train": "A", "y_train": "a", "x_test": "B", "y_test": "b"}
    assert len(load(path, **keys).test) == 2


def test_two_candidates_for_one_part_are_not_guessed_between(tmp_path, load):
    np.savez(tmp_path / "two.npz", x_train=np.eye(4), train_x=np.eye(4), y_train=[0, 1, 0, 1])
    with pytest.raises(InputError, match="not clear"):
        load(tmp_path / "two.npz")


def test_the_bundled_digits_are_what_r_reads(run_r, load):
    dataset = load("mnist.small")
    assert dataset.train.x.dtype == np.uint8
    assert dataset.layout.image == (1, 28, 28)
    assert np.bincount(dataset.train.y).tolist() == [400] * 10
    assert np.bincount(dataset.test.y).tolist() == [100] * 10
    path = Path(__file__).parents[2] / "data" / "mnist.small.rdata"
    printed = run_r(f'load("{path}"); cat(train.X[7, ], max.col(test.Y) - 1, nClasses)')
    assert list(map(int, printed.split())) == [*dataset.train.x[6], *dataset.test.y, 10]


def test_the_real_course_file(real_data, load):
    dataset = load(real_data("mnist.tiny"))
    assert dataset.train.x.shape == dataset.test.x.shape == (1000, 784)
    assert dataset.layout.classes == tuple(range(10))


def test_text_that_names_its_encoding_in_a_file_from_windows(write):
    def text(mark, encoding):
        word = "Zürich".encode(encoding)
        return struct.pack(">2i", 9 | mark, len(word)) + word

    header = b"X\n" + struct.pack(">4i", 3, 0x40100, 0x30500, 6) + b"CP1252"
    words = text(0, "cp1252") + text(1 << 14, "latin-1") + text(1 << 15, "utf-8")
    [table] = read_file(write(header + struct.pack(">2i", 16, 3) + words, "t.rds")).values()
    assert table.cells(0) == ["Zürich"] * 3
