"""What a report says, described once for the terminal, Markdown and HTML."""

from collections.abc import Mapping, Sequence
from typing import Any

from nnlab.reports.summary import figure
from nnlab.reports.tables import Rounded, TextTable, cell_text, rounded, setting_text
from nnlab.scores.registry import METRICS
from nnlab.storage.folder import Report

TELLING_SETTINGS = (
    "kernel",
    "C",
    "gamma",
    "bandwidth",
    "degree",
    "column_weights",
    "channels",
    "hidden",
    "activation",
    "ridge",
)
MODELS = {
    "svm": "SVM",
    "mlp": "MLP",
    "cnn": "CNN",
    "linear": "Linear model",
    "logistic": "Logistic regression",
}
IMPORTANCE = (
    "By how much the validation loss rises when a column is shuffled. "
    "Columns that say the same can stand in for each other, and so look small."
)


def model_title(kind: str) -> str:
    return MODELS.get(kind, kind.replace("_", " ").capitalize())


def title(report: Report) -> str:
    kind, name = report["config"]["model"]["type"], report["config"].get("name")
    swept = "sweep" in report and "auto" not in report
    text = f"{model_title(kind)}{' sweep' * swept} on {report['data']['name']}"
    if name and name != kind:
        text += f" ({name})"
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
    settings = [
        f"{key} {setting_text(model[key])}"
        for key in TELLING_SETTINGS
        if model.get(key) is not None
    ]
    if members := len(model.get("members", ())):
        settings = [f"{members} member{'s' * (members > 1)}"]
    return cell_text(f"{task} from {inputs}; {', '.join(settings)}".removesuffix("; "))


def breakdown_table(scores: Mapping[str, Any] | None) -> TextTable | None:
    """The scores of each class, or of each of several targets."""
    if scores and "per_class" in scores:
        keys = ("precision", "recall", "f1")
        rows = [
            [
                each["class"],
                rounded(each["n"], ","),
                *(figure("accuracy", each[key]) for key in keys),
            ]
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
    header = ["Source", "True", "Predicted"]
    return TextTable(header, rows, "Most confident mistakes") if rows else None


def mistake_source(mistake: dict[str, Any]) -> str:
    return str(mistake.get("source", f"test row {mistake['row']}"))


def weights_table(report: Report, limit: int) -> TextTable | None:
    weights = report["weights"]
    if not weights:
        return None
    rows = [
        [term, *(Rounded(setting_text(weight), weight) for weight in each)]
        for term, each in list(weights.items())[:limit]
    ]
    note = "In the data's own units." + rest(len(weights), limit, "report.json")
    return TextTable(["Term", *report["data"]["outputs"]], rows, "Weights", note)


def importance_table(importance: Sequence[Mapping[str, Any]], limit: int) -> TextTable | None:
    rows = [
        [
            each["column"],
            rounded(each["loss"], "+.1%"),
            plus_or_minus(rounded(each["spread"], ".1%")),
        ]
        for each in importance[:limit]
    ]
    note = IMPORTANCE + rest(len(importance), limit, "report.json")
    header = ["Column", "Rise in loss", "Standard error"]
    return TextTable(header, rows, "Which columns matter", note) if rows else None


def plus_or_minus(spread: Rounded) -> Rounded | None:
    return None if spread.value is None else Rounded(f"± {spread}", spread.value)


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


def rest(count: int, limit: int, file: str) -> str:
    return f" These are the first {limit:,}; {file} has all." if count > limit else ""
