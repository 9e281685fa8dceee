"""`nnlab list`, `compare` and `report`: looking at runs."""

from pathlib import Path

import click

from nnlab.cli.references import complete_run, results_option, run_argument
from nnlab.cli.saving import check_page_place, save
from nnlab.cli.terminal import progress_bars, show, show_json
from nnlab.reports import listing
from nnlab.storage.csv_text import csv_text
from nnlab.storage.folder import find_run


@click.command("list")
@click.option(
    "--sort",
    type=click.Choice(["time", "validation"]),
    default="time",
    help="Newest first (the default), or best validation score first.",
)
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@results_option
def list_command(sort: str, as_csv: bool, as_json: bool, results: Path) -> None:
    """List the runs in the results folder."""
    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    runs = listing.summaries(results, by_validation=sort == "validation")
    if as_json:
        show_json([run._asdict() for run in runs])
    elif as_csv:
        click.echo(csv_text(listing.Summary._fields, runs), nl=False)
    elif runs:
        show(listing.runs_table(runs))
    else:
        click.echo(f"There are no runs in {results}.", err=True)


@click.command()
@click.argument("runs", nargs=-1, metavar="RUN RUN...", shell_complete=complete_run)
@results_option
def compare(runs: tuple[str, ...], results: Path) -> None:
    """Compare runs' settings and scores.

    Each run is tested against the first, to see whether their difference is more than chance.
    RUN is a run's folder, `latest`, or the start of a run's name.
    """
    if len(runs) < 2:
        raise click.UsageError("Give at least two runs.")
    from nnlab.reports.comparison import comparison

    with progress_bars(quiet=False):
        folders = [find_run(run, results, finished=True) for run in runs]
    show(*comparison(folders))


@click.command()
@run_argument
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write this file, instead of report.html in the run's folder.",
)
@results_option
def report(run: str, out: Path | None, results: Path) -> None:
    """Make a run's HTML report, with plots.

    It is one file that opens offline. RUN is a run's folder, `latest`, or the start of a run's
    name.
    """
    with progress_bars(quiet=False):
        folder = find_run(run, results, finished=True)
    from nnlab.reports.page import html_report

    if out:
        check_page_place(out)
    out = out or folder / "report.html"
    save(out, html_report(folder))
    click.echo(out)
