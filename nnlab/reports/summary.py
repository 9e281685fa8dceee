"""A run's scores in brief: the headline, and the table of all sets beside the baseline."""

from collections.abc import Mapping
from typing import Any

from nnlab.reports.tables import Rounded, TextTable, cell_text, rounded
from nnlab.scores.registry import METRICS
from nnlab.storage.folder import Report

Scores = Mapping[str, Any]

SETS = ("train", "validation", "test")
VERDICTS = {
    "better": "against",
    "unclear": "not clearly better than",
    "no better": "no better than",
}


def figure(metric: str, value: float | None) -> Rounded:
    """A score as people read it: shares as percentages, errors to four digits."""
    return rounded(value, METRICS[metric].style)


def in_sentence(metric: str) -> str:
    title = METRICS[metric].title
    return title.lower() if title[1:].islower() else title


def interval_text(scores: Scores) -> str:
    return " to ".join(f"{end:.1%}" for end in scores["interval"])


def main_metric(report: Report) -> str:
    usual = "rmse" if report["task"] == "regression" else "accuracy"  # all that format 1 knows
    return str(report.get("headline", {}).get("metric", usual))


def headline(scores: Scores) -> str | None:
    """The main score beside the baseline's, for a report or for what `evaluate` gives."""
    if "headline" not in scores:
        return None
    main, answer = scores["headline"], scores["baseline"]["answer"]
    metric = main["metric"]
    name = METRICS[metric].title
    if "set" in main:
        name = f"{main['set'].title()} {in_sentence(metric)}"
    if main.get("set") == "test" and "copies" in scores["test"]:
        name += " on the new rows"
    return cell_text(
        f"{name}: {figure(metric, main['score'])}, {VERDICTS[main['verdict']]} the baseline's "
        f"{figure(metric, main['baseline'])} (always {answer})."
    )


def scores_table(sets: Mapping[str, Scores | None], note: str = "") -> TextTable:
    """One column for each named set of scores that exists."""
    present = {name: scores for name, scores in sets.items() if scores}
    columns = present.values()
    rows = [["Rows", *(rounded(scores["n"], ",") for scores in columns)]]
    for key, metric in METRICS.items():
        if any(key in scores for scores in columns):
            rows.append([metric.title, *(figure(key, scores.get(key)) for scores in columns)])
    intervals = [
        f"{name} accuracy has the 95% interval {interval_text(scores)}."
        for name, scores in present.items()
        if "interval" in scores
    ]
    return TextTable(["Score", *present], rows, "Scores", " ".join([*intervals, note]).strip())


def run_scores_table(report: Report) -> TextTable:
    sets, remarks = {name.title(): report[name] for name in SETS}, []
    folds = report["validation"]["folds"] if report["validation"] else []
    if len(folds) > 1:
        metric = main_metric(report)
        values = [fold[metric] for fold in folds]
        span = f"{figure(metric, min(values))} to {figure(metric, max(values))}"
        joined = "is the mean of" if report["format"] == 1 else "pools"
        remarks.append(f"Validation {joined} {len(folds)} folds ({in_sentence(metric)} {span}).")
    if report["refitted"] and folds:
        remarks.append("The model was refitted on all training rows.")
    if "blend" in report or "auto" in report:
        remarks.append("Train is scored on a sample of the training rows.")
    if copies := (report["test"] or {}).get("copies"):
        sets["Test, new rows"] = report["test"]["without_copies"]
        group = f", or share their {group}" if (group := report["data"].get("group")) else ""
        remarks.append(
            f"{copies:,} of the test rows are copies of training rows{group}, and say little about "
            "new data; data.test chooses others."
        )
    for name in ("validation", "test"):
        if (report[name] or {}).get("roc_auc", 0) is None:
            remarks.append(f"The {name} rows are all of one class, and say nothing of the others.")
    return scores_table(sets | {"Baseline": report.get("baseline")}, " ".join(remarks))
