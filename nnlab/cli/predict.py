"""`nnlab predict` and `nnlab evaluate`: a run's model on new data."""

from pathlib import Path

import click

import nnlab
from nnlab.cli.references import results_option, run_argument
from nnlab.cli.terminal import progress_bars, save, show, show_json
from nnlab.core.errors import InputError
from nnlab.reports import sections


@click.command()
@run_argument
@click.argument("data", nargs=-1, required=True, type=click.Path())
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write this CSV file, instead of printing.",
)
@click.option(
    "--outputs",
    is_flag=True,
    help="Add a network's probabilities, or an SVM's decision values.",
)
@results_option
def predict(
    run: str, data: tuple[str, ...], out: Path | None, outputs: bool, results: Path
) -> None:
    """Predict each row or image of DATA, as CSV.

    RUN is a run's folder, `latest`, or the start of a run's name. DATA is a file or a named set
    (its test set, if it has one), or PNG and JPEG files, or a folder of them.
    """
    from nnlab.data.readers.pictures import picture_files
    from nnlab.storage.predictions import columns_csv, label_columns

    if out and out.resolve() in {Path(name).resolve() for name in data}:
        raise InputError(f"--out would overwrite the data in {out}. Choose another file.")
    source = data[0] if len(data) == 1 else [Path(name) for name in data]
    with progress_bars(quiet=False):
        opened = nnlab.load(run, results)
        predictor = opened.predictor
        decided, _, values = opened.apply(source, keep_outputs=outputs)
    columns = label_columns("prediction", decided, predictor.layout)
    if pictures := picture_files(source):
        columns = {"file": [str(picture) for picture in pictures]} | columns
    if outputs and predictor.layout.task == "classification":
        columns |= dict(zip(predictor.output_names(), values.T.tolist(), strict=True))
    if out:
        save(out, columns_csv(columns))
        click.echo(f"Wrote {len(decided):,} predictions to {out}", err=True)
    else:
        click.echo(columns_csv(columns), nl=False)


@click.command()
@run_argument
@click.argument("data", type=click.Path())
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@results_option
def evaluate(run: str, data: str, as_json: bool, results: Path) -> None:
    """Score a run's model on labelled DATA.

    RUN is a run's folder, `latest`, or the start of a run's name. DATA is a file or a named set;
    if it has a test set, that is taken.
    """
    with progress_bars(quiet=False):
        opened = nnlab.load(run, results)
        scores = opened.evaluate(data)
    if as_json:
        show_json({"run": str(opened.path), "task": opened.report["task"], **scores})
    else:
        show(sections.scores_table({Path(data).name: scores}), sections.breakdown_table(scores))
