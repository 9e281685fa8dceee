"""`nnlab auto`."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from nnlab.cli.options import (
    check_start_or_resume,
    run_options,
    scheduler_option,
    target_option,
    workers_option,
)
from nnlab.cli.terminal import progress_bars, show_run
from nnlab.core.errors import InputError
from nnlab.storage.folder import find_run


@click.command()
@click.argument("data", required=False)
@click.option(
    "--time", "budget", metavar="TIME", help="The budget: 30s, 10m or 1h.  [default: 60s]"
)
@target_option
@click.option("--metric", metavar="NAME", help="The score to choose by.  [default: log_loss, rmse]")
@click.option("--pretrained", is_flag=True, help="Use an image model trained on outside data.")
@run_options
@workers_option
@scheduler_option
@click.option("--resume", metavar="RUN", help="Finish a search that was cut off.")
def auto(
    data: str | None,
    budget: str | None,
    target: str | None,
    metric: str | None,
    pretrained: bool,
    overrides: tuple[str, ...],
    out: Path,
    as_json: bool,
    quiet: bool,
    workers: int | None,
    scheduler: str | None,
    resume: str | None,
) -> None:
    """Find the best model of DATA within a time budget.

    DATA is a file, a folder of pictures or a set's name. Ctrl-C finishes with the best so far.

    \b
      --set data.test=test.csv   score on a test file
      --set model.type=svm       try one family alone
      --set sweep.members=1      give a single model, not a blend
    """
    began, changes = time.monotonic(), budget or target or metric or pretrained or overrides
    check_start_or_resume("DATA", data, changes, resume)
    from nnlab.tuning import sweeping
    from nnlab.tuning.auto.plan import auto_plan

    with progress_bars(quiet) as progress, _telling_how_to_set():
        if resume is None:
            sweep = {"time": budget, "metric": metric, "pretrained": pretrained}
            plan = auto_plan(data, target, sweep, overrides, began)
            folder = sweeping.sweep(
                plan, out=out, workers=workers, scheduler=scheduler, progress=progress
            )
        else:
            begun = find_run(resume, out)
            folder = sweeping.resume(begun, workers=workers, scheduler=scheduler, progress=progress)
    show_run(folder, as_json)


@contextmanager
def _telling_how_to_set() -> Iterator[None]:
    """Remedies name the keys of a config, which the user of this command does not have."""
    from nnlab.config.data import Data

    try:
        yield
    except InputError as error:
        key = re.search(rf"\bdata\.({'|'.join(Data.model_fields)})\b", str(error))
        if not key or "--set" in str(error):
            raise
        raise InputError(f"{error}\nWith auto, give a setting as --set KEY=VALUE.") from None
