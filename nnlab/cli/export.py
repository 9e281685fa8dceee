"""`nnlab export`: a run's model as an ONNX file."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

import nnlab
from nnlab.cli.options import results_option, run_argument
from nnlab.cli.saving import check_export_place, save
from nnlab.cli.terminal import progress_bars
from nnlab.core.errors import InputError

FORMS = {
    "number": "float64",
    "category": "text",
    "date": "float64 days since 1970",
}


@click.command()
@run_argument
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.onnx",
    help="The file to write.",
)
@results_option
def export(run: str, out: Path, results: Path) -> None:
    """Write a run's model as ONNX, to predict without nnlab.

    RUN is a run's folder, `latest`, or the start of a run's name. The file takes raw rows: its
    graph has the run's encoding, scaling, features, calibration and threshold.
    """
    if not find_spec("onnx"):
        raise InputError("Export needs the package onnx: run `pip install onnx`.")
    from nnlab.export.file import OnnxFile

    with progress_bars(quiet=False):
        opened = nnlab.load(run, results)
        check_export_place(out)
        file, data = OnnxFile(opened.predictor), out.with_name(f"{out.name}.data")
    if file.needs_data_file:
        check_export_place(out, data)
    out.parent.mkdir(parents=True, exist_ok=True)
    save(out, file.serialised(data))
    outputs = [output.name for output in file.model.graph.output]
    lines = [f"Wrote {out}" + f" and {data}, which must stay beside it" * file.needs_data_file]
    lines += [*_described(file.metadata["inputs"]), f"Outputs: {', '.join(outputs)}"]
    if file.metadata.get("classes") and len(outputs) == 1:
        lines.append("The run has no probabilities. To get them, train it with calibrate: true.")
    click.echo("\n".join(lines), err=True)


def _described(inputs: dict[str, dict[str, Any]]) -> list[str]:
    from nnlab.data.cells import listing

    x = inputs.get("x", {})
    if x.get("kind") == "pixels":
        axes = " × ".join(
            f"{n} {axis}{'s' * (n > 1)}" for axis, n in zip(x["axes"], x["shape"], strict=True)
        )
        black, white = x["range"]
        return [f"Input x: float32, a row of {axes} for each image, from {black:g} to {white:g}"]
    if x.get("kind") == "numbers":
        return [f"Input x: {x['type']} rows of {listing(x['columns']) or 'the training columns'}"]
    names = {kind: [name for name in inputs if inputs[name]["kind"] == kind] for kind in FORMS}
    return [f"Inputs as {FORMS[kind]}: {listing(each)}" for kind, each in names.items() if each]
