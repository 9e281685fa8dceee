import csv
import itertools
import json
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import nnlab
from nnlab.cli.main import main
from nnlab.compute.threads import parallel, using_threads
from nnlab.config.loading import load_config
from nnlab.data.loading import load_dataset
from nnlab.experiment import workbench
from nnlab.experiment.workbench import Workbench, training_set
from nnlab.tuning.journal import sole_use
from nnlab.tuning.sweeping import resume, sweep

SVMS = {"model.C": [0.1, 1, 10], "model.gamma": [0.01, 0.1, 1]}
MLP = {"type": "mlp", "hidden": 8, "epochs": 9, "batch_size": 32}
RATES = {"model.optimizer.learning_rate": {"log": [1e-4, 0.1], "steps": 9}}
ANY_SVM = {"model.C": {"log": [0.01, 100]}, "model.gamma": {"log": [1e-3, 10]}}


def trials(run):
    return run.report["sweep"]["trials"]


@pytest.fixture
def validated(monkeypatch):
    """The arguments of each call that fits a group of trials."""
    calls, validate = [], Workbench.validate

    def spy(bench, configs, **options):
        calls.append({"configs": configs, **options})
        return validate(bench, configs, **options)

    monkeypatch.setattr(Workbench, "validate", spy)
    return calls


@pytest.mark.parametrize(
    ("metric", "scorer"),
    [("auto", accuracy_score), ("macro_f1", partial(f1_score, average="macro"))],
)
def test_a_grid_scores_what_scikit_learn_scores(lab, validated, metric, scorer):
    config = lab.config(SVMS, metric=metric)
    run = lab.sweep(config)
    single, x, y = load_config(config), lab.arrays["x_train"], lab.arrays["y_train"]
    splits = training_set(load_dataset(single.data, 0), single).splits
    peers = [
        make_pipeline(StandardScaler(), SVC(C=cost, gamma=gamma))
        for cost, gamma in itertools.product(*SVMS.values())
    ]
    ours = [trial["validation"] for trial in sorted(trials(run), key=lambda trial: trial["trial"])]
    theirs = [scorer(y, cross_val_predict(peer, x, y, cv=splits)) for peer in peers]
    assert ours == pytest.approx(theirs, abs=0.005)
    assert trials(run)[0]["validation"] == max(ours) > 0.6
    assert [len(call["configs"]) for call in validated] == [3, 3, 3]


@pytest.mark.parametrize(
    ("model", "space"),
    [("svm", SVMS), (MLP | {"patience": 2}, {"model.optimizer.lr": [0.01, 0.1]})],
)
def test_the_winners_config_trains_it_again(lab, model, space):
    run = lab.sweep(lab.config(space, model, {"holdout": 0.25}))
    again = nnlab.train(run.path / "config.yaml", out=lab.out)
    assert "sweep:" not in (run.path / "config.yaml").read_text()
    assert run.report["train"]["n"] == 240
    for part in ("train", "validation", "test"):
        assert again.report[part] == run.report[part]
    assert np.array_equal(again.predict(lab.arrays["x_test"]), run.predict(lab.arrays["x_test"]))


def test_test_labels_change_no_trial(lab):
    config = lab.config(SVMS | {"model.type": ["svm", "linear"]})
    best, validation, test, scores = lab.verdict(lab.sweep(config).path)
    lab.save(y_test=np.roll(lab.arrays["y_test"], 1))
    shuffled = lab.verdict(lab.sweep(config).path)
    assert (shuffled[0], shuffled[1], shuffled[3]) == (best, validation, scores)
    assert shuffled[2]["accuracy"] < 0.4 < test["accuracy"]


def test_ties_go_to_the_simpler_model(lab):
    apart = 20 * np.eye(6)[lab.arrays["y_train"]] + lab.arrays["x_train"]
    lab.save(x_train=apart)
    run = lab.sweep(lab.config({"model.kernel": ["rbf", "linear"], "model.C": [100, 1, 10]}))
    assert {trial["validation"] for trial in trials(run)} == {1}
    assert run.report["best"] == {"model.kernel": "linear", "model.C": 1}
    assert run.report["sweep"]["hints"] == []  # a tie says nothing of what lies beyond


def test_a_winner_at_the_edge_gets_a_hint(lab):
    run = lab.sweep(lab.config({"model.gamma": [0.3, 3, 30]}))
    assert run.report["sweep"]["hints"] == [
        "The best model.gamma, 0.3, is the smallest tried. Try smaller values."
    ]


