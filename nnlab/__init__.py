"""Find, train and score kernel machines and neural networks for your data."""

# Each function imports what it needs, so that `nnlab --help` pays for none of it.
from collections.abc import Mapping
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

from nnlab.core.errors import InputError, NnlabError, RunError
from nnlab.core.version import VERSION

if TYPE_CHECKING:
    from nnlab.experiment.run import Run
    from nnlab.tuning.plan import BasePlan

__all__ = ["InputError", "NnlabError", "RunError", "auto", "load", "sweep", "train"]
__version__ = VERSION


def auto(
    data: Any,
    time: float | str | None = None,
    target: str | None = None,
    metric: str | None = None,
    out: Path | str = "results",
    *,
    pretrained: bool = False,
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Run:
    """Find the best model of `data`, which is whatever a config's `data` takes, within `time`.

    `settings` has dotted keys, as `--set` does: {"model.type": "svm", "sweep.members": 1}.
    """
    began = monotonic()
    from nnlab.tuning.auto.plan import auto_plan

    section = {"time": time, "metric": metric, "pretrained": pretrained}
    plan = auto_plan(data, target, section, settings or {}, began)
    return sweep(plan, out, workers=workers, scheduler=scheduler)


def train(config: Path | str | Mapping[str, Any], out: Path | str = "results") -> Run:
    """Train the model of a config, given as a file or a dict, into a new folder in `out`."""
    from nnlab.cli.notebook import notebook_progress
    from nnlab.config.loading import load_config
    from nnlab.experiment import training

    with notebook_progress() as progress:
        return load(training.train(load_config(config), Path(out), progress))


def sweep(
    config: Path | str | Mapping[str, Any] | BasePlan,
    out: Path | str = "results",
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Run:
    """Try the settings in a config's `sweep` section, and return the winner's run."""
    from nnlab.cli.notebook import notebook_progress
    from nnlab.tuning import sweeping

    with notebook_progress() as progress:
        folder = sweeping.sweep(
            config, out=Path(out), workers=workers, scheduler=scheduler, progress=progress
        )
    return load(folder)


def load(folder: Path | str, results: Path | str = "results") -> Run:
    """Open a finished run: a folder, or `latest` or the start of a name in `results`."""
    from nnlab.experiment.run import Run
    from nnlab.storage.folder import find_run

    return Run(find_run(str(folder), Path(results), finished=True))
