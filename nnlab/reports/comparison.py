"""Runs side by side, and whether their difference on the test set is more than chance."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nnlab.core.arrays import Array
from nnlab.reports.summary import SETS, figure
from nnlab.reports.tables import TextTable, cell_text, setting_text
from nnlab.scores.chance import mcnemar, paired_t
from nnlab.scores.registry import METRICS
from nnlab.storage.archives import read_arrays
from nnlab.storage.folder import Report, read_report
from nnlab.storage.predictions import read_predictions

LEVEL = 0.05  # a smaller p counts as more than chance


class Entrant(NamedTuple):
    name: str
    folder: Path
    report: Report


def comparison(folders: list[Path]) -> list[TextTable | str]:
    """The runs' names, differing settings and scores, and a verdict on each against the first."""
    runs = [Entrant(f"Run {i}", folder, read_report(folder)) for i, folder in enumerate(folders, 1)]
    return [
        "\n".join(f"{run.name}: {cell_text(run.folder)}" for run in runs),
        _settings(runs),
        _scores(runs),
        *(_verdict(runs[0], other) for other in runs[1:]),
    ]


def _verdict(first: Entrant, second: Entrant) -> str:
    both = f"{first.name} and {second.name}"
    one, other = (
        (run.report["task"], run.report["data"]["test_fingerprint"]) for run in (first, second)
    )
    if one != other or not first.report["test"]:
        return f"{both} were not scored on the same test rows, so their difference is not tested."
    task, rows = first.report["task"], first.report["test"]["n"]
    (a, a_truth), (b, b_truth) = (
        read_predictions(run.folder, task, rows) for run in (first, second)
    )
    new, groups = _independent_rows([first.folder, second.folder], rows)
    if not new.any():
        return f"{both} have no test rows that are new to both, so their difference is not tested."
    if task == "classification":
        gains = (a == a_truth)[new, 0].astype(float) - (b == b_truth)[new, 0]
        only_a, only_b = int(np.sum(gains > 0)), int(np.sum(gains < 0))
        evidence = (
            f"Of {len(gains):,} test rows, {only_a:,} are right only in {first.name} and "
            f"{only_b:,} only in {second.name}"
        )
    else:
        gains = np.mean((b - b_truth) ** 2 - (a - a_truth) ** 2, axis=1)[new]
        if np.allclose(a, b, rtol=0, atol=1e-9 * a_truth.std(axis=0)):
            gains[:] = 0  # rounding errors can lean one way
        evidence = f"The squared errors of {len(gains):,} test rows were compared"
    by_group, lead = np.bincount(groups, gains), float(gains.sum())
    if len(by_group) < len(gains):
        p, test = paired_t(by_group), f"paired t-test over {len(by_group):,} groups"
    elif task == "classification":
        p, test = mcnemar(only_a, only_b), "McNemar's exact test"
    else:
        p, test = paired_t(gains), "paired t-test"
    better, worse = (first.name, second.name) if lead > 0 else (second.name, first.name)
    if lead == 0:
        finding = f"{both} do equally well."
    elif p < LEVEL:
        finding = f"{better} is better than {worse}, by more than chance."
    else:
        finding = f"{better} is ahead of {worse}, but the difference could be chance."
    return f"{finding}\n{evidence} ({test}, {'p < 0.0001' if p < 1e-4 else f'p = {p:.2g}'})."


def _independent_rows(folders: list[Path], rows: int) -> tuple[Array, Array]:
    """Which test rows are new to all these runs, and the group number of each of those."""
    new, groups = np.ones(rows, bool), np.arange(rows)
    for folder in folders:
        if (file := folder / "outputs.npz").exists():
            outputs = read_arrays(file)
            new, groups = new & outputs["test.new"], outputs.get("test.groups", groups)
    return new, np.unique(groups[new], return_inverse=True)[1]


def _settings(runs: list[Entrant]) -> TextTable | str:
    configs = [dict(_flattened(run.report["config"])) for run in runs]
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
    return TextTable(header, rows) if rows else "Their settings are the same."


def _flattened(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _scores(runs: list[Entrant]) -> TextTable:
    rows = []
    for metric, about in METRICS.items():
        for part in (*SETS, "baseline"):
            values = [(run.report.get(part) or {}).get(metric) for run in runs]
            if any(value is not None for value in values):
                rows.append(
                    [f"{about.title}, {part}", *(figure(metric, value) for value in values)]
                )
    if any(copies := [(run.report["test"] or {}).get("copies") for run in runs]):
        rows.append(["Test rows that are not new", *map(cell_text, copies)])
    rows.append(["Seconds", *(f"{sum(run.report['seconds'].values()):.2f}" for run in runs)])
    return TextTable(["Score", *(run.name for run in runs)], rows)
