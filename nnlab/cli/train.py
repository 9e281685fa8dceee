"""`nnlab train`."""

from pathlib import Path

import click

from nnlab.cli.options import check_start_or_resume, run_options
from nnlab.cli.terminal import progress_bars, show_run
from nnlab.storage.folder import find_run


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
    check_start_or_resume("CONFIG", config, overrides, resume)
    from nnlab.config.loading import load_config

    with progress_bars(quiet) as progress:
        settings = load_config(config, overrides) if config else None
        from nnlab.experiment import training  # slow, so a mistake in the config is told first

        if settings:
            folder = training.train(settings, out, progress)
        else:
            folder = training.resume(find_run(str(resume), out), progress)
    show_run(folder, as_json)
