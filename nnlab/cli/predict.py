"""`nnlab predict` and `nnlab evaluate`: a run's model on new data."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

import nnlab
from nnlab.cli.options import quiet_option, results_option, run_argument
from nnlab.cli.saving import check_predictions_place, save
from nnlab.cli.terminal import progress_bars, show, show_json
from nnlab.core.errors import InputError
from nnlab.reports import sections, summary

if TYPE_CHECKING:
    from nnlab.data.new_rows import NewRows
    from nnlab.experiment.run import Run

CELLS_AT_ONCE = 250_000


@click.command()
@run_argument
@click.argument("data", nargs=-1, required=True, type=click.Path())
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write this CSV file, instead of printing.",
)
@click.option("--probabilities", is_flag=True, help="Add each class's calibrated probability.")
@click.option(
    "--outputs",
    is_flag=True,
    help="Add the model's raw outputs, such as an SVM's decision values.",
)
@click.option(
    "--keep", multiple=True, metavar="COLUMN", help="Copy this column of DATA, such as an id."
)
@quiet_option
@results_option
def predict(
    run: str,
    data: tuple[str, ...],
    out: Path | None,
    probabilities: bool,
    outputs: bool,
    keep: tuple[str, ...],
    quiet: bool,
    results: Path,
) -> None:
    """Predict each row or image of DATA, as CSV.

    RUN is a run's folder, `latest`, or the start of a run's name. DATA is a file or a named set
    (its test set, if it has one), or pictures, or folders of them.
    """
    from nnlab.data.new_rows import read_new_rows

    source = data[0] if len(data) == 1 else [Path(name) for name in data]
    with progress_bars(quiet) as progress:
        opened = nnlab.load(run, results)
        if out:
            check_predictions_place(out, keep, [*data, *opened.report["config"]["data"].values()])
        rows = read_new_rows(source, opened.predictor.layout, keep, progress)
    blocks = _csv_blocks(opened, rows, outputs=outputs, probabilities=probabilities)
    with progress_bars(quiet):
        if out:
            save(out, blocks)
        else:
            for block in blocks:
                click.echo(block, nl=False)
    if out and not quiet:
        click.echo(f"Wrote {len(rows.x):,} predictions to {out}", err=True)


def _csv_blocks(run: Run, rows: NewRows, *, outputs: bool, probabilities: bool) -> Iterator[str]:
    """A few rows at a time: with many classes, the text is far larger than the data."""
    import numpy as np

    from nnlab.storage.predictions import columns_csv, label_columns

    predictor, layout = run.predictor, run.predictor.layout
    of_outputs = predictor.output_names() if outputs and layout.classes else []
    of_classes = [f"probability {label}" for label in layout.classes] if probabilities else []
    width = len(layout.targets) + len(of_outputs) + len(of_classes) + len(rows.kept)
    for number, some in enumerate(rows.blocks(CELLS_AT_ONCE // max(width, 1))):
        predicted = predictor.predict(
            some.x, keep_outputs=outputs, keep_probabilities=probabilities
        )
        columns = label_columns("prediction", predicted.y, layout)
        if of_outputs:
            columns |= dict(zip(of_outputs, predicted.outputs.T.tolist(), strict=True))
        if probabilities:
            columns |= dict(
                zip(of_classes, run.probabilities_of(predicted).T.tolist(), strict=True)
            )
        if clash := columns.keys() & some.kept.keys():
            raise InputError(
                f"--keep {min(clash)} would repeat a column's name. Rename it in DATA."
            )
        columns = some.kept | {
            name: some.spread(np.array(cells, object), None).tolist()
            for name, cells in columns.items()
        }
        yield columns_csv(columns, with_header=not number)


@click.command()
@run_argument
@click.argument("data", type=click.Path())
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@results_option
def evaluate(run: str, data: str, as_json: bool, results: Path) -> None:
    """Score a run's model on labelled DATA.

    RUN is a run's folder, `latest`, or the start of a run's name. DATA is a file, a named set or
    a folder of pictures; if it has a test set, that is taken.
    """
    with progress_bars(quiet=False) as progress:
        opened = nnlab.load(run, results)
        scores = opened.evaluate(data, progress)
    if as_json:
        show_json({"run": str(opened.path), "task": opened.report["task"], **scores})
    else:
        show(
            summary.scores_table({"Model": scores, "Baseline": scores.get("baseline")}),
            summary.headline(scores),
            sections.breakdown_table(scores),
        )
