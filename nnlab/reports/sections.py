"""What a report says, described once for the terminal, Markdown and HTML."""

import re
from collections.abc import Mapping
from typing import Any

from nnlab.reports.tables import Table, cell_text, setting_text
from nnlab.storage.folder import Report

METRIC_NAMES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "macro_f1": "Macro F1",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
}
MAIN_METRIC = {"classification": "accuracy", "regression": "rmse"}
SETS = ("train", "validation", "test")
TELLING_SETTINGS = ("kernel", "C", "gamma", "degree", "channels", "hidden", "activation", "ridge")


def is_share(metric: str) -> bool:
    return metric not in ("rmse", "mae", "r2")


def figure(metric: str, value: float | None) -> str:
    """A score as people read it: shares as percentages, errors to four digits."""
    if value is not None and is_share(metric):
        return f"{value:.2%}"
    return f"{value:.4f}" if value is not None and metric == "r2" else cell_text(value)


def interval_text(scores: Mapping[str, Any]) -> str:
    return " to ".join(f"{end:.1%}" for end in scores["interval"])


def title(report: Report) -> str:
    kind = report["config"]["model"]["type"]
    model = "Linear model" if kind == "linear" else kind.upper()
    return cell_text(f"{model}{' sweep' if 'sweep' in report else ''} on {report['data']['name']}")


def subtitle(report: Report) -> str:
    data, model = report["data"], report["config"]["model"]
    if report["task"] == "regression":
        task = f"Regression of {', '.join(data['outputs'])}"
    else:
        task = f"Classification into {len(data['outputs'])} classes"
    if data["image"]:
        inputs = " × ".join(map(str, data["image"])) + " images"
    else:
        inputs = f"{data['columns']:,} column{'s' * (data['columns'] != 1)}"
    settings = [f"{key} {setting_text(model[key])}" for key in TELLING_SETTINGS if key in model]
    return cell_text(f"{task} from {inputs}; {', '.join(settings)}")


def scores_table(sets: Mapping[str, Mapping[str, Any] | None], note: str = "") -> Table:
    """One row for each named set of scores that exists."""
    present = {name: scores for name, scores in sets.items() if scores}
    metrics = [key for key in METRIC_NAMES if key in next(iter(present.values()))]
    header = ["Set", "Rows", *(METRIC_NAMES[key] for key in metrics)]
    rows = [
        [name, f"{scores['n']:,}", *(figure(key, scores[key]) for key in metrics)]
        for name, scores in present.items()
    ]
    if any("interval" in scores for scores in present.values()):
        header.insert(3, "95% interval")
        for row, scores in zip(rows, present.values(), strict=True):
            row.insert(3, interval_text(scores) if "interval" in scores else "")
    return Table(header, rows, "Scores", note)


def run_scores_table(report: Report) -> Table:
    remarks = []
    folds = report["validation"]["folds"] if report["validation"] else []
    if len(folds) > 1:
        metric = MAIN_METRIC[report["task"]]
        values = [fold[metric] for fold in folds]
        span = f"{figure(metric, min(values))} to {figure(metric, max(values))}"
        remarks.append(f"Validation is the mean of {len(folds)} folds ({span}).")
    if report["refitted"] and folds:
        remarks.append("The model was then refitted on all training rows.")
    return scores_table({name.title(): report[name] for name in SETS}, " ".join(remarks))


def breakdown_table(scores: Mapping[str, Any] | None) -> Table | None:
    """The scores of each class, or of each of several targets."""
    if scores and "per_class" in scores:
        keys = ("precision", "recall", "f1")
        rows = [
            [each["class"], f"{each['n']:,}", *(figure(key, each[key]) for key in keys)]
            for each in scores["per_class"]
        ]
        return Table(["Class", "Rows", "Precision", "Recall", "F1"], rows, "Scores by class")
    if scores and len(scores["per_target"]) > 1:
        keys = ("rmse", "mae", "r2")
        rows = [
            [each["target"], *(figure(key, each[key]) for key in keys)]
            for each in scores["per_target"]
        ]
        return Table(["Target", *map(METRIC_NAMES.__getitem__, keys)], rows, "Scores by target")
    return None


