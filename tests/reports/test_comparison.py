import numpy as np
import pytest

from nnlab.core.errors import InputError
from nnlab.reports.comparison import comparison
from tests.records import make_run


def wrong_at(out, rows, **options):
    predicted = np.isin(np.arange(40), rows).astype(int)
    return make_run(out, [0] * 40, predicted, classes="ab", **options)


def test_each_run_is_judged_against_the_first(tmp_path):
    runs = [wrong_at(tmp_path, rows) for rows in (range(10), [], [20, 21, *range(5)], range(10))]
    clear, unclear, equal = comparison(runs)[-3:]
    assert clear.startswith("Run 2 is better than Run 1, by more than chance.")
    assert "p = 0.002)" in clear  # 2 / 2**10
    assert unclear.startswith("Run 3 is ahead of Run 1, but the difference could be chance.")
    assert "5 only in Run 3" in unclear and "p = 0.45)" in unclear  # 2 * (1 + 7 + 21) / 2**7
    assert equal.startswith("Run 1 and Run 4 do equally well.")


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
    assert comparison([far, near])[-1].startswith("Run 2 is better than Run 1, by more")
    assert "equally well" in comparison([near, rounded])[-1]


def test_runs_on_other_rows_are_not_tested(tmp_path):
    runs = [wrong_at(tmp_path, []), make_run(tmp_path, [1.5, 2], [1, 2])]
    assert "not scored on the same test rows" in comparison(runs)[-1]


def test_lost_predictions_are_not_passed_over(tmp_path):
    runs = [wrong_at(tmp_path, []), wrong_at(tmp_path, [1])]
    (runs[1] / "predictions.csv").write_text("prediction,truth\na,a\n")
    with pytest.raises(InputError, match=r"predictions\.csv is damaged"):
        comparison(runs)
