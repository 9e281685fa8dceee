"""Running exported files as their users do, with onnxruntime."""

import json
import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
from click.testing import CliRunner
from numpy.testing import assert_allclose

from nnlab.cli.main import main

PAGE = (Path(__file__).parents[2] / "docs/export.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE, re.S)
exec(EXAMPLES[1], names := {})
inputs_for = names["inputs_for"]


def export(run, out):
    return CliRunner().invoke(
        main, ["export", str(run.path), "--out", str(out)], catch_exceptions=False
    )


def session_of(run, folder):
    result = export(run, path := folder / "model.onnx")
    assert result.exit_code == 0, result.stderr
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


def metadata(session, key):
    return json.loads(session.get_modelmeta().custom_metadata_map[key])


def assert_same_predictions(run, rows, folder, tolerance=2e-4):
    """`rows` is a matrix, or a data frame to feed as the manual does."""
    session = session_of(run, folder)
    if isinstance(rows, pd.DataFrame):
        feed = inputs_for(session, rows)
    else:
        feed = {"x": rows.reshape(len(rows), -1).astype(np.float32)}
    outputs = dict(
        zip([each.name for each in session.get_outputs()], session.run(None, feed), strict=True)
    )
    ours, theirs = run.predict(rows), outputs.pop("prediction")
    assert ours.shape == theirs.shape
    if run.report["task"] == "regression":
        assert_allclose(theirs, ours, rtol=1e-6, atol=tolerance * np.ptp(ours))
    else:
        assert theirs.tolist() == ours.tolist()
        if run.predictor.rule.calibration or run.predictor.model.gives_probabilities:
            assert_allclose(outputs.pop("probabilities"), run.probabilities(rows), atol=tolerance)
    assert not outputs
    [one] = session.run(["prediction"], {name: values[:1] for name, values in feed.items()})
    assert one.shape == theirs[:1].shape
    return ours


def visits(rows=160, seed=0):
    """A table with categories, dates and gaps, and the value that depends on them."""
    random = np.random.default_rng(seed)
    moments = pd.Timestamp("1968-06-01") + pd.to_timedelta(random.integers(0, 26_000, rows), "h")
    table = pd.DataFrame(
        {
            "dose": random.lognormal(size=rows).round(3),
            "city": random.choice(["Köln", "Oslo", "São Paulo"], rows),
            "seen": moments,
            "age": random.integers(20, 80, rows).astype(float),
            "ward": random.choice(list("ABCDEFGHI"), rows),
        }
    )
    value = np.log(table.dose) + (table.city == "Oslo") + (table.ward < "D") + (moments.month < 5)
    for name in ("dose", "city", "seen", "ward"):
        table.loc[random.random(rows) < 0.08, name] = None
    return table, np.asarray(value + 0.3 * random.normal(size=rows))
