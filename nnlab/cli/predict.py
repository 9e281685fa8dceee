"""`nnlab predict` and `nnlab evaluate`: a run's model on new data."""

from pathlib import Path

import click

import nnlab
from nnlab.cli.options import results_option, run_argument
from nnlab.cli.saving import check_predictions_place, save
from nnlab.cli.terminal import progress_bars, show, show_json
from nnlab.core.errors import InputError
from nnlab.reports import sections, summary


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
@click.option("--quiet", "-q", is_flag=True, help="Show no progress or remarks, only warnings.")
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
    import numpy as np

    from nnlab.data.new_rows import read_new_rows
    from nnlab.storage.predictions import columns_csv, label_columns

    source = data[0] if len(data) == 1 else [Path(name) for name in data]
    with progress_bars(quiet) as progress:
        opened = nnlab.load(run, results)
        if out:
            check_predictions_place(out, keep, [*data, *opened.report["config"]["data"].values()])
        predictor = opened.predictor
        rows = read_new_rows(source, predictor.layout, keep, progress)
        predicted = predictor.predict(
            rows.x, keep_outputs=outputs, keep_probabilities=probabilities
        )
    columns = label_columns("prediction", predicted.y, predictor.layout)
    if outputs and predictor.layout.task == "classification":
        columns |= dict(zip(predictor.output_names(), predicted.outputs.T.tolist(), strict=True))
    if probabilities:
        names = [f"probability {label}" for label in predictor.layout.classes]
        columns |= dict(zip(names, opened.probabilities_of(predicted).T.tolist(), strict=True))
    if clash := columns.keys() & rows.kept.keys():
        raise InputError(f"--keep {min(clash)} would repeat a column's name. Rename it in DATA.")
    columns = rows.kept | {
        name: rows.spread(np.array(cells, object), None).tolist() for name, cells in columns.items()
    }
    if out:
        save(out, columns_csv(columns))
        if not quiet:
            click.echo(f"Wrote {len(predicted.y):,} predictions to {out}", err=True)
    else:
        click.echo(columns_csv(columns), nl=False)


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
