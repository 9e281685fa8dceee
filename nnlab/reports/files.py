"""A page's figures and tables as files, to go into a paper or an assignment."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from nnlab.core.errors import InputError
from nnlab.reports.blocks import Page
from nnlab.reports.charts import Chart, StyledFigure
from nnlab.reports.latex import latex_table
from nnlab.reports.tables import TextTable
from nnlab.storage.folder import file_stem, write_atomically

KINDS = ("pdf", "svg", "png")
LEDGER = ".nnlab-figures.json"  # the checksum of each file that was written here


def page_figures(page: Page) -> dict[str, StyledFigure]:
    return {name: chart.figure() for name, chart in _charts(page).items()}


def save_figures(page: Page, folder: Path) -> list[Path]:
    """It replaces only files that it wrote itself, and that nobody has changed since."""
    charts = _charts(page)
    tables = _named(table for block in page.blocks for table in block.tables())
    names = [f"{name}.{kind}" for name in charts for kind in KINDS]
    names += [f"{name}.{kind}" for name in tables for kind in ("csv", "tex")]
    ledger = _checked_ledger(folder, names)

    def save(name: str, content: bytes) -> None:
        write_atomically(folder / name, content)
        ledger[name] = _checksum(content)

    try:
        for name, table in tables.items():
            save(f"{name}.csv", table.as_csv().encode(errors="replace"))
            save(f"{name}.tex", latex_table(table).encode())
        for name, chart in charts.items():
            figure = chart.figure()
            for kind in KINDS:
                save(f"{name}.{kind}", figure.content(kind))
                figure.set_layout_engine("none")  # laying out once halves the time
    finally:
        write_atomically(folder / LEDGER, json.dumps(ledger, indent=2))
    return [folder / name for name in names]


def _charts(page: Page) -> dict[str, Chart]:
    return _named(chart for block in page.blocks for chart in block.charts())


def _named[Titled: (Chart, TextTable)](items: Iterable[Titled]) -> dict[str, Titled]:
    """By distinct names that LaTeX and any file system take."""
    named: dict[str, Titled] = {}
    for item in items:
        name = stem = file_stem(item.title.lower().replace(".", " ").replace("²", "2"))
        number = 1
        while name in named:
            name = f"{stem}-{(number := number + 1)}"
        named[name] = item
    return named


def _checked_ledger(folder: Path, names: list[str]) -> dict[str, str]:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the figures.")
    folder.mkdir(parents=True, exist_ok=True)
    ledger: dict[str, str] = {}
    with suppress(FileNotFoundError, ValueError, TypeError):
        ledger |= json.loads((folder / LEDGER).read_bytes())
    for name in names:
        if (path := folder / name).exists() and ledger.get(name) != _checksum(path.read_bytes()):
            reason = "has been changed since nnlab wrote it" if name in ledger else "is not nnlab's"
            raise InputError(
                f"The figures would overwrite {path}, which {reason}. "
                "Choose another folder, or delete it."
            )
    return ledger


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
