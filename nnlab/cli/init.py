"""`nnlab init`."""

import itertools
import os
from pathlib import Path

import click

from nnlab.cli.options import target_option
from nnlab.cli.terminal import progress_bars
from nnlab.core.shell import quoted
from nnlab.storage.folder import file_stem

MODELS = "svm", "mlp", "cnn", "linear", "logistic", "kernel_ridge"


@click.command()
@click.argument("data")
@click.option(
    "--model",
    type=click.Choice(MODELS, case_sensitive=False),
    default="svm",
    show_default=True,
)
@target_option
@click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Give a key of the data section, as in data.task=regression. May be repeated.",
)
def init(data: str, model: str, target: str | None, overrides: tuple[str, ...]) -> None:
    """Write a first config for DATA, in this folder."""
    from nnlab.config.dumping import plain
    from nnlab.config.loading import load_draft
    from nnlab.data.loading import load_dataset
    from nnlab.tuning.starter import starter_config

    given = {"path": data} | ({"target": target} if target else {})
    draft = load_draft({"data": given}, overrides)
    if draft.tree.keys() != {"data"}:
        raise click.UsageError("Here --set takes only data.KEY. Edit the config for the rest.")
    config, _ = draft.set("model.type", model).check()
    with progress_bars(quiet=False) as progress:
        dataset = load_dataset(config.data, config.seed, progress)
    section = {key: value for key, value in plain(config.data).items() if key in draft.tree["data"]}
    for key in section.keys() & {"path", "test"}:
        if isinstance(section[key], str):
            section[key] = _shortest(section[key])
    section["task"] = dataset.layout.task
    for note in dataset.notes:
        click.echo(note, err=True)

    stem = f"{file_stem(dataset.name) or 'data'}-{model}"
    path = _write_new(stem, starter_config(dataset, section, model))
    click.echo(path)
    click.echo(f"Next: nnlab train {quoted(path)}, or nnlab sweep {quoted(path)}", err=True)


def _shortest(path: str) -> str:
    """Relative if it lies in this folder, so that the two can move together."""
    return path.removeprefix(f"{Path.cwd()}{os.sep}")


def _write_new(stem: str, text: str) -> Path:
    path, numbers = Path(f"{stem}.yaml"), itertools.count(2)
    while True:
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
        except FileExistsError:
            path = Path(f"{stem}-{next(numbers)}.yaml")
        else:
            return path
