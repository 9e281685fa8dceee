"""`nnlab auto`. Budgets are ample and the searches are cut short by count, so no test is timed."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss

import nnlab
from nnlab.cli.main import main
from nnlab.config.loading import load_config, load_draft
from nnlab.core.deadline import Deadline
from nnlab.data.loading import load_dataset
from nnlab.experiment.workbench import OUT_OF_TIME, Workbench, training_set
from nnlab.scores.rule import Rule
from nnlab.scores.scored import Scored
from nnlab.tuning import sweeping
from nnlab.tuning.auto import strategy
from nnlab.tuning.auto.costs import Costs
from nnlab.tuning.auto.plan import auto_plan
from nnlab.tuning.auto.portfolio import FOLDER, portfolio
from nnlab.tuning.auto.search import TOO_SLOW, AutoSearch
from nnlab.tuning.auto.selection import Selector
from nnlab.tuning.jobs import Job, Share, run_job
from nnlab.tuning.journal import Journal
from nnlab.tuning.plan import load_plan
from nnlab.tuning.space import Trial

QUICK = {"validation.folds": 3, "model.epochs": 3, "model.hidden": 16}


@pytest.fixture(autouse=True)
def _portfolio_alone(monkeypatch):
    monkeypatch.setattr(strategy, "PATIENCE", 0)


@pytest.fixture
def auto(tmp_path):
    def run(data, settings=(), **options):
        settings = QUICK | dict(settings)
        options = {"time": "1h", "workers": 1} | options
        return nnlab.auto(data, out=tmp_path / "results", settings=settings, **options)

    return run


def houses(rows=200):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["size", "noise", "age"])
    frame["town"] = random.choice(["Ely", "Rye", "Wem"], rows)
    signal = frame["size"] + 0.5 * (frame["town"] == "Rye") + 0.2 * random.normal(size=rows)
    frame.loc[::7, "age"] = np.nan
    return frame.assign(price=np.exp(signal))


def choices(run):
    trials = [(each["values"], each["validation"]) for each in run.report["sweep"]["trials"]]
    return trials, run.report["config"]["model"], run.report["validation"]


def test_a_table_with_categories_and_gaps_gives_an_ordinary_run(auto, tmp_path):
    houses().to_csv(file := tmp_path / "houses.csv", index=False)
    run = auto(file, target="price")
    report = run.report
    assert report["test"]["r2"] > 0.8 and report["headline"]["verdict"] == "better"
    assert report["importance"][0]["column"] == "size"
    assert sum(member["weight"] for member in report["blend"]) == pytest.approx(1)
    assert any(member["log_target"] for member in report["config"]["model"]["members"])
    assert report["auto"]["curve"][-1]["blend"] <= report["auto"]["curve"][-1]["single"]
    assert not (run.path / "members").exists()

    again = nnlab.train(run.path / "config.yaml", tmp_path / "again")
    assert_allclose(again.predict(file), run.predict(file), rtol=1e-6)
    single = nnlab.train(run.path / "best-single.yaml", tmp_path / "again").report
    assert single["validation"]["rmse"] == pytest.approx(
        report["auto"]["best_single"]["validation"]
    )


def test_shuffled_test_labels_change_no_choice(auto, lab, monkeypatch):
    monkeypatch.setattr(strategy, "PATIENCE", 1)  # so neighbours are tried too
    monkeypatch.setattr(strategy.Strategy, "at_once", property(lambda _: 1, lambda *_: None), False)
    first = auto(lab.data)
    lab.save(y_test=np.random.default_rng(0).permutation(lab.arrays["y_test"]))
    second = auto(lab.data)
    assert choices(first) == choices(second)
    assert first.report["test"]["accuracy"] > 0.55 > second.report["test"]["accuracy"]
    probabilities = first.probabilities(lab.arrays["x_test"])
    assert log_loss(lab.arrays["y_test"], probabilities) == pytest.approx(
        first.report["test"]["log_loss"]
    )


@pytest.mark.parametrize("test", [0.3, "none"])
def test_noise_is_no_better_than_the_baseline_and_the_command_says_so(test, tmp_path):
    random = np.random.default_rng(1)
    np.savez(tmp_path / "noise.npz", x=random.normal(size=(200, 8)), y=random.integers(2, size=200))
    settings = [f"--set={key}={value}" for key, value in (QUICK | {"data.test": test}).items()]
    words = ["auto", str(tmp_path / "noise.npz"), "--time=1h", "--out", str(tmp_path), *settings]
    said = CliRunner().invoke(main, words, catch_exceptions=False).stdout
    assert "no better than the baseline" in said or "not clearly better than the baseline" in said


@pytest.mark.parametrize("family", ["svm", "mlp"])
def test_one_family_and_a_single_model(family, auto, lab, tmp_path):
    run = auto(lab.data, {"model.type": family, "sweep.members": 1}, metric="accuracy")
    trials = run.report["sweep"]["trials"]
    assert (
        {trial["family"] for trial in trials} == {run.report["config"]["model"]["type"]} == {family}
    )
    assert run.report["refitted"] and run.report["sweep"]["metric"] == "accuracy"
    assert run.report["auto"]["best_single"]["validation"] == pytest.approx(trials[0]["validation"])
    again = nnlab.train(run.path / "config.yaml", tmp_path)
    losses = [each.report["validation"]["log_loss"] for each in (run, again)]
    assert losses[0] == pytest.approx(losses[1], rel=0.15)
    assert_array_equal(again.outputs(lab.arrays["x_test"]), run.outputs(lab.arrays["x_test"]))


def test_a_users_setting_holds_in_every_trial(auto, lab):
    run = auto(lab.data, {"model.type": "svm", "model.kernel": "linear", "model.C": 2})
    assert all("svm (linear" in t["values"]["member"] for t in run.report["sweep"]["trials"])
    assert all("C 2" in t["values"]["member"] for t in run.report["sweep"]["trials"])


def test_a_single_models_validation_is_its_own(auto, lab, caplog):
    settings = {"model.type": "logistic", "model.ridge": 1, "validation.repeats": 2}
    report = auto(lab.data, settings | {"sweep.members": 1}).report
    assert report["validation"]["log_loss"] == pytest.approx(
        report["sweep"]["trials"][0]["validation"]
    )
    assert "model.hidden has no effect" in caplog.text


@pytest.mark.parametrize("settings", [{"sweep.members": 1}, {"validation.folds": None}], ids=str)
def test_a_single_models_validation_labels_are_its_own_decisions(settings, auto):
    random = np.random.default_rng(0)
    y = (np.arange(300) % 5 < 2).astype(int)
    data = {"x": random.normal(size=(300, 2)) + 2 * y[:, None], "y": y}
    # So timid a model always decides for the commoner class, though its scores rank the rows well.
    run = auto(data, {"model.type": "logistic", "model.ridge": 1e5} | settings)
    assert run.report["config"]["model"]["type"] == "logistic"
    assert run.report["validation"]["roc_auc"] > 0.9
    assert run.report["validation"]["balanced_accuracy"] == 0.5
    assert run.report["test"]["balanced_accuracy"] == 0.5


def test_labels_given_beside_the_inputs_get_the_right_call():
    x, y = np.eye(9), np.arange(9) % 2
    for arguments in [(x, y), ((x, y),), (x, None, y)]:
        with pytest.raises(nnlab.InputError, match='"x": X, "y": y'):
            nnlab.auto(*arguments)


def test_rows_in_time_order_are_all_learnt_from(auto):
    frame = houses().assign(day=pd.date_range("2020-01-01", periods=200))
    run = auto({"path": frame, "time": "day"}, {"model.type": "linear"}, target="price")
    assert run.report["refitted"]


def test_with_no_time_at_all_there_is_still_a_model(auto, lab):
    run = auto(lab.data, time=0.001)
    assert run.report["auto"]["ended"] == "time"
    assert run.report["test"]["accuracy"] > 0.5


def test_a_job_past_its_deadline_fails_and_says_why(lab):
    config = load_config({"data": str(lab.data), "model": "svm"})
    bench = Workbench(training_set(load_dataset(config.data, 0), config), 2**30)
    job = Job([Trial(1, {}, config)], deadline=Deadline(-1))
    assert [outcome.error for outcome in run_job(bench, job, Share(1, 2**30))] == [OUT_OF_TIME]


def stopping_at(monkeypatch, job_number, error):
    finished, count = AutoSearch.finished, iter(range(1, 1000))

    def stop(self, job, outcomes):
        if next(count) == job_number:
            raise error
        finished(self, job, outcomes)

    monkeypatch.setattr(AutoSearch, "finished", stop)


def test_ctrl_c_finishes_with_the_best_so_far(auto, lab, monkeypatch):
    stopping_at(monkeypatch, 3, KeyboardInterrupt)
    report = auto(lab.data).report
    assert report["auto"]["ended"] == "interrupted"
    assert report["test"]["accuracy"] > 0.55


def test_a_search_that_is_cut_off_resumes_to_the_same_blend(auto, lab, monkeypatch):
    whole = auto(lab.data)
    shutil.rmtree(whole.path)
    stopping_at(monkeypatch, 4, OSError(28, "No space left on device"))
    with pytest.raises(nnlab.RunError, match="nnlab auto --resume"):
        auto(lab.data)
    [folder] = lab.out.iterdir()
    before = lab.journal(folder)
    assert choices(nnlab.load(sweeping.resume(folder, workers=1))) == choices(whole)
    assert len(before) == 3 and lab.journal(folder)[:3] == before


def test_a_resumed_search_knows_how_long_its_trials_took(auto, lab, monkeypatch):
    stopping_at(monkeypatch, 2, OSError(28, "No space left on device"))
    with pytest.raises(nnlab.RunError):
        auto(lab.data, {"model.type": "svm"})
    [folder] = lab.out.iterdir()
    assert not (folder / "leader.npz").exists()
    observed = []
    monkeypatch.setattr(Costs, "observe", lambda _, trial, *rest: observed.append(trial.name))
    [finished] = lab.journal(folder)
    sweeping.resume(folder, workers=1)
    assert observed[0] in {entry["trial"] for entry in json.loads(finished)["trials"]}


def test_ctrl_c_just_before_a_trial_is_in_the_journal(auto, lab, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Journal, "add", interrupt)
    assert auto(lab.data).report["auto"]["ended"] == "interrupted"


def test_a_newcomer_that_could_not_be_tested_in_time_is_left_out(auto, lab, monkeypatch):
    def row_seconds(_, candidate):
        return 100.0 * (candidate.trial.config.model.type != "logistic")

    monkeypatch.setattr(AutoSearch, "_row_seconds", row_seconds)
    report = auto(lab.data).report
    assert {member["family"] for member in report["blend"]} == {"logistic"}
    assert TOO_SLOW in {trial["error"] for trial in report["sweep"]["trials"]}


def test_a_trial_that_was_left_out_stays_failed_after_resuming(auto, lab, monkeypatch):
    def row_seconds(_, candidate):
        return 100.0 * (candidate.trial.config.model.type != "logistic")

    def failed(run):
        return [each["values"] for each in run.report["sweep"]["trials"] if each["error"]]

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(AutoSearch, "_row_seconds", row_seconds)
    whole = auto(lab.data)
    shutil.rmtree(whole.path)
    with monkeypatch.context() as patch:
        patch.setattr(AutoSearch, "conclude", full_disk)
        with pytest.raises(nnlab.RunError):
            auto(lab.data)
    [folder] = lab.out.iterdir()
    assert failed(nnlab.load(sweeping.resume(folder, workers=1))) == failed(whole) != []


def test_it_is_a_strategy_of_the_sweep(lab):
    sweep = {"strategy": "auto", "time": "1h"}
    report = lab.sweep({"data": str(lab.data), "model": "logistic", "sweep": sweep}).report
    assert report["sweep"]["strategy"] == "auto" and report["test"]["accuracy"] > 0.55


def test_pictures(auto, digits):
    x, y = digits
    data = {"x_train": x[:150], "y_train": y[:150], "x_test": x[150:250], "y_test": y[150:250]}
    settings = {"model.epochs": 2, "model.channels": [8, 8], "validation": {"holdout": 0.3}}
    report = auto(data, settings | {"model.hidden": []}).report
    assert "cnn" in {trial["family"] for trial in report["sweep"]["trials"]}
    assert report["test"]["accuracy"] > 0.75 and "importance" not in report


@pytest.mark.parametrize(("rows", "folds", "held_out"), [(90, 5, 90), (300, 1, 60)])
def test_a_few_pictures_are_all_held_out_in_turn(rows, folds, held_out, digits):
    x, y = digits
    plan = auto_plan({"x": x[:rows], "y": y[:rows], "test": "none"}, None, {"time": 1}, (), 0)
    plan.suit(dataset := load_dataset(plan.shared.data, seed=0))
    splits = training_set(dataset, plan.shared).splits
    assert (len(splits), sum(len(split.held_out) for split in splits)) == (folds, held_out)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["iris", "--time", "soon"], "such as 90s"),
        (["iris", "--metric", "rmse"], "the task is classification"),
        (["iris", "--pretrained"], "needs images"),
        (["iris", "--set", "model.type=cnn"], "auto has no cnn"),
        (["iris", "--set", "model.C=-1"], "model.C is -1"),
        (["iris", "--set", "validation=none"], "chooses by validation"),
        (["iris", "--set", "log_target=true"], "for regression"),
        (["iris", "--set", "augment.flip=true"], "needs images"),
        (["mine.yaml"], "is a config"),
        (["iris", "--resume", "latest"], "takes no DATA"),
        ([], "Give DATA"),
    ],
)
def test_mistakes_are_told_before_any_work(words, message, tmp_path):
    result = CliRunner().invoke(main, ["auto", *words, "--out", str(tmp_path)])
    assert result.exit_code == 2 and message in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*.yaml")), ids=lambda p: p.parent.name + p.stem
)
def test_the_portfolio_is_ordinary_configs_with_ordinary_spaces(path):
    assert f"type: {load_config(path, ['data.path=iris']).model.type}" in path.read_text()
    plan = load_plan(path, ["data.path=iris", "sweep.strategy=random", "sweep.trials=2"])
    assert len(plan.trials) == 2


@pytest.mark.parametrize("family", ["kernel_ridge", "svm", "mlp", "logistic"])
def test_a_trial_is_made_smaller_until_it_fits_the_time(family):
    random = np.random.default_rng(0)
    data = {"x": random.normal(size=(30_000, 5)), "y": random.integers(2, size=30_000)}
    draft = load_draft({"data": data, "model": family})
    config = draft.check()[0]
    bench = Workbench(training_set(load_dataset(config.data, 0), config), 2**30)
    costs, template = Costs(bench, 1, 100), portfolio("large-tables", draft, "classification")[0]
    full = costs.seconds(template, {}).total
    least = costs.seconds(template, costs.smallest(template, {})).total
    smaller = costs.within(allowed := least + (full - least) / 3, template, {})
    assert least < costs.seconds(template, smaller).total <= allowed
    assert bench.memory_needed(template.config(smaller)) <= 2**30
    assert costs.within(least / 2, template, {}) is None


def test_sizes_that_the_user_gave_are_not_shrunk():
    model = {"type": "kernel_ridge", "centers": 300, "weight_rows": 200}
    draft = load_draft(
        {
            "data": {"x": np.random.default_rng(0).random((999, 4)), "y": np.arange(999) % 2},
            "model": model,
        }
    )
    config = draft.check()[0]
    bench = Workbench(training_set(load_dataset(config.data, 0), config), 2**30)
    template = portfolio("large-tables", draft, "classification")[0]
    assert Costs(bench, 1, 100).smallest(template, {}).keys() == {"max_rows"}


def selector(truth, metric="rmse", most=10):
    return Selector(Scored(truth, truth, groups=np.arange(len(truth))), metric, Rule(), most)


def test_selection_worked_by_hand():
    truth = np.zeros((4, 1))
    outputs = [truth + 1, truth - 3, truth + 9]  # three of the first cancel one of the second
    assert list(selector(truth).weights(outputs)) == [0.75, 0.25, 0]
    assert list(selector(truth, most=1).weights(outputs)) == [1, 0, 0]


@given(st.integers(0, 999), st.sampled_from(["log_loss", "accuracy", "roc_auc"]), st.integers(1, 4))
def test_a_blend_is_no_worse_than_its_best_candidate(seed, metric, most):
    random = np.random.default_rng(seed)
    truth, outputs = np.arange(30) % 3, list(random.dirichlet([1, 1, 1], (6, 30)))
    choosing = selector(truth, metric, most)
    weights = choosing.weights(outputs)
    assert weights.sum() == pytest.approx(1) and np.count_nonzero(weights) <= most
    blend = np.tensordot(weights, outputs, 1)
    assert choosing.loss(blend) <= min(map(choosing.loss, outputs)) + 1e-6


def test_the_luck_of_choosing_among_many_is_not_in_the_validation_score():
    random = np.random.default_rng(0)
    truth, outputs = np.arange(100) % 2, list(random.dirichlet([9, 9], (200, 100)))
    choosing = selector(truth, "accuracy")
    assert choosing.score(np.tensordot(choosing.weights(outputs), outputs, 1)) > 0.7
    assert np.mean(choosing.validated(outputs, [None] * len(outputs)).y == truth) < 0.58