def test_regression_prefers_the_least_error_and_no_hint_passes_a_limit(lab):
    x = lab.arrays["x_train"]
    config = lab.config({"model.ridge": [1000, 0, 10]}, "linear")
    config["data"] = {"x": x, "y": x @ np.arange(6.0)}
    run = lab.sweep(config)
    assert [trial["values"]["model.ridge"] for trial in trials(run)] == [0, 10, 1000]
    assert (run.report["sweep"]["metric"], run.report["sweep"]["hints"]) == ("rmse", [])
    config["sweep"]["metric"] = "accuracy"
    with pytest.raises(nnlab.InputError, match="rmse, mae, r2"):
        lab.sweep(config)
    assert list(lab.out.iterdir()) == [run.path]


def test_a_trial_that_diverges_is_recorded_and_never_ranked(lab):
    model = MLP | {"optimizer": "sgd"}
    run = lab.sweep(lab.config({"model.optimizer.learning_rate": [1e30, 0.1]}, model))
    with (run.path / "trials.csv").open() as file:
        good, bad = csv.DictReader(file)
    assert (good["status"], good["model.optimizer.learning_rate"]) == ("done", "0.1")
    assert (bad["status"], bad["validation"]) == ("failed", "")
    assert "diverged" in bad["error"].lower()

    hopeless = lab.file(lab.config({"model.optimizer.learning_rate": [1e30, 1e31]}, model))
    result = CliRunner().invoke(main, ["sweep", hopeless, "--out", lab.out])
    assert result.exit_code == 1 and "Every trial failed" in result.stderr


def test_halving_continues_the_best_and_scores_them_as_a_grid_does(lab, validated):
    halved = trials(lab.sweep(lab.config(RATES, MLP, strategy="halving"), workers=1))
    stages = [(call["until_epoch"], bool(call["checkpoint"])) for call in validated]
    assert stages == [(2, False)] * 9 + [(None, True)] * 3
    assert [(t["status"], t["epochs"]) for t in halved] == [("done", 9)] * 3 + [("stopped", 2)] * 6
    grid = {t["trial"]: t["validation"] for t in trials(lab.sweep(lab.config(RATES, MLP)))}
    assert all(trial["validation"] == grid[trial["trial"]] for trial in halved[:3])
    assert min(trial["trial"] for trial in halved[:3]) > 3  # the tiny rates were stopped


@pytest.mark.parametrize("strategy", ["grid", "random", "tpe", "halving"])
def test_a_spent_budget_still_gives_a_finished_winner(lab, strategy):
    run = lab.sweep(lab.config(RATES, MLP, strategy=strategy, time=1e-6), workers=1)
    assert [(trial["status"], trial["epochs"]) for trial in trials(run)] == [("done", 9)]


def test_a_budget_alone_draws_until_the_space_is_used_up(lab):
    space = {"model.ridge": list(range(40))}
    assert len(trials(lab.sweep(lab.config(space, "linear", strategy="random", time="1h")))) == 40
    assert len(trials(lab.sweep(lab.config(SVMS, strategy="tpe", time="1h")))) == 9


def test_tpe_learns_where_to_look(lab):
    run = lab.sweep(lab.config(ANY_SVM, strategy="tpe", trials=30))
    scores = [
        trial["validation"] for trial in sorted(trials(run), key=lambda trial: trial["trial"])
    ]
    assert len(scores) == 30
    assert np.mean(scores[-12:]) > np.mean(scores[:8])


def interrupted(lab, config, after):
    def progress(stage, done, total, detail=""):
        if done >= after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt, match="nnlab sweep --resume"):
        sweep(config, out=lab.out / "broken", workers=1, progress=progress)
    [folder] = (lab.out / "broken").iterdir()
    return folder


@pytest.mark.parametrize(
    ("space", "model", "options"),
    [
        (SVMS, "svm", {}),
        (ANY_SVM, "svm", {"strategy": "random", "trials": 12}),
        (ANY_SVM, "svm", {"strategy": "tpe", "trials": 14}),
        (RATES, MLP, {"strategy": "halving"}),
    ],
    ids=["grid", "random", "tpe", "halving"],
)
def test_resuming_after_a_torn_write_gives_the_unbroken_result(lab, space, model, options):
    config = lab.config(space, model, **options)
    whole = lab.sweep(config).path
    folder = interrupted(lab, config, after=10 if options else 6)
    *kept, torn = lab.journal(folder)
    (folder / "journal.jsonl").write_text("\n".join([*kept, torn[:40]]))
    moved = shutil.move(folder, lab.out / "moved")
    assert lab.verdict(resume(moved, workers=2)) == lab.verdict(whole)
    assert lab.journal(moved)[: len(kept)] == kept
    assert len(lab.journal(moved)) == len(lab.journal(whole))


