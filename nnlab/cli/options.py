"""The arguments and options that several commands take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from nnlab.storage.folder import scan_runs

RESULTS = Path("results")

results_option = click.option(
    "--results",
    type=click.Path(file_okay=False, path_type=Path),
    default=RESULTS,
    show_default=True,
    help="The folder in which runs are looked up by name.",
)


def complete_run(ctx: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    runs = scan_runs(ctx.params.get("results") or RESULTS)
    names = ["latest", *(run.folder.name for run in runs)]
    fitting = [CompletionItem(name) for name in names if name.startswith(typed)]
    return fitting or [CompletionItem(typed, type="dir")]


run_argument = click.argument("run", shell_complete=complete_run)
workers_option = click.option(
    "--workers", type=click.IntRange(min=1), help="How many cores to use.  [default: all]"
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run the trials on this Dask cluster."
)
target_option = click.option(
    "--target", metavar="COLUMN", help="The column to predict.  [default: inferred]"
)
quiet_option = click.option(
    "--quiet", "-q", is_flag=True, help="Show no progress or remarks, only warnings."
)
RUN_OPTIONS = (
    click.option(
        "--set",
        "overrides",
        multiple=True,
        metavar="KEY=VALUE",
        help="Override a setting, as in model.C=10. May be repeated.",
    ),
    click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        default=RESULTS,
        show_default=True,
        help="The folder in which the run's own folder is made.",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print the report as JSON."),
    quiet_option,
)


def run_options[Command: Callable[..., Any]](command: Command) -> Command:
    for option in reversed(RUN_OPTIONS):
        command = option(command)
    return command


def check_start_or_resume(what: str, start: object, changes: object, resume: str | None) -> None:
    """A run starts from `what`, such as a CONFIG, or else is resumed."""
    if resume is not None and (start or changes):
        raise click.UsageError(f"--resume goes on as begun: it takes no {what}, and no changes.")
    if resume is None and start is None:
        raise click.UsageError(f"Give {what}, or --resume RUN.")
