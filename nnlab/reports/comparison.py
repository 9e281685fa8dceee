"""Runs side by side, in tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from nnlab.reports.entrants import Entrant, entrants
from nnlab.reports.pairs import pairs_table, verdict
from nnlab.reports.summary import SETS, figure
from nnlab.reports.tables import TextTable, cell_text, rounded, setting_text
from nnlab.scores.registry import METRICS

UNTESTED = "No two of the runs share new test rows, so their differences are not tested."
SAME_SETTINGS = "Their settings are the same."


def comparison(folders: list[Path]) -> list[TextTable | str]:
    """For the terminal: the runs' folders, differing settings and scores, and the tests."""
    runs = entrants(folders)
    tests = "\n".join(verdict(*runs)).strip() if len(runs) == 2 else pairs_table(runs)
    return [
        "\n".join(f"{run.name}: {cell_text(run.folder)}" for run in runs),
        settings_table(runs) or SAME_SETTINGS,
        all_scores_table(runs),
        tests or UNTESTED,
    ]


def settings_table(runs: Sequence[Entrant]) -> TextTable | None:
    configs = [dict(_flattened(run.report["config"] | {"name": None})) for run in runs]
    if len({run.report["data"]["fingerprint"] for run in runs}) > 1:
        for config, run in zip(configs, runs, strict=True):
            config["(data fingerprint)"] = run.report["data"]["fingerprint"][:12]
    keys = {key: None for config in configs for key in config}
    rows = [
        [key, *(setting_text(config[key]) if key in config else None for config in configs)]
        for key in keys
        if any(config.get(key) != configs[0].get(key) for config in configs)
    ]
    header = ["Setting", *(run.name for run in runs)]
    return TextTable(header, rows, "Settings that differ") if rows else None


def _flattened(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif key == "members":  # whole configs, which would fill the screen
            yield prefix + key, [f"{m['weight']:.2g} {m['model']['type']}" for m in value]
        else:
            yield prefix + key, value


def all_scores_table(runs: Sequence[Entrant]) -> TextTable:
    rows: list[list[object]] = []
    for metric, about in METRICS.items():
        for part in (*SETS, "baseline"):
            values = [(run.report.get(part) or {}).get(metric) for run in runs]
            if any(value is not None for value in values):
                rows.append(
                    [f"{about.title}, {part}", *(figure(metric, value) for value in values)]
                )
    if any(copies := [(run.report["test"] or {}).get("copies") for run in runs]):
        rows.append(["Test rows that are not new", *copies])
    rows.append(["Seconds", *(rounded(sum(run.report["seconds"].values()), ".2f") for run in runs)])
    return TextTable(["Score", *(run.name for run in runs)], rows, "All scores")
