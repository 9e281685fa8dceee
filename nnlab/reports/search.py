"""What a report says of a search: its trials, each family's best, and the blend made of them."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nnlab.reports.sections import model_title, plus_or_minus, rest
from nnlab.reports.summary import figure, in_sentence
from nnlab.reports.tables import TextTable, cell_text, rounded, setting_text
from nnlab.scores.registry import METRICS
from nnlab.storage.folder import Report

TrialRow = Mapping[str, Any]  # an entry of `sweep.trials`

FAMILY_KEYS = ("model.type", "model.kernel")
ENDINGS = {
    "time": "The search used its time",
    "no gain": "The search stopped when nothing improved",
    "interrupted": "The search was interrupted",
}


def leaderboard(report: Report, limit: int) -> TextTable | None:
    if "sweep" not in report:
        return None
    sweep = report["sweep"]
    metric, trials = sweep["metric"], sweep["trials"]
    shown = trials[:limit]
    columns: list[tuple[str, list[Any]]] = [
        (
            "Rank",
            [None if t["status"] in ("stopped", "failed") else i for i, t in enumerate(shown, 1)],
        ),
        (METRICS[metric].title, [figure(metric, t["validation"]) for t in shown]),
        ("Spread", [plus_or_minus(figure(metric, t["spread"])) for t in shown]),
        *((short_key(key), [_setting(t, key) for t in shown]) for key in sweep["keys"]),
        ("Epochs", [t["epochs"] for t in shown]),
        ("Seconds", [rounded(t["seconds"], ".2f") for t in shown]),
        ("Trial", [t["trial"] for t in shown]),
        ("Status", [_status(t) for t in shown]),
    ]
    dull = {None, "done"}.issuperset
    header, cells = zip(*(column for column in columns if not dull(column[1])), strict=True)
    failed = sum(trial["status"] == "failed" for trial in trials)
    note = (
        f"Validation scores. Strategy: {sweep['strategy']}; trials: {len(trials):,}"
        + (f"; failed: {failed:,}." if failed else ".")
        + rest(len(trials), limit, "trials.csv")
    )
    minor = ("Spread", "Epochs", "Seconds", "Trial")
    return TextTable(header, list(zip(*cells, strict=True)), "Leaderboard", note, minor)


def _setting(trial: TrialRow, key: str) -> str | None:
    """A trial that leaves the kernel as the config has it still has one."""
    return swept_text(trial, key) or (key == "model.kernel" and trial.get("kernel")) or None


def _status(trial: TrialRow) -> str:
    """Of a failure, the first clause of its message; trials.csv has the whole."""
    return re.split(r"[:.;]\s", trial["error"] or trial["status"])[0]


def short_key(key: str) -> str:
    """The part of a dotted key that tells it from the others: `C`, or `optimizer` for its type."""
    return key.removesuffix(".type").removeprefix("model.").removeprefix("optimizer.")


def swept_text(trial: TrialRow, key: str) -> str | None:
    """A trial's value for a swept key, unless the key does not apply to it."""
    return setting_text(trial["values"][key]) if key in trial["values"] else None


def scored_trials(report: Report) -> list[TrialRow]:
    """Best first."""
    trials = report["sweep"]["trials"] if "sweep" in report else []
    return [trial for trial in trials if trial["validation"] is not None]


def families(report: Report) -> dict[int, str]:
    """By trial number, what sets its model apart: its type, its kernel, or both."""
    kinds = {
        # Older runs name these only where they were swept.
        trial["trial"]: (
            trial.get("family") or trial["values"].get("model.type", ""),
            trial.get("kernel") or trial["values"].get("model.kernel", ""),
        )
        for trial in report.get("sweep", {}).get("trials", ())
    }
    if "auto" in report:
        return {number: model_title(kind) for number, (kind, _) in kinds.items()}
    types = {kind for kind, _ in kinds.values()}
    kernels = Counter(kind for kind, _ in set(kinds.values()))
    if len(types) == 1:
        return {number: kernel or "other" for number, (_, kernel) in kinds.items()}
    return {
        number: model_title(kind or "other") + f", {kernel}" * bool(kernel and kernels[kind] > 1)
        for number, (kind, kernel) in kinds.items()
    }


def families_table(report: Report) -> TextTable | None:
    family = families(report)
    counts = Counter(family.values())
    if len(counts) < 2 and "auto" not in report:
        return None
    best: dict[str, TrialRow] = {}
    for trial in report["sweep"]["trials"]:
        best.setdefault(family[trial["trial"]], trial)
    metric = report["sweep"]["metric"]
    rows = [
        [name, figure(metric, trial["validation"]), counts[name], _best_of_family(trial)]
        for name, trial in best.items()
    ]
    by_type = not all(map(str.islower, best))
    what = "family" if by_type else "kernel"
    header = [what.title(), METRICS[metric].title, "Trials", "Its best trial"]
    return TextTable(header, rows, f"Best of each {what}", "Validation scores.")


def _best_of_family(trial: TrialRow) -> str:
    if trial["validation"] is None:
        return _status(trial)
    settings = [
        str(value) if key == "member" else f"{short_key(key)} {setting_text(value)}"
        for key, value in trial["values"].items()
        if key not in FAMILY_KEYS
    ]
    stopped = " (stopped early)" if trial["status"] == "stopped" else ""
    return (", ".join(settings) or f"trial {trial['trial']}") + stopped


def blend_table(report: Report) -> TextTable | None:
    if not report.get("blend"):
        return None
    metric = report["blend_metric"]
    rows = [
        [rounded(each["weight"], ".0%"), figure(metric, each["validation"]), each["name"]]
        for each in report["blend"]
    ]
    note = "The blend's members, each with its own validation score."
    return TextTable(["Weight", METRICS[metric].title, "Member"], rows, "Blend", note)


def auto_sentences(report: Report, folder: Path | None = None) -> list[str]:
    """How `nnlab auto` ended, and how to go on by hand."""
    if "auto" not in report:
        return []
    auto, sweep = report["auto"], report["sweep"]
    metric, single, count = sweep["metric"], auto["best_single"], len(sweep["trials"])
    file = folder / single["file"] if folder else f"{single['file']}, in the run's folder."
    sentences = [
        f"{ENDINGS[auto['ended']]}: {count:,} trial{'s' * (count != 1)} in "
        f"{auto['seconds']:,.1f} s, of a budget of {auto['budget']:,g} s.",
        f"The best single model has validation {in_sentence(metric)} "
        f"{figure(metric, single['validation'])}: {single['name']}.",
        f"Its config is {file}",
    ]
    return list(map(cell_text, sentences))
