"""`auto --pretrained` begins by embedding as many of the training images as there is time for."""

import time
from typing import NamedTuple

import numpy as np

from nnlab.config.features import Pretrained as PretrainedSettings
from nnlab.core.progress import Progress
from nnlab.experiment.preparation import sampling_order
from nnlab.experiment.workbench import TrainingSet
from nnlab.features.pretrained import BATCH, Pretrained
from nnlab.tuning.auto.costs import LEAST_ROWS


class Embedded(NamedTuple):
    rows: int  # of the first split's training rows, in the order that `max_rows` takes them
    row_seconds: float  # next to none, if they came from the cache


def embed(
    settings: PretrainedSettings,
    training: TrainingSet,
    seed: int,
    seconds: float,
    later_rows: int,
    progress: Progress,
) -> Embedded:
    """`later_rows` must fit in the time too. It gives up at once if too few rows would.

    Rows that any split holds out come first, so with folds it is all of them or none.
    """
    end, layout, split = time.perf_counter() + seconds, training.layout, training.splits[0]
    assert layout.image
    step, order = Pretrained.of(settings, layout), sampling_order(training.rows, split.train, seed)
    held_out = np.unique(np.concatenate([each.held_out for each in training.splits]))
    order, rates, done = np.append(held_out, order[~np.isin(order, held_out)]), [0.0], 0
    while done < len(order):
        began, batch = time.perf_counter(), order[done : done + 2 * BATCH]
        step(np.nan_to_num(training.rows.x[batch]).reshape(-1, *layout.image))
        rates.append((time.perf_counter() - began) / len(batch))
        done += len(batch)
        progress("Embedding images", done, len(order))
        rate = float(np.median(rates[-9:])) if len(rates) > 4 else 0.0  # one batch loads the model
        wanted = max(min(len(held_out) + LEAST_ROWS, len(order)) - done, len(batch))
        if time.perf_counter() + rate * (later_rows + wanted) > end:
            break
    return Embedded(len(split.train) if done == len(order) else max(done - len(held_out), 0), rate)
