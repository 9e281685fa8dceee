"""How commands take a RUN: a folder, `latest`, or the start of a name among the results."""

from pathlib import Path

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
