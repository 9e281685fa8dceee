"""`nnlab train`, and the options that it shares with `nnlab sweep`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from nnlab.cli.terminal import progress_bars, show_run

Command = TypeVar("Command", bound=Callable[..., Any])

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
        default="results",
        show_default=True,
        help="The folder in which the run's own folder is made.",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print the report as JSON."),
    click.option("--quiet", "-q", is_flag=True, help="Show no progress or remarks, only warnings."),
)


def run_options(command: Command) -> Command:
    for option in reversed(RUN_OPTIONS):
        command = option(command)
    return command


@click.command()
@click.argument("config", type=click.Path(path_type=Path))
@run_options
def train(config: Path, overrides: tuple[str, ...], out: Path, as_json: bool, quiet: bool) -> None:
    """Train and score the model of a YAML config."""
    from nnlab.config.loading import load_config

    with progress_bars(quiet) as progress:
        settings = load_config(config, overrides)
        from nnlab.experiment import training  # slow, so a mistake in the config is told first

        folder = training.train(settings, out, progress)
    show_run(folder, as_json)