def confusion_table(scores: Mapping[str, Any] | None) -> Table | None:
    if not scores or "confusion" not in scores:
        return None
    names = [each["class"] for each in scores["per_class"]]
    rows = [[name, *counts] for name, counts in zip(names, scores["confusion"], strict=True)]
    note = "Rows are the true classes, and columns the predicted ones."
    return Table(["True", *names], rows, "Confusion matrix", note)


def mistakes_table(report: Report) -> Table | None:
    mistakes = (report["test"] or {}).get("mistakes", [])
    rows = [[each["row"], each["truth"], each["prediction"]] for each in mistakes]
    return (
        Table(["Test row", "True", "Predicted"], rows, "Most confident mistakes") if rows else None
    )


def weights_table(report: Report, limit: int) -> Table | None:
    weights = report["weights"]
    if not weights:
        return None
    rows = [[term, *map(setting_text, each)] for term, each in list(weights.items())[:limit]]
    note = "In the data's own units." + _rest(len(weights), limit, "report.json")
    return Table(["Term", *report["data"]["outputs"]], rows, "Weights", note)


def leaderboard(report: Report, limit: int) -> Table | None:
    if "sweep" not in report:
        return None
    sweep = report["sweep"]
    metric, trials = sweep["metric"], sweep["trials"]
    shown = trials[:limit]
    columns: list[tuple[str, list[Any]]] = [
        ("Rank", [i if t["status"] == "done" else None for i, t in enumerate(shown, 1)]),
        (METRIC_NAMES[metric], [figure(metric, t["validation"]) for t in shown]),
        ("Spread", [_spread(metric, t["spread"]) for t in shown]),
        *((short_key(key), [swept_text(t, key) for t in shown]) for key in sweep["keys"]),
        ("Epochs", [t["epochs"] for t in shown]),
        ("Seconds", [f"{t['seconds']:.2f}" for t in shown]),
        ("Trial", [t["trial"] for t in shown]),
        ("Status", [_status(t) for t in shown]),
    ]
    dull = {None, "done"}.issuperset
    header, cells = zip(*(column for column in columns if not dull(column[1])), strict=True)
    failed = sum(trial["status"] == "failed" for trial in trials)
    note = (
        f"Validation scores. Strategy: {sweep['strategy']}; trials: {len(trials):,}"
        + (f"; failed: {failed:,}." if failed else ".")
        + _rest(len(trials), limit, "trials.csv")
    )
    return Table(header, list(zip(*cells, strict=True)), "Leaderboard", note)


def _spread(metric: str, spread: float | None) -> str | None:
    return None if spread is None else f"± {figure(metric, spread)}"


def _status(trial: Mapping[str, Any]) -> str:
    """Of a failure, the first clause of its message; trials.csv has the whole."""
    return re.split(r"[:.;]\s", trial["error"] or trial["status"])[0]


def short_key(key: str) -> str:
    """The part of a dotted key that tells it from the others: `C`, or `optimizer` for its type."""
    return key.removesuffix(".type").removeprefix("model.").removeprefix("optimizer.")


def swept_text(trial: Mapping[str, Any], key: str) -> str:
    """A trial's value for a swept key, or a dash where the key does not apply to it."""
    return setting_text(trial["values"][key]) if key in trial["values"] else cell_text(None)


def hints(report: Report) -> list[str]:
    return list(report["sweep"]["hints"]) if "sweep" in report else []


def details_table(report: Report) -> Table:
    def listed(values: Mapping[str, object]) -> str:
        return ", ".join(f"{name} {cell_text(value)}" for name, value in values.items())

    rows = [
        *(
            [key.replace("_", " ").capitalize(), setting_text(value)]
            for key, value in report["facts"].items()
        ),
        ["Seconds", listed({phase: f"{s:.2f}" for phase, s in report["seconds"].items()})],
        ["Data fingerprint", report["data"]["fingerprint"]],
        ["Versions", listed(report["versions"])],
    ]
    return Table(["Detail", "Value"], rows, "Details")


def _rest(count: int, limit: int, file: str) -> str:
    return f" These are the first {limit:,}; {file} has all." if count > limit else ""
