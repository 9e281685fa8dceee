"""The code that the manual shows, and its links into the source."""

import re
import runpy
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import nnlab

DOCS = Path(__file__).parents[1] / "docs"


def example(page):
    """Run a page's one Python example, and return the names that it defines."""
    [code] = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)
    exec(code, names := {})
    return names


def test_the_course_links_each_equation_to_the_line_that_it_quotes():
    links = runpy.run_path(str(DOCS / "links.py"))
    text = (DOCS / "course.md").read_text(encoding="utf-8")
    assert links["relinked"](text) == text, "run: python docs/links.py"
    rows = [line for line in text.splitlines() if re.match(r"\| (?!Step|---)", line)]
    assert rows and all(links["LINK"].search(row) for row in rows)
    assert all((DOCS / path).exists() for path in re.findall(r"\]\((\.\./[^)#]+)", text))


def test_the_three_families_need_only_arrays():
    names = example("architecture.md")
    assert [np.mean(labels == names["y"]) > 0.95 for labels in names["labels"]] == [True] * 3


def trained(model, out):
    x = np.random.default_rng(0).normal(5, 3, (150, 4))
    y = np.array(["low", "middle", "high"])[np.digitize(x[:, 0], [4, 6])]
    return nnlab.train({"data": {"x": x, "y": y}, "model": model}, out=out), x


def test_numpy_alone_predicts_with_a_saved_network(tmp_path):
    run, x = trained({"type": "mlp", "hidden": [30, 7], "dropout": 0.1, "epochs": 200}, tmp_path)
    predicted = example("model-format.md")["predict"](run.path / "model.npz", x)
    assert len(set(predicted)) == 3
    assert_array_equal(predicted, run.predict(x))


def test_a_saved_svm_is_laid_out_as_the_format_page_says(tmp_path):
    run, x = trained({"type": "svm", "gamma": 0.3}, tmp_path)
    with np.load(run.path / "model.npz") as file:
        saved = {name.removeprefix("model."): array for name, array in file.items()}
    scaled = (x - saved["pipeline.late.0.offset"]) * saved["pipeline.late.0.factor"]
    groups, beta = saved["groups"], saved["coefficients"]
    vectors = np.tile(saved["origin.mean"], (len(groups), 1))
    vectors[:, saved["origin.varying"]] += saved["vectors.centred"]
    K = np.exp(-0.3 * ((scaled[:, None] - vectors) ** 2).sum(axis=2))
    pairs = [(0, 1), (0, 2), (1, 2)]
    sums = [K @ (beta[:, b - 1] * (groups == a) + beta[:, a] * (groups == b)) for a, b in pairs]
    assert_allclose(np.transpose(sums) + saved["bias"], run.outputs(x), atol=1e-9)
