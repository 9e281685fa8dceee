from nnlab.cli.terminal import show_run
from nnlab.reports.search import families_table, leaderboard
from nnlab.storage.folder import read_report
from tests.pages import ParsedPage, drawn
from tests.records import make_run, sweep_extra


def swept(out, points, scores):
    return make_run(out, [0], [0], classes="ab", extra=sweep_extra(points, scores))


def test_each_kernel_has_a_line_through_its_best_trials(tmp_path):
    rbf = [{"model.kernel": "rbf", "model.C": c, "model.gamma": g} for c in (1, 9) for g in (1, 2)]
    linear = [{"model.kernel": "linear", "model.C": c} for c in (1, 9)]
    folder = swept(tmp_path, rbf + linear, [0.5, 0.6, 0.9, None, 0.8, 0.7])
    assert drawn(folder)["accuracy-against-model-c"] == {
        "linear": [[1, 0.8], [9, 0.7]],
        "rbf": [[1, 0.6], [9, 0.9]],
    }
    assert families_table(read_report(folder)).cells() == [
        ["Kernel", "Accuracy", "Trials", "Its best trial"],
        ["rbf", "90.00%", "4", "C 9, gamma 1"],
        ["linear", "80.00%", "2", "C 1"],
    ]


def test_with_one_kernel_the_other_key_has_the_lines(tmp_path):
    points = [{"model.C": c, "model.gamma": g} for c in (1, 9) for g in ("scale", 2)]
    folder = swept(tmp_path, points, [0.5, 0.6, 0.9, 0.8])
    lines = drawn(folder)["accuracy-against-model-c"]
    assert lines == {"2": [[1, 0.6], [9, 0.8]], "scale": [[1, 0.5], [9, 0.9]]}
    assert families_table(read_report(folder)) is None


def test_a_family_that_only_failed_says_why(tmp_path):
    folder = swept(tmp_path, [{"model.type": "svm"}, {"model.type": "mlp"}], [0.5, None])
    assert families_table(read_report(folder)).cells()[1:] == [
        ["SVM", "50.00%", "1", "trial 1"],
        ["MLP", "–", "1", "Diverged at epoch 3"],
    ]


def test_a_long_leaderboard_folds_and_loses_no_row(tmp_path):
    page = ParsedPage(swept(tmp_path, [{"model.C": c} for c in range(1, 41)], [0.5] * 40))
    assert page.tags.count(("tr", {"class": "more"})) == 20
    assert "All 40 rows" in page.texts


def test_auto_shows_its_work_everywhere(tmp_path, capsys):
    extra = sweep_extra([{"member": name} for name in ("wide", "narrow", "soft")], [0.9, 0.7, 0.8])
    extra["sweep"]["strategy"] = "auto"
    for trial, family in zip(extra["sweep"]["trials"], ("mlp", "svm", "mlp"), strict=True):
        trial |= {"family": family, "elapsed": trial["trial"]}
    extra |= {
        "blend": [{"name": "wide", "family": "mlp", "weight": 0.75, "validation": 0.3125}],
        "blend_metric": "log_loss",
        "importance": [{"column": "$age$", "loss": 0.42, "spread": 0.01}],
        "auto": {
            "budget": 10,
            "seconds": 4.5,
            "ended": "no gain",
            "curve": [{"seconds": s, "single": 0.9, "blend": b} for s, b in ((1, 0.9), (3, 0.95))],
            "best_single": {"name": "wide", "validation": 0.9, "file": "best-single.yaml"},
        },
    }
    folder = make_run(tmp_path, [0], [0], classes="ab", extra=extra)
    show_run(folder, as_json=False)
    markdown = (folder / "report.md").read_text("utf-8").replace("|", " ")
    for text in (capsys.readouterr().out, markdown, " ".join(ParsedPage(folder).texts)):
        text = " ".join(text.split())
        assert "MLP 90.00% 2 wide SVM 80.00% 1 soft" in text
        assert "75% 0.3125 wide" in text
        assert "Which columns matter" in text or "$age$ +42.0% ± 1.0%" in text
        assert "3 trials in 4.5 s" in text and "best-single.yaml" in text
    assert drawn(folder)["score-against-time"]["blend"] == [[1, 0.9], [3, 0.95]]


def test_a_line_joins_numbers_but_not_words(tmp_path):
    points = [{"model.C": c, "model.gamma": g} for c in (1, 9) for g in (1, 2, "scale")]
    folder = swept(tmp_path, points, [0.5, 0.6, 0.9, 0.8, 0.7, 0.4])
    assert drawn(folder)["accuracy-against-model-gamma"] == {
        "1": [[0, 0.5], [1, 0.6]],
        "9": [[0, 0.8], [1, 0.7]],
    }


def test_the_leaderboard_names_a_kernel_that_a_trial_left_as_it_was(tmp_path):
    report = read_report(swept(tmp_path, [{"model.C": 1}, {"model.kernel": "linear"}], [0.9, 0.8]))
    report["sweep"]["trials"][0]["kernel"] = "rbf"
    header, *rows = leaderboard(report, 10).cells()
    assert [row[header.index("kernel")] for row in rows] == ["rbf", "linear"]
