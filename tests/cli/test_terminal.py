import logging
import sys

import pytest

from nnlab.cli import terminal

log = logging.getLogger("nnlab")


def work(quiet):
    with terminal.progress_bars(quiet) as progress:
        progress("Training", 1, 4, "loss 0.5")
        log.info("A remark.")
        log.warning("A doubt.")


def test_a_terminal_gets_a_bar_and_the_remarks(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    work(quiet=False)
    shown = capsys.readouterr()
    assert shown.out == ""
    assert all(text in shown.err for text in ("Training:  25%", "A remark.\n", "Warning: A doubt."))


@pytest.mark.parametrize(
    ("quiet", "lines"),
    [
        (False, ["Training: 1/4 loss 0.5", "A remark.", "Warning: A doubt."]),
        (True, ["Warning: A doubt."]),
    ],
)
def test_a_log_file_gets_plain_lines(capsys, monkeypatch, quiet, lines):
    monkeypatch.setattr(terminal, "SECONDS_BETWEEN_LINES", 0)
    work(quiet)
    assert capsys.readouterr().err.splitlines() == lines
