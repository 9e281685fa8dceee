import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlab.config.validation import Validation
from nnlab.core.dataset import Layout, Rows
from nnlab.core.errors import InputError
from nnlab.data.splits import hold_out, validation_splits

SIZES = st.lists(st.integers(5, 40), min_size=2, max_size=8)


def split(sizes, seed=0, **keys):
    """Rows sorted by class, and their splits."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    layout = Layout("classification", 1, classes=tuple(range(len(sizes))))
    return y, validation_splits(Rows(y[:, None], y), layout, Validation(**keys), seed)


@given(SIZES, st.floats(0.01, 0.99), st.integers(0, 9))
def test_a_holdout_has_its_share_of_every_class_on_both_sides(sizes, share, seed):
    y, [(train, held)] = split(sizes, seed, holdout=share)
    assert sorted([*train, *held]) == list(range(len(y)))
    assert set(y[train]) == set(y[held]) == set(y)
    assert np.abs(np.bincount(y[held]) - np.multiply(sizes, share)).max() <= 1


@given(SIZES, st.integers(2, 5))
def test_folds_score_each_row_once_and_evenly(sizes, folds):
    y, splits = split(sizes, folds=folds)
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(len(y)))
    assert np.ptp([np.bincount(y[held]) for _, held in splits], axis=0).max() <= 1
    assert all(sorted([*train, *held]) == list(range(len(y))) for train, held in splits)


def test_the_seed_decides():
    held = [split([50, 50], seed, holdout=0.2)[1][0].held_out.tolist() for seed in (0, 0, 1)]
    assert held[0] == held[1] != held[2]


def test_a_rare_class_is_in_every_training_fold(caplog):
    y, splits = split([20, 2, 1], folds=5)
    assert all(set(y[train]) == {0, 1, 2} for train, _ in splits)
    assert "classes (1, 2) have fewer training rows than the 5 folds" in caplog.text


@pytest.mark.parametrize("keys", [{"folds": 5}, {"holdout": 0.2}])
def test_too_few_rows(keys):
    with pytest.raises(InputError, match="validation: none"):
        split([1, 1], **keys)


def drawn(y, groups=None, times=None, **keys):
    layout = Layout("classification", 1, classes=tuple(range(max(y) + 1)))
    rows = Rows(y[:, None], y, groups=groups, times=times)
    return validation_splits(rows, layout, Validation(**keys), 0)


KINDS = st.sampled_from([{"holdout": 0.2}, {"folds": 3}, {"folds": 4, "repeats": 2}])


@given(st.integers(0, 999), st.integers(12, 60), KINDS, st.booleans())
def test_no_split_parts_a_group_or_looks_ahead(seed, count, keys, timed):
    random = np.random.default_rng(seed)
    groups, y = 7 * random.integers(count, size=300), random.integers(3, size=300)
    times = random.integers(40, size=300).astype(float) if timed else None
    for train, held in drawn(y, groups, times, **keys):
        assert len(train) and len(held)
        assert not set(groups[train]) & set(groups[held])
        if timed:
            assert times[train].max() < times[held].min()
        else:
            assert len(train) + len(held) == 300


def test_groups_are_stratified_and_their_names_do_not_matter():
    groups = np.arange(200) // 5
    y = (groups >= 30).astype(int)
    [(_, held)] = drawn(y, groups, holdout=0.2)
    assert np.bincount(y[held]).tolist() == [30, 10]
    assert drawn(y, 1000 - groups, holdout=0.2)[0].held_out.tolist() == held.tolist()


def test_folds_in_time_train_on_all_that_came_before():
    times = np.array([5.0, 4, 3, 2, 1, 0, np.nan]).repeat(2)
    splits = drawn(np.arange(14) % 2, times=times, folds=2, repeats=3)
    assert [set(times[held]) for _, held in splits] == [{2, 3}, {4, 5}]
    assert [len(train) for train, _ in splits] == [6, 10]


def test_groups_that_follow_each_other_in_time_lose_no_rows():
    groups, random = np.arange(100) // 5, np.random.default_rng(0)
    train, held = hold_out(groups * 0, 0.2, random, "data.test", groups, np.arange(100.0))
    assert (train.tolist(), held.tolist()) == (list(range(80)), list(range(80, 100)))


def test_repeats_draw_afresh():
    _, splits = split([30, 30], folds=3, repeats=2)
    assert splits[0].held_out.tolist() == split([30, 30], folds=3)[1][0].held_out.tolist()
    assert len({tuple(held) for _, held in splits}) == 6


@pytest.mark.parametrize(
    ("given", "remedy"),
    [
        ({"groups": np.zeros(20, int)}, "20 rows in 1 groups.*data.group"),
        ({"times": np.zeros(20)}, "data.time: none"),
        ({"groups": np.zeros(20, int), "times": np.arange(20.0)}, "both group and time"),
    ],
)
@pytest.mark.parametrize("keys", [{"folds": 5}, {"holdout": 0.2}])
def test_too_few_groups_or_times(given, remedy, keys):
    with pytest.raises(InputError, match=remedy):
        drawn(np.arange(20) % 2, **given, **keys)
