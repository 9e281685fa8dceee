"""The metrics. Each is computed by the function of its name in `metrics.py`.

The two are apart so that checking a config and listing runs need not import NumPy.
"""

from typing import Literal, NamedTuple


class Metric(NamedTuple):
    title: str
    needs: Literal["labels", "probabilities", "two classes", "values"]
    higher_is_better: bool = True
    style: str = ".2%"  # a format; without one, four digits

    @property
    def task(self) -> str:
        return "regression" if self.needs == "values" else "classification"

    @property
    def sign(self) -> int:
        """What makes a loss of a score, and a score of that loss."""
        return -1 if self.higher_is_better else 1

    @property
    def of_probabilities(self) -> bool:
        return self.needs in ("probabilities", "two classes")

    def suits(self, classes: int) -> bool:
        """Whether it applies to so many classes, which in regression is none."""
        if self.needs == "two classes":
            return classes == 2
        return (self.needs == "values") == (classes == 0)


METRICS = {
    "accuracy": Metric("Accuracy", "labels"),
    "balanced_accuracy": Metric("Balanced accuracy", "labels"),
    "macro_f1": Metric("Macro F1", "labels"),
    "log_loss": Metric("Log loss", "probabilities", higher_is_better=False, style=".4f"),
    "roc_auc": Metric("ROC AUC", "probabilities", style=".4f"),
    "average_precision": Metric("Average precision", "two classes", style=".4f"),
    "rmse": Metric("RMSE", "values", higher_is_better=False, style=""),
    "mae": Metric("MAE", "values", higher_is_better=False, style=""),
    "r2": Metric("R²", "values", style="z.4f"),  # z: the baseline is not -0.0000
}
