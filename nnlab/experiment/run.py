"""A finished run, opened for use."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from nnlab.core.arrays import Array
from nnlab.data.loading import read_inputs, read_labelled
from nnlab.experiment.predictor import Predicted, Predictor
from nnlab.scores.details import detailed_scores
from nnlab.scores.metrics import Scores
from nnlab.storage.folder import read_report
from nnlab.storage.model_file import read_model


class Run:
    """A run's folder (`path`), its figures (`report`) and its model.

    Inputs are raw data: an array, a data frame, a file, the name of a set, or image files.
    The run applies its own scaling and features.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.report = read_report(path)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @cached_property
    def predictor(self) -> Predictor:
        return read_model(self.path / "model.npz", Predictor)

    def apply(self, x: Any, *, keep_outputs: bool = False) -> Predicted:
        rows = read_inputs(x, self.predictor.layout)
        return self.predictor.predict(rows, keep_outputs=keep_outputs)

    def outputs(self, x: Any) -> Array:
        """A network's probabilities, or an SVM's decision values for each pair of classes."""
        return self.apply(x, keep_outputs=True).outputs

    def predict(self, x: Any) -> Array:
        """Labels as the data spells them, or values: (rows,), or (rows, targets) for several."""
        layout = self.predictor.layout
        decided = self.apply(x).y
        if layout.task == "classification":
            return np.array(layout.classes).take(decided)
        return decided[:, 0] if decided.shape[1] == 1 else decided

    def evaluate(self, data: Path | str) -> Scores:
        """The scores on a labelled file or named set, in the form of `report["test"]`."""
        layout = self.predictor.layout
        rows = read_labelled(data, layout)
        return detailed_scores(rows, self.predictor.predict(rows.x).y, layout)
