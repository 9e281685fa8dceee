"""What a report says, described once for the terminal, Markdown and HTML."""

import re
from collections.abc import Mapping
from typing import Any

from nnlab.reports.summary import figure
from nnlab.reports.tables import TextTable, cell_text, setting_text
from nnlab.scores.registry import METRICS
from nnlab.storage.folder import Report

TELLING_SETTINGS = ("kernel", "C", "gamma", "degree", "channels", "hidden", "activation", "ridge")


def title(report: Report) -> str:
    kind = report["config"]["model"]["type"]
    model = "Linear model" if kind == "linear" else kind.upper()
    text = f"{model}{' sweep' if 'sweep' in report else ''} on {report['data']['name']}"
    if pretrained := report["facts"].get("pretrained_model"):
        text += f", with outside data: {pretrained}"
    return cell_text(text)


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


def breakdown_table(scores: Mapping[str, Any] | None) -> TextTable | None:
    """The scores of each class, or of each of several targets."""
    if scores and "per_class" in scores:
        keys = ("precision", "recall", "f1")
        rows = [
            [each["class"], f"{each['n']:,}", *(figure("accuracy", each[key]) for key in keys)]
            for each in scores["per_class"]
        ]
        return TextTable(["Class", "Rows", "Precision", "Recall", "F1"], rows, "Scores by class")
    if scores and len(scores["per_target"]) > 1:
        keys = ("rmse", "mae", "r2")
        rows = [
            [each["target"], *(figure(key, each[key]) for key in keys)]
            for each in scores["per_target"]
        ]
        return TextTable(
            ["Target", *(METRICS[key].title for key in keys)], rows, "Scores by target"
        )
    return None


def confusion_table(scores: Mapping[str, Any] | None) -> TextTable | None:
    if not scores or "confusion" not in scores:
        return None
    names = [each["class"] for each in scores["per_class"]]
    rows = [[name, *counts] for name, counts in zip(names, scores["confusion"], strict=True)]
    note = "Rows are the true classes, and columns the predicted ones."
    return TextTable(["True", *names], rows, "Confusion matrix", note)


def mistakes_table(report: Report) -> TextTable | None:
    mistakes = (report["test"] or {}).get("mistakes", [])
    rows = [[mistake_source(each), each["truth"], each["prediction"]] for each in mistakes]
    return (
        TextTable(["Source", "True", "Predicted"], rows, "Most confident mistakes")
        if rows
        else None
    )


def mistake_source(mistake: dict[str, Any]) -> str:
    return str(mistake.get("source", f"test row {mistake['row']}"))


def weights_table(report: Report, limit: int) -> TextTable | None:
    weights = report["weights"]
    if not weights:
        return None
    rows = [[term, *map(setting_text, each)] for term, each in list(weights.items())[:limit]]
    note = "In the data's own units." + _rest(len(weights), limit, "report.json")
    return TextTable(["Term", *report["data"]["outputs"]], rows, "Weights", note)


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
    return TextTable(header, list(zip(*cells, strict=True)), "Leaderboard", note)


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
    found = list(report["sweep"]["hints"]) if "sweep" in report else []
    headline = report.get("headline", {})
    undecided = len(report["data"]["outputs"]) == 2 and "threshold" not in report["facts"]
    if headline.get("metric") == "balanced_accuracy" and undecided:
        scores = report["validation"] or report["train"]
        if scores["balanced_accuracy"] + 0.1 < min(scores["accuracy"], scores.get("roc_auc") or 1):
            found.append(
                "Most rows are of one class, and the model misses many of the other. "
                "To find more of them, for more false alarms, set threshold: balanced."
            )
    return found


def details_table(report: Report) -> TextTable:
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
    return TextTable(["Detail", "Value"], rows, "Details")


def _rest(count: int, limit: int, file: str) -> str:
    return f" These are the first {limit:,}; {file} has all." if count > limit else ""
