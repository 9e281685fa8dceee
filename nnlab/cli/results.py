"""`nnlab list`, `compare` and `report`: looking at runs."""

import os
from pathlib import Path

import click

from nnlab.cli.options import complete_run, results_option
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

    Every pair is tested, to see whether its difference is more than chance.
    RUN is a run's folder, `latest`, or the start of a run's name.
    """
    if len(runs) < 2:
        raise click.UsageError("Give at least two runs.")
    from nnlab.reports.comparison import comparison

    with progress_bars(quiet=False):
        folders = [find_run(run, results, finished=True) for run in runs]
    show(*comparison(folders))


@click.command()
@click.argument("runs", nargs=-1, required=True, metavar="RUN...", shell_complete=complete_run)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the page to this file.",
)
@click.option(
    "--figures",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write each figure here as PDF, SVG and PNG, and each table as CSV and LaTeX.",
)
@results_option
def report(runs: tuple[str, ...], out: Path | None, figures: Path | None, results: Path) -> None:
    """Make an HTML page of a run, or of several side by side.

    It is one file that opens offline: report.html in the run's folder or, for several runs,
    comparison.html beside the first. RUN is a run's folder, `latest`, or the start of a run's name.
    """
    with progress_bars(quiet=False):
        folders = [find_run(run, results, finished=True) for run in runs]
        if out is None and len(folders) == 1:
            out = folders[0] / "report.html"
        else:
            out = out or Path(os.path.normpath(folders[0] / os.pardir), "comparison.html")
            check_page_place(out)
        from nnlab.experiment.pages import page_of
        from nnlab.reports.files import save_figures
        from nnlab.reports.html import page_html

        page = page_of(folders)
    if figures:
        click.echo(f"Wrote {len(save_figures(page, figures))} files in {figures}.", err=True)
    save(out, page_html(page))
    click.echo(out)
