"""`nnlab sweep`."""

import itertools
from pathlib import Path
from typing import TYPE_CHECKING

import click

from nnlab.cli.options import check_start_or_resume, run_options, scheduler_option, workers_option
from nnlab.cli.terminal import progress_bars, show, show_json, show_run, table
from nnlab.storage.folder import find_run

if TYPE_CHECKING:
    from nnlab.tuning.plan import BasePlan


@click.command()
@click.argument("config", type=click.Path(path_type=Path), required=False)
@run_options
@workers_option
@scheduler_option
@click.option("--dry-run", is_flag=True, help="List the trials, and run none.")
@click.option("--resume", metavar="RUN", help="Finish a sweep that was stopped.")
def sweep(
    config: Path | None,
    overrides: tuple[str, ...],
    out: Path,
    as_json: bool,
    quiet: bool,
    workers: int | None,
    scheduler: str | None,
    dry_run: bool,
    resume: str | None,
) -> None:
    """Try many settings, then refit and test the best."""
    check_start_or_resume("CONFIG", config, overrides or dry_run, resume)
    from nnlab.tuning.plan import load_plan

    with progress_bars(quiet) as progress:
        plan = load_plan(config, overrides) if config else None
        if plan and dry_run:
            _list_trials(plan, as_json)
            return
        from nnlab.tuning import sweeping  # slow, so a mistake in the config is told first

        if plan:
            folder = sweeping.sweep(
                plan, out=out, workers=workers, scheduler=scheduler, progress=progress
            )
        else:
            begun = find_run(str(resume), out)
            folder = sweeping.resume(begun, workers=workers, scheduler=scheduler, progress=progress)
    show_run(folder, as_json)


def _list_trials(plan: BasePlan, as_json: bool) -> None:
    from nnlab.reports.tables import setting_text
    from nnlab.tuning.plan import DEFAULT_TRIALS, Plan

    if not isinstance(plan, Plan):
        raise click.UsageError("auto chooses its trials as it goes, so there are none to list.")
    trials = plan.trials or list(itertools.islice(plan.fresh(), plan.limit or DEFAULT_TRIALS))
    if as_json:
        show_json({"trials": [{"trial": t.number, "values": t.values} for t in trials]})
        return
    rows = [
        [t.number, *(setting_text(t.values[k]) if k in t.values else None for k in plan.keys)]
        for t in trials
    ]
    total = f"{len(trials):,} {'trial' if len(trials) == 1 else 'trials'}"
    if plan.open_ended:
        total += " drawn at random, as examples: this sweep chooses its trials as it goes"
    show(table(["trial", *plan.keys], rows), f"{total}.")
