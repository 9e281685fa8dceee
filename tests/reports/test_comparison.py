from pathlib import Path

import numpy as np
import pytest
from scipy.stats import ttest_1samp

from nnlab.config.loading import load_config
from nnlab.core.errors import InputError
from nnlab.reports.comparison import comparison
from nnlab.scores.rule import Rule
from tests.pages import AWKWARD, ParsedPage, drawn, words
from tests.records import make_run


def wrong_at(out, rows, **options):
    predicted = np.isin(np.arange(40), rows).astype(int)
    return make_run(out, [0] * 40, predicted, classes="ab", **options)


@pytest.mark.parametrize(
    ("rows", "finding", "evidence"),
    [
        ([], "new is better than old, by more than chance.", "p = 0.002)"),  # 2 / 2**10
        (
            [20, 21, *range(5)],
            "new is ahead of old, but the difference could be chance.",
            "5 are right only in new and 2 only in old (McNemar's exact test, p = 0.45)",
        ),  # 2 * (1 + 7 + 21) / 2**7
        (range(10), "old and new do equally well.", "p = 1)"),
    ],
)
def test_two_runs_get_a_verdict(tmp_path, rows, finding, evidence):
    runs = [wrong_at(tmp_path, range(10), name="old"), wrong_at(tmp_path, rows, name="new")]
    verdict = comparison(runs)[-1]
    assert verdict.startswith(finding) and evidence in verdict


def test_with_a_rare_class_the_verdict_goes_by_balanced_accuracy(tmp_path):
    truth, lopsided = np.arange(200) < 20, {"classes": "ab", "rule": Rule(np.array([0.9, 0.1]))}
    never = make_run(tmp_path, 1 * truth, [0] * 200, name="never", **lopsided)  # 90% right
    finds = make_run(tmp_path, 1 * truth, 1 * (np.arange(200) < 65), name="finds", **lopsided)
    p = ttest_1samp([1 / 20] * 20 + [-1 / 180] * 45 + [0] * 135, 0).pvalue
    verdict = comparison([never, finds])[-1]
    assert verdict.startswith("finds is better than never") and f"p = {p:.2g}" in verdict


def test_every_pair_is_tested_and_corrected(tmp_path):
    runs = [wrong_at(tmp_path, range(n), name=f"n{n}") for n in (12, 6, 0)]
    runs.append(make_run(tmp_path, [1.5, 2], [1, 2]))
    table = comparison(runs)[-1]
    assert table.cells()[1:] == [  # R: p.adjust(2 / 2^c(6, 12, 6), "holm")
        ["n6", "n12", "could be chance", "0.062", "0.031", "6", "0"],
        ["n0", "n12", "beyond chance", "0.0015", "0.00049", "12", "0"],
        ["n0", "n6", "could be chance", "0.062", "0.031", "6", "0"],
    ]
    assert "3 pairs by Holm" in table.note and table.note.endswith("left out: 3.")


def test_runs_go_by_their_names_and_namesakes_are_numbered(tmp_path):
    configs = [load_config({"name": name, "data": "iris", "model": "svm"}) for name in "aba"]
    runs = [wrong_at(tmp_path, [], config=config) for config in configs]
    _, settings, scores, _ = comparison([*runs, wrong_at(tmp_path, [], name="iris-svm")])
    assert scores.header == ["Score", "a #1", "b", "a #3", "iris-svm"]
    assert [row[0] for row in settings.rows] == ["data.path"]


def test_a_page_overlays_curves_and_sets_intervals_side_by_side(tmp_path):
    def named(name, wrong):
        history = [{"epoch": e, "validation_accuracy": e / wrong} for e in (1, 2)]
        config = load_config({"name": name, "data": "iris", "model": "mlp"})
        return wrong_at(tmp_path, range(wrong), config=config, history=history)

    runs = [named("_first", 4), named(AWKWARD[2], 8), wrong_at(tmp_path, [])]
    assert drawn(*runs)["validation-accuracy-by-epoch"] == {
        "_first": [[1, 1 / 4], [2, 2 / 4]],
        AWKWARD[2]: [[1, 1 / 8], [2, 2 / 8]],
    }
    page = ParsedPage(*runs)
    # R: prop.test(36, 40, correct = FALSE)
    assert page.after("_first", 4) == ["90.00%", "90.00%", "76.95%", "96.04%"]
    assert {"_first", AWKWARD[2], "toy"} <= words(page.images["Accuracy on toy"])


def test_a_page_takes_runs_of_any_kind(tmp_path):
    old = Path(__file__).parents[1] / "format1"
    bare = make_run(tmp_path, [0], [0], classes="ab", validation=None, test=None)
    page = ParsedPage(old / "table-mlp-regression", old / "table-svm-regression", bare)
    assert {"RMSE on arrays", "Accuracy on toy", "Training loss by epoch"} <= page.images.keys()
    assert "Every pair" in page.texts


def test_only_differing_settings_are_shown(tmp_path):
    first = wrong_at(tmp_path, [], model={"type": "svm", "C": 1})
    second = wrong_at(tmp_path, [], model={"type": "svm", "kernel": "linear"})
    assert sorted(comparison([first, second])[1].cells()[1:]) == [
        ["model.C", "1", "10"],
        ["model.gamma", "scale", "–"],
        ["model.kernel", "rbf", "linear"],
    ]


def test_regressions_are_compared_by_their_squared_errors(tmp_path):
    truth = np.arange(30.0)
    near, far, rounded = (make_run(tmp_path, truth, truth + off) for off in (1, -2, 1 + 1e-13))
    assert comparison([far, near])[-1].startswith("toy #2 is better than toy #1, by more")
    assert "equally well" in comparison([near, rounded])[-1]


def test_runs_on_other_rows_are_not_tested(tmp_path):
    runs = [wrong_at(tmp_path, []), make_run(tmp_path, [1.5, 2], [1, 2])]
    assert "not scored on the same test rows" in comparison(runs)[-1]


def test_lost_predictions_are_not_passed_over(tmp_path):
    runs = [wrong_at(tmp_path, []), wrong_at(tmp_path, [1])]
    (runs[1] / "predictions.csv").write_text("prediction,truth\na,a\n")
    with pytest.raises(InputError, match=r"predictions\.csv is damaged"):
        comparison(runs)
