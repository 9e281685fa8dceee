"""One line for each run in a results folder."""

import time
from pathlib import Path
from typing import NamedTuple

from nnlab.reports.sections import MAIN_METRIC, METRIC_NAMES, figure
from nnlab.reports.tables import Table
from nnlab.storage.folder import Entry, scan_runs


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


def summaries(results: Path, *, by_validation: bool = False) -> list[Summary]:
    timed = [(entry.time, summary(entry)) for entry in scan_runs(results)]
    runs = [run for _, run in sorted(timed, reverse=True)]
    return sorted(runs, key=_rank) if by_validation else runs


def summary(entry: Entry) -> Summary:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(entry.time))
    report = entry.report
    if report is None:
        return Summary(str(entry.folder), entry.status, when)
    metric = MAIN_METRIC[report["task"]]
    return Summary(
        str(entry.folder),
        entry.status,
        when,
        report["data"]["name"],
        report["config"]["model"]["type"] + (" sweep" if "sweep" in report else ""),
        metric,
        report["validation"] and report["validation"][metric],
        report["test"] and report["test"][metric],
        sum(report["seconds"].values()),
    )


def _rank(run: Summary) -> tuple[int, float]:
    """Accuracies from the highest, then errors from the lowest, then runs with neither."""
    if run.validation is None:
        return 2, 0
    return (0, -run.validation) if run.metric == "accuracy" else (1, run.validation)


def runs_table(runs: list[Summary]) -> Table:
    rows = [
        [
            Path(run.run).name,
            run.time[:-3],
            run.model or run.status.upper(),
            METRIC_NAMES.get(run.metric),
            figure(run.metric, run.validation),
            figure(run.metric, run.test),
            run.seconds and f"{run.seconds:.1f}",
        ]
        for run in runs
    ]
    return Table(["Run", "Time", "Model", "Score", "Validation", "Test", "Seconds"], rows)
