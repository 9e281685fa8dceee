"""`nnlab train`, and the options that it shares with `nnlab sweep`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from nnlab.cli.terminal import progress_bars, show_run
from nnlab.storage.folder import find_run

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
@click.argument("config", type=click.Path(path_type=Path), required=False)
@run_options
@click.option("--resume", metavar="RUN", help="Finish a network's run that was stopped.")
def train(
    config: Path | None,
    overrides: tuple[str, ...],
    out: Path,
    as_json: bool,
    quiet: bool,
    resume: str | None,
) -> None:
    """Train and score the model of a YAML config."""
    check_config_or_resume(config, overrides, resume)
    from nnlab.config.loading import load_config

    with progress_bars(quiet) as progress:
        settings = load_config(config, overrides) if config else None
        from nnlab.experiment import training  # slow, so a mistake in the config is told first

        if settings:
            folder = training.train(settings, out, progress)
        else:
            folder = training.resume(find_run(str(resume), out), progress)
    show_run(folder, as_json)


def check_config_or_resume(config: Path | None, changes: object, resume: str | None) -> None:
    if resume is not None and (config or changes):
        raise click.UsageError("--resume goes on as begun: it takes no CONFIG, and no changes.")
    if resume is None and config is None:
        raise click.UsageError("Give a CONFIG, or --resume RUN.")
