"""A finished run, opened for use."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.errors import InputError
from nnlab.core.progress import Progress, silent
from nnlab.core.saved import from_arrays
from nnlab.core.shell import quoted
from nnlab.data.new_rows import read_labelled, read_new_rows
from nnlab.experiment.predictor import Predicted, Predictor
from nnlab.scores.details import baseline_scores, detailed_scores, headline, output_names
from nnlab.scores.metrics import Scores
from nnlab.storage.folder import read_report
from nnlab.storage.kinds import KINDS
from nnlab.storage.model_file import read_model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from nnlab.reports.blocks import Page


class Run:
    """A run's folder (`path`), its scores (`report`) and its model.

    Inputs are raw data: an array, a data frame, a file, the name of a set, or pictures.
    The run applies its own scaling and features. There is one result for each row, and a row of a
    file that is blank or no data gets NaN or, for a label, None.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.report = read_report(path)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    def __getstate__(self) -> dict[str, Any]:
        """With the model as plain arrays, so that it predicts where its folder is not."""
        return {"path": str(self.path), "report": self.report, "model": self.predictor.to_arrays()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.path, self.report = Path(state["path"]), state["report"]
        vars(self)["predictor"] = from_arrays(state["model"], KINDS)

    def _repr_html_(self) -> str | None:
        from nnlab.reports.html import page_html

        return page_html(self._page, in_notebook=True) if self.path.exists() else None

    @cached_property
    def _page(self) -> Page:
        from nnlab.experiment.pages import page_of

        return page_of([self.path])

    def figures(self) -> Mapping[str, Figure]:
        """The report's plots as new Matplotlib figures, by the names that their files get."""
        from nnlab.reports.files import page_figures

        return page_figures(self._page)

    def save_figures(self, folder: Path | str) -> list[Path]:
        """Write each figure as PDF, SVG and PNG, and each table as CSV and LaTeX."""
        from nnlab.reports.files import save_figures

        return save_figures(self._page, Path(folder).expanduser())

    @cached_property
    def predictor(self) -> Predictor:
        return read_model(self.path / "model.npz", Predictor)

    def outputs(self, x: Any) -> Array:
        """A network's probabilities, or an SVM's decision values for each pair of classes."""
        rows = read_new_rows(x, self.predictor.layout)
        return rows.spread(self.predictor.predict(rows.x, keep_outputs=True).outputs)

    def probabilities(self, x: Any) -> Array:
        """(rows, classes), calibrated, in the order of `report["data"]["outputs"]`."""
        rows = read_new_rows(x, self.predictor.layout)
        return rows.spread(self.probabilities_of(self.predictor.predict(rows.x)))

    def probabilities_of(self, predicted: Predicted) -> Array:
        if self.report["task"] == "regression":
            raise InputError(f"{self.path} is a regression, and only classes have probabilities.")
        if predicted.probabilities is None:
            raise InputError(
                f"{self.path} was saved without probabilities. To get them, train it again, and "
                f"not with `calibrate: false`: nnlab train {quoted(self.path / 'config.yaml')}"
            )
        return predicted.probabilities

    def predict(self, x: Any) -> Array:
        """Labels as the data spells them, or values: (rows,), or (rows, targets) for several."""
        layout = self.predictor.layout
        rows = read_new_rows(x, layout)
        decided = self.predictor.predict(rows.x, keep_probabilities=False).y
        if layout.task == "classification":
            return rows.spread(np.array(layout.classes).take(decided), None)
        return rows.spread(decided[:, 0] if decided.shape[1] == 1 else decided)

    def evaluate(self, data: Any, progress: Progress = silent) -> Scores:
        """The scores on labelled data, in the form of `report["test"]`.

        `baseline` and `headline` are added, as in the report.
        """
        layout, baseline = self.predictor.layout, self.predictor.rule.baseline
        rows = read_labelled(data, layout, progress)
        scored, names = self.predictor.scored(rows), output_names(layout, rows.unseen)
        scores = detailed_scores(scored, names)
        if baseline is not None:
            scores["baseline"] = baseline_scores(scored, baseline, names)
            scores["headline"] = headline(scored, baseline)
        return scores
