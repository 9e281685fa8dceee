"""`nnlab data`: list, download and inspect data sets."""

from pathlib import Path

import click

from nnlab.cli.options import quiet_option
from nnlab.data.catalogue import SETS

MOST_LINES = 40


@click.group()
def data() -> None:
    """List, download and inspect data sets."""


@data.command("list")
def list_sets() -> None:
    """List the sets that a config can name."""
    from nnlab.cli.terminal import show, table
    from nnlab.data.catalogue import available

    lines = [
        [name, SETS[name].about if name in SETS else "", str(path or f"nnlab data get {name}")]
        for name, path in available().items()
    ]
    show(table(["Name", "Content", "File, or how to get it"], lines))


@data.command()
@click.argument(
    "name", type=click.Choice([n for n in SETS if not SETS[n].bundled], case_sensitive=False)
)
@click.option(
    "--from",
    "local",
    type=click.Path(exists=True, path_type=Path),
    help="Use the official archives in this folder, or this archive.",
)
@quiet_option
def get(name: str, local: Path | None, quiet: bool) -> None:
    """Download a set into $NNLAB_DATA, or else ./data."""
    from nnlab.cli.terminal import progress_bars
    from nnlab.data import download

    with progress_bars(quiet) as progress:
        path = download.get(name, local, progress)
    click.echo(path)


@data.command("show")
@click.argument("source", metavar="DATA")
@click.option("--target", multiple=True, metavar="COLUMN", help="The column to predict.")
@click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Such as data.drop=[id]."
)
@click.option(
    "--images",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.png",
    help="Save a picture of sample images, a line for each class.",
)
def show_data(
    source: str, target: tuple[str, ...], overrides: tuple[str, ...], images: Path | None
) -> None:
    """Show what nnlab understands of DATA: a file, a folder, a name or a config."""
    from nnlab.cli.terminal import progress_bars, show, table
    from nnlab.config.loading import load_config
    from nnlab.data import summary
    from nnlab.data.loading import load_dataset
    from nnlab.data.notes import missing_by_column

    if images and images.suffix.lower() != ".png":
        raise click.BadParameter("give a name that ends in .png.", param_hint="--images")
    is_config = source.lower().endswith((".yaml", ".yml"))
    with progress_bars(quiet=True) as progress:
        tree = {"data": {"path": source}, "model": "svm"}
        config = load_config(source if is_config else tree, overrides)
        settings = config.data.model_copy(update={"target": target}) if target else config.data
        dataset = load_dataset(settings, config.seed, progress)
    layout, test_rows = dataset.layout, len(dataset.test or ())
    shape = f" (images of {' x '.join(map(str, layout.image))})" if layout.image else ""
    if images:
        summary.save_samples(dataset, images)
    columns = [] if layout.image else summary.column_lines(dataset, MOST_LINES)
    show(
        f"{dataset.name}: {layout.task}\n"
        f"Rows: {len(dataset.train) + test_rows:,} "
        f"({len(dataset.train):,} training, {test_rows:,} test)\n"
        f"Input columns: {layout.width:,}{shape}\n"
        f"Missing values: {missing_by_column(dataset).sum():,}",
        table(["Column", "Training values", "Missing"], columns) if columns else None,
        f"and {layout.width - len(columns):,} more" if 0 < len(columns) < layout.width else None,
        table(["Class", "Training", "Test"], summary.class_lines(dataset))
        if layout.classes
        else table(["Target", "Training values"], summary.target_lines(dataset)),
        "\n".join(dataset.notes),
        f"Samples: {images}" if images else None,
    )
