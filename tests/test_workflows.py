"""The benchmark's two sides must do the same job."""

import pytest

from benchmarks import peers, workflows
from benchmarks.inputs import curve, table

CLASSES = table(400, 6, [0.5, 0.5], 6)


@pytest.mark.parametrize(
    ("job", "data", "gap"),
    [("probabilities", CLASSES, 0.1), ("groups", CLASSES, 0.05), ("ridge", curve(400, 20), 0.01)],
)
def test_nnlab_scores_as_scikit_learn_does(job, data, gap):
    ours, theirs = (getattr(workflows, f"{side}_{job}") for side in ("our", "their"))
    assert ours(*data) == pytest.approx(theirs(peers.PLAIN, *data), abs=gap)