def test_tpe_keeps_its_trials_under_an_optuna_that_would_propose_others(lab, monkeypatch):
    tpe = pytest.importorskip("nnlab.tuning.tpe")
    folder = interrupted(lab, lab.config(ANY_SVM, strategy="tpe", trials=14), after=10)
    kept, study = lab.journal(folder), tpe._quiet_study
    monkeypatch.setattr(tpe, "_quiet_study", lambda seed: study(seed + 1))
    found = {json.dumps(trial["values"]) for trial in lab.verdict(resume(folder))[-1]}
    assert found >= {trial["trial"] for job in kept for trial in json.loads(job)["trials"]}
    assert len(found) == len(lab.journal(folder)) == 14


def test_the_winner_needs_no_second_validation_unless_its_answers_are_lost(lab, monkeypatch):
    config = lab.config({"model.gamma": [0.1, 10, 100]})
    whole = lab.sweep(config).path
    assert not (whole / "leader.npz").exists()
    folder = interrupted(lab, config, after=3)
    damaged = shutil.copytree(folder, lab.out / "damaged")
    (damaged / "leader.npz").write_bytes(b"PK")
    assert lab.verdict(resume(damaged)) == lab.verdict(whole)
    monkeypatch.delattr(Workbench, "assess")
    assert lab.verdict(resume(folder)) == lab.verdict(whole)


def test_a_sweep_begun_in_format_1_runs_its_trials_again(lab):
    config = lab.config(SVMS)
    folder = interrupted(lab, config, after=3)
    begun = json.loads((folder / "sweep.json").read_text()) | {"data": "by other rules"}
    del begun["format"]
    (folder / "sweep.json").write_text(json.dumps(begun))
    assert lab.verdict(resume(folder)) == lab.verdict(lab.sweep(config).path)


def test_an_unconverged_trial_says_so(lab, monkeypatch):
    validate = Workbench.validate

    def unconverged(bench, configs, **options):
        return [replace(each, converged=False) for each in validate(bench, configs, **options)]

    monkeypatch.setattr(Workbench, "validate", unconverged)
    run = lab.sweep(lab.config({"model.C": [1, 10]}))
    assert {trial["status"] for trial in trials(run)} == {"unconverged"}
    assert "unconverged" in (run.path / "report.md").read_text("utf-8")


def test_resuming_is_refused_when_it_would_mislead(lab):
    folder = interrupted(lab, lab.config(SVMS), after=3)
    with pytest.raises(nnlab.InputError, match="another process"), sole_use(folder):
        resume(folder)
    lab.save(x_train=lab.arrays["x_train"] + 1)
    with pytest.raises(nnlab.InputError, match=r"points\.npz has changed"):
        resume(folder)
    (folder / "sweep.json").write_text("{")
    with pytest.raises(nnlab.InputError, match="damaged"):
        resume(folder)


def test_the_command(lab):
    def command(*arguments):
        return CliRunner().invoke(main, ["sweep", *arguments, "--out", lab.out])

    config = lab.file(lab.config(SVMS))
    assert command(config, "--dry-run").stdout.endswith("9 trials.\n")
    assert not lab.out.exists()
    report = json.loads(command(config, "--json", "--set", "model.kernel=linear").stdout)
    assert len(report["sweep"]["trials"]) == 3
    assert json.loads(command("--resume", "latest", "--json").stdout) == report
    assert [command(*wrong).exit_code for wrong in ([], [config, "--resume", "latest"])] == [2, 2]


def test_folds_of_one_dual_run_side_by_side_and_score_as_one_by_one(lab, monkeypatch):
    random = np.random.default_rng(0)
    x = random.normal(size=(700, 4))
    y = (x[:, 0] * x[:, 1] + 0.3 * random.normal(size=700) > 0).astype(int)
    lab.save(x_train=x[:600], y_train=y[:600], x_test=x[600:], y_test=y[600:])
    config, together = lab.config({"model.C": [1, 10], "model.gamma": [0.1, 1]}), []

    def spy(fit, folds):
        together.append(len(folds))
        with using_threads(3):
            return parallel(fit, folds)

    monkeypatch.setattr(workbench, "side_by_side", spy)
    run = lab.sweep(config)
    assert together == [3, 3]
    monkeypatch.setattr(Workbench, "_ready_side_by_side", lambda *_: False)
    assert lab.verdict(run.path) == lab.verdict(lab.sweep(config).path)


def test_a_sweep_of_arrays_that_is_stopped_is_not_told_to_resume(lab, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("nnlab.tuning.search.Search.finished", interrupt)
    with pytest.raises(KeyboardInterrupt, match="The finished trials are in"):
        lab.sweep(lab.config({"model.C": [1, 9]}) | {"data": lab.arrays})
