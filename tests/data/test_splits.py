import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlab.config.validation import Validation
from nnlab.core.dataset import Layout, Rows
from nnlab.core.errors import InputError
from nnlab.data.splits import validation_splits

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
    assert "Class 1, 2 has fewer training rows than the 5 folds" in caplog.text


@pytest.mark.parametrize("keys", [{"folds": 5}, {"holdout": 0.2}])
def test_too_few_rows(keys):
    with pytest.raises(InputError, match="validation: none"):
        split([1, 1], **keys)
