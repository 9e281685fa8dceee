"""What the terminal shows: progress and remarks on standard error, results on standard output."""

import json
import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from nnlab.core.progress import Progress, progress_log, silent
from nnlab.reports import search, sections, summary
from nnlab.reports.tables import TextTable, cell_text
from nnlab.storage.folder import read_report

SECONDS_BETWEEN_LINES = 10


class Display(logging.Handler):
    """One progress bar at a time, with remarks above it. In a file or pipe, a line now and then."""

    def __init__(self) -> None:
        super().__init__()
        self.bar: Any = None
        self.stage = ""
        self.last_line = time.monotonic()

    def progress(self, stage: str, done: int, total: int, detail: str = "") -> None:
        if sys.stderr.isatty():
            self._draw(stage, done, total, detail)
        elif time.monotonic() - self.last_line >= SECONDS_BETWEEN_LINES:
            click.echo(f"{stage}: {done:,}/{total:,} {detail}".rstrip(), err=True)
            self.last_line = time.monotonic()

    def _draw(self, stage: str, done: int, total: int, detail: str) -> None:
        from tqdm import tqdm

        if self.bar is None or stage != self.stage or done < self.bar.n:
            self.clear()
            self.stage = stage
            self.bar = tqdm(
                desc=stage,
                initial=done,
                total=total,
                leave=False,
                miniters=0,
                dynamic_ncols=True,
                bar_format="{l_bar}{bar}| {n:,}/{total:,} [{elapsed}<{remaining}{postfix}]",
            )
        self.bar.total = total
        self.bar.set_postfix_str(detail, refresh=False)
        self.bar.update(done - self.bar.n)

    def clear(self) -> None:
        if self.bar is not None:
            self.bar.close()

    def emit(self, record: logging.LogRecord) -> None:
        if record.name == progress_log.name:
            self.progress(*record.args)  # type: ignore[misc]
            return
        text = ("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()
        if self.bar is None:
            click.echo(text, err=True)
        else:
            self.bar.write(text, file=sys.stderr)


@contextmanager
def progress_bars(quiet: bool) -> Iterator[Progress]:
    """Show progress and the `nnlab` logger's remarks; if `quiet`, warnings only."""
    display, log = Display(), logging.getLogger("nnlab")
    level, progress_level = log.level, progress_log.level
    log.addHandler(display)
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    progress_log.setLevel(logging.WARNING if quiet else logging.DEBUG)
    try:
        yield silent if quiet else display.progress
    finally:
        display.clear()
        log.removeHandler(display)
        log.setLevel(level)
        progress_log.setLevel(progress_level)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return TextTable(header, list(rows)).as_text()


def show(*blocks: TextTable | str | None) -> None:
    """Print the tables and paragraphs that exist, with a blank line between them."""
    texts = [
        f"{block.as_text()}\n{block.note}".rstrip() if isinstance(block, TextTable) else block
        for block in blocks
        if block
    ]
    click.echo("\n\n".join(texts))


def show_json(content: object) -> None:
    click.echo(json.dumps(content, indent=2))


def show_run(folder: Path, as_json: bool) -> None:
    report = read_report(folder)
    if as_json:
        show_json({"run": str(folder), **report})
        return
    show(
        None if "auto" in report else search.leaderboard(report, limit=10),
        search.families_table(report),
        search.blend_table(report),
        sections.importance_table(report.get("importance", []), limit=10),
        "\n".join(f"Hint: {cell_text(hint)}" for hint in sections.hints(report)),
        f"{click.style(sections.title(report), bold=True)}\n{sections.subtitle(report)}",
        summary.run_scores_table(report),
        click.style(headline, bold=True) if (headline := summary.headline(report)) else None,
        None if report["data"]["image"] else sections.weights_table(report, limit=20),
        "\n".join(map(cell_text, report["notes"])),
        "\n".join(search.auto_sentences(report, folder)),
        f"Report: {folder / 'report.md'}",
    )
