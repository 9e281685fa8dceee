"""All that the benchmarks take from inside nnlab. For the rest they use its public calls.

A comparison loads this file beside another checkout's nnlab, so each function imports for itself.
"""

import runpy
from functools import cache
from pathlib import Path

import numpy as np


def fit(settings, x, y):
    """nnlab's counterpart of an estimator's `fit`, on scaled arrays. Returns `predict`.

    Other checkouts call this too, with a config's `model` section: keep the signature.
    """
    from nnlab.compute.memory import memory_budget
    from nnlab.compute.threads import using_threads
    from nnlab.core.dataset import Split
    from nnlab.experiment.learners import LEARNERS
    from nnlab.experiment.learners.base import Problem, Session

    classes = () if y.dtype.kind == "f" else tuple(map(str, range(y.max() + 1)))
    problem = Problem(x, y if classes else y[:, None], classes, memory=memory_budget("auto"))
    with using_threads():
        split = Split(np.arange(len(y)), np.arange(0))
        model = LEARNERS[settings.type](problem).fit([settings], split, Session())[0].model()
    return lambda rows: model.answers(model.outputs(rows)).y


def fit_model(model: dict, x, y):
    """Through the `fit` of whichever checkout is being timed, since each knows its own insides."""
    from nnlab.config.loading import load_config

    return _own_fit()(load_config({"data": "mnist.small", "model": model}).model, x, y)


@cache
def _own_fit():
    import nnlab

    folder = Path(nnlab.__file__).parents[1] / "benchmarks"
    file = next(filter(Path.exists, [folder / "internals.py", folder / "harness.py"]))
    return runpy.run_path(str(file))["fit"]


def no_calibration() -> dict:
    """The part of a config that says so, in a checkout that calibrates at all."""
    from nnlab.config.schema import Config

    return {"calibrate": False} if "calibrate" in Config.model_fields else {}


def augment(settings: dict, batches) -> None:
    from nnlab.config.schema import Config
    from nnlab.features.augmentation import distort

    changes = Config.model_fields["augment"].annotation(**settings)
    random = np.random.default_rng(0)
    for batch in batches:
        distort(changes, batch, random)


def read_data(path: Path):
    from nnlab.config.data import Data
    from nnlab.data.loading import load_dataset

    return load_dataset(Data(path=str(path)), seed=0)


def validation_splits(config: dict) -> list[tuple]:
    """The training and held-out rows of each of a sweep's folds, for the peers to use too."""
    from nnlab.data.loading import load_dataset
    from nnlab.experiment.workbench import training_set
    from nnlab.tuning.plan import load_plan

    shared = load_plan(config).shared
    splits = training_set(load_dataset(shared.data, shared.seed), shared).splits
    return [(split.train, split.held_out) for split in splits]
