"""A config's threshold, and probabilities for a run that has no validation to learn them from."""

import logging
from contextlib import suppress

import numpy as np

from nnlab.config.schema import Config
from nnlab.config.validation import Validation
from nnlab.core.dataset import Layout, Rows
from nnlab.core.errors import InputError
from nnlab.data.splits import hold_out, validation_splits
from nnlab.experiment.workbench import TrainingSet, Workbench
from nnlab.scores.baseline import learn_baseline
from nnlab.scores.calibration import Calibration, calibrate
from nnlab.scores.rule import Threshold

LEAST_ROWS = 1000  # for the further fit, which takes a quarter of the rows if that is more

log = logging.getLogger("nnlab")


def threshold_of(config: Config, layout: Layout) -> Threshold:
    if config.threshold in ("auto", None):
        return None
    if len(layout.classes) != 2:
        found = f"there are {len(layout.classes)}" if layout.classes else "this is regression"
        raise InputError(f"threshold needs two classes, but {found}: remove it")
    return "balanced" if isinstance(config.threshold, str) else config.threshold


def from_further_fit(config: Config, layout: Layout, rows: Rows, memory: int) -> Calibration:
    """Without validation, a small model of the same kind shows what its scores are worth."""
    shares = learn_baseline(rows.y, len(layout.classes))
    with suppress(InputError):  # there are too few rows to hold any out
        if len(rows) > LEAST_ROWS:
            share, random = max(LEAST_ROWS / len(rows), 0.25), np.random.default_rng(config.seed)
            rows = rows.take(hold_out(rows.y, share, random, "validation").held_out)
        [split] = validation_splits(rows, layout, Validation(holdout=0.3), config.seed)
        bench = Workbench(TrainingSet(layout, rows, [split]), memory, reused=False)
        if answers := bench.validate([config])[0].held_out:
            return calibrate(answers.class_scores, rows.y[split.held_out], shares)
    log.warning(
        "No model could be fitted to a part of the rows to calibrate this one, so every row's "
        "probabilities are the class shares."
    )
    return Calibration(0.0, np.log(shares))  # every class has a training row, so no share is 0
