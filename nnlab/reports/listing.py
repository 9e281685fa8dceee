"""One line for each run in a results folder."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from nnlab.reports.summary import figure, main_metric
from nnlab.reports.tables import TextTable
from nnlab.scores.registry import METRICS
from nnlab.storage.folder import RunFolder, scan_runs


class Summary(NamedTuple):
    run: str  # its folder
    status: str
    time: str
    data: str | None = None
    model: str | None = None
    metric: str = ""
    validation: float | None = None
    test: float | None = None
    seconds: float | None = None
    name: str | None = None  # of its config


def summaries(results: Path, *, by_validation: bool = False) -> list[Summary]:
    timed = [(entry.time, summary(entry)) for entry in scan_runs(results)]
    runs = [run for _, run in sorted(timed, reverse=True)]
    return sorted(runs, key=_rank) if by_validation else runs


def summary(entry: RunFolder) -> Summary:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(entry.time))
    report = entry.report
    if report is None:
        return Summary(str(entry.folder), entry.status, when)
    metric, model = main_metric(report), report["config"]["model"]["type"]
    test = report["test"] and report["test"].get("without_copies", report["test"])
    if "pretrained_model" in report.get("facts", ()):
        model = f"pretrained + {model}"
    return Summary(
        str(entry.folder),
        entry.status,
        when,
        report["data"]["name"],
        model + (" auto" if "auto" in report else " sweep" if "sweep" in report else ""),
        metric,
        report["validation"] and report["validation"][metric],
        test and test[metric],
        sum(report["seconds"].values()),
        report["config"].get("name"),
    )


def _rank(run: Summary) -> tuple[int, float]:
    """Metric by metric, the best first; then the runs without validation."""
    if run.validation is None:
        return len(METRICS), 0
    return list(METRICS).index(run.metric), METRICS[run.metric].sign * run.validation


def runs_table(runs: list[Summary]) -> TextTable:
    rows = [
        [
            run.run.rpartition(os.sep)[2],  # a Path would cost as much as the rest of the line
            run.time[:-3],
            run.model or run.status.upper(),
            METRICS[run.metric].title if run.metric else None,
            *(figure(run.metric or "accuracy", score) for score in (run.validation, run.test)),
            run.seconds and f"{run.seconds:.1f}",
        ]
        for run in runs
    ]
    return TextTable(["Run", "Time", "Model", "Score", "Validation", "Test", "Seconds"], rows)
