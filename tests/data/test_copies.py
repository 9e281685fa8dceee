import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlab.data.copies import copied_from, with_copies

RANDOM = np.random.default_rng(0)


def partition(numbers):
    return sorted(np.flatnonzero(numbers == number).tolist() for number in set(numbers))


@given(st.integers(0, 99), st.integers(1, 30), st.sampled_from(["f8", "f4", "u1"]))
def test_copies_and_only_copies_share_a_number(seed, columns, dtype):
    random = np.random.default_rng(seed)
    originals = (255 * random.random((50, columns + 2 * (dtype == "u1")))).astype(dtype)
    source = random.integers(50, size=150)
    assert with_copies(originals, None) is None
    assert partition(with_copies(originals[source], None)) == partition(source)


def test_signs_tell_rows_apart_but_not_zeros_or_gaps():
    x = RANDOM.normal(size=(30, 4))
    assert with_copies(np.vstack([x, -x]), None) is None
    x[:2] = [0.0, np.nan, 1.5, 2.5], [-0.0, -np.nan, 1.5, 2.5]
    assert partition(with_copies(x, None))[0] == [0, 1]


@pytest.mark.parametrize(
    "x",
    [
        np.array(list(itertools.product([0, 1], repeat=2)) * 10),
        RANDOM.integers(0, (4, 2, 2), (2000, 3)),
        RANDOM.integers(18, 80, (500, 1)),
        RANDOM.integers(0, 5, (400, 4)),
        np.eye(10)[RANDOM.integers(10, size=150)],
        np.repeat([[0.5], [1.0], [2.0]], 10, axis=0),
        RANDOM.normal(size=(200, 1)).round(2),
    ],
    ids=["xor", "passengers", "ages", "survey", "one-hot", "doses", "rounded"],
)
def test_a_few_discrete_columns_repeat_by_nature(x):
    assert with_copies(x.astype(float), None) is None
    assert not copied_from(x[::2], x[1::2]).any()


@pytest.mark.parametrize("levels", [(2,) * 7, (2,) * 10, (10, 10, 10)])
def test_discrete_rows_that_repeat_more_than_by_chance_are_copies(levels):
    x = RANDOM.integers(0, levels, (100, len(levels))).astype(float).repeat(3, axis=0)
    assert (np.ptp(with_copies(x, None).reshape(100, 3), axis=1) == 0).all()


def test_one_rounded_column_can_still_hold_copies():
    x = RANDOM.normal(size=(100, 1)).round(2).repeat(3, axis=0)
    assert (np.ptp(with_copies(x, None).reshape(100, 3), axis=1) == 0).all()


def test_groups_are_not_chained_into_one():
    x, groups = RANDOM.normal(size=(100, 2)), np.arange(100) // 5
    x[5::5] = x[4:-1:5]
    assert with_copies(x, groups) is groups


def test_the_usual_row_is_no_copy():
    x = np.vstack([np.zeros((100, 3)), RANDOM.normal(size=(50, 3)).repeat(2, axis=0)])
    assert sorted(map(len, partition(with_copies(x, None)))) == [1] * 100 + [2] * 50


def test_a_shared_row_joins_two_groups():
    x = RANDOM.normal(size=(30, 2))
    x[10], x[15] = x[0], x[29]
    joined = partition(with_copies(x, 9 * (np.arange(30) // 5)))
    assert [sorted({row // 5 for row in rows}) for rows in joined] == [[0, 2], [1], [3, 5], [4]]


def test_test_rows_that_copy_training_rows():
    x = RANDOM.integers(256, size=(40, 9), dtype=np.uint8)
    assert copied_from(x[:30], x[27:].astype(float)).tolist() == [True] * 3 + [False] * 10


def tagged(rows, label=None):
    """Each row three times, under different tags."""
    random = np.random.default_rng(1)
    table = pd.DataFrame(random.normal(size=(rows, 3)), columns=list("abc"))
    table["label"] = random.choice(["u", "v"], rows)
    table = pd.concat([table.assign(source=tag) for tag in ("web", "mail", "shop")])
    return table if label is None else table.assign(label=label)


@pytest.mark.parametrize("rows", [60, 3000])
def test_copies_that_differ_in_a_tag_stay_together(rows, load):
    dataset = load(tagged(rows))
    assert not np.isin(dataset.test.x[:, 0], dataset.train.x[:, 0]).any()
    assert partition(dataset.train.groups[:150]) == partition(dataset.train.x[:150, 0])
    assert len(set(dataset.train.groups)) == len(dataset.train) / 3


def test_a_given_test_set_has_copies_under_another_tag(load):
    table = tagged(60)
    table.insert(0, "empty", np.nan)
    test = pd.concat([table[:5], table[5:9].assign(a=0.5)]).assign(source="phone")
    assert load(table, test=test).familiar.tolist() == [True] * 5 + [False] * 4


def test_a_column_that_changes_the_target_is_no_tag(load):
    assert load(tagged(60, RANDOM.choice(["u", "v"], 180))).train.groups is None


def test_a_drawn_test_set_has_tagged_copies_where_groups_cannot_be_joined(load):
    table = tagged(60)
    table["patient"] = np.random.default_rng(2).integers(20, size=180)
    dataset = load(table)
    copies = np.isin(dataset.test.x[:, 0], dataset.train.x[:, 0])
    assert copies.any()
    assert dataset.familiar.tolist() == copies.tolist()
