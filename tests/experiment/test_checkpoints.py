"""Long training is never lost."""

import csv
import json
import time
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import nnlab
from nnlab.cli.main import main
from nnlab.config.loading import load_config
from nnlab.experiment import checkpoints, training
from nnlab.tuning import sweeping
from tests.stopping import KILLED, started, stop

MLP = {"type": "mlp", "hidden": 8, "epochs": 6, "dropout": 0.2, "batch_size": 16}
CNN = {"type": "cnn", "channels": [4], "epochs": 6, "batch_size": 16}
RESIDUAL = {"convolutions": 3, "residual": True, "optimizer": "muon"}
STRONG = {"trivial": 1, "cutmix": 0.5, "plain_end": 0.5}


@pytest.fixture(autouse=True)
def images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("SECONDS_BETWEEN_COPIES", "THRIFT"):
        monkeypatch.setattr(checkpoints, name, 0)
    random, y = np.random.default_rng(0), np.arange(90) % 3
    np.savez("images.npz", x=random.integers(200, size=(90, 6, 6)) + 9 * y[:, None, None], y=y)


def recording(epochs, stop_at=None):
    def progress(stage, done, total, detail=""):
        if detail.startswith("loss") and "of epoch" not in detail:  # a slow one reports midway
            epochs.append((stage, done))
        if (stage, done) == stop_at:
            raise KeyboardInterrupt

    return progress


def stopped(config, at):
    with pytest.raises(KeyboardInterrupt, match="nnlab train --resume"):
        training.train(load_config(config), Path("results"), recording([], at))
    [folder] = Path("results").iterdir()
    return folder


def assert_same(folder, whole):
    assert {path.name for path in folder.iterdir()} == {path.name for path in whole.iterdir()}
    assert (folder / "history.csv").read_text() == (whole / "history.csv").read_text()
    for file in ("model.npz", "outputs.npz"):
        with np.load(folder / file) as a, np.load(whole / file) as b:
            assert all(np.array_equal(a[name], b[name]) for name in b)


@pytest.mark.parametrize(
    ("keys", "at"),
    [
        ({"model": MLP}, ("training", 4)),
        ({"model": MLP | {"patience": 5}, "validation": {"folds": 3}}, ("fold 2 of 3", 3)),
        ({"model": CNN, "augment": {"shift": 1}, "refit": True}, ("refit", 2)),
        (
            {"model": CNN | RESIDUAL, "augment": STRONG},
            ("training", 3),
        ),
        ({"model": MLP | {"embedding": 3, "optimizer": "adamw"}}, ("training", 2)),
        ({"model": {"type": "linear", "optimizer": "adam", "epochs": 6}}, ("training", 6)),
    ],
)
def test_a_resumed_run_repeats_no_epoch_and_ends_bit_for_bit_as_an_unbroken_one(keys, at):
    config, all_epochs, later = {"data": "images.npz", **keys}, [], []
    whole = training.train(load_config(config), Path("whole"), recording(all_epochs))
    assert_same(training.resume(stopped(config, at), recording(later)), whole)
    assert later == all_epochs[all_epochs.index(at) + 1 :]


def test_resuming_reads_the_checkpoint_once(monkeypatch):
    folder = stopped({"data": "images.npz", "model": MLP}, ("training", 2))
    read, paths = checkpoints.read_model, []
    monkeypatch.setattr(checkpoints, "read_model", lambda *a: paths.append(a[0]) or read(*a))
    training.resume(folder)
    assert paths == [folder / "checkpoint.npz"]


def test_a_sweeps_refit_goes_on_too():
    config = {"data": "images.npz", "model": MLP, "sweep": {"space": {"model.hidden": [4, 8]}}}
    whole, later = nnlab.sweep(config, out="whole", workers=1).path, []
    with pytest.raises(KeyboardInterrupt, match="nnlab sweep --resume"):
        sweeping.sweep(config, out=Path("results"), progress=recording([], ("refit", 4)))
    [folder] = Path("results").iterdir()
    with pytest.raises(nnlab.InputError, match="is a sweep"):
        training.resume(folder)
    assert_same(sweeping.resume(folder, progress=recording(later)), whole)
    assert later == [("refit", 5), ("refit", 6)]


@pytest.mark.parametrize("how", ["Ctrl-C", "kill"])
def test_the_command_survives_a_signal_in_mid_epoch(how):
    config = {"data": "images.npz", "validation": "none", "model": MLP | {"epochs": 1500}}
    Path("config.yaml").write_text(json.dumps(config))
    eager = "import nnlab.experiment.checkpoints as c; "
    eager += "c.SECONDS_BETWEEN_COPIES = c.SECONDS_BETWEEN_WRITES = 0.02"
    with started("train", "config.yaml", first=eager) as process:
        while process.poll() is None and not list(Path().glob("results/*/checkpoint.npz")):
            time.sleep(0.005)
        time.sleep(0.05)
        stop(process, how)
        messages = process.stderr.read().decode()
    assert process.returncode == (KILLED if how == "kill" else 130) and "Traceback" not in messages
    checkpoints.THRIFT = 50
    result = CliRunner().invoke(main, ["train", "--resume", "latest", "--json"])
    assert_same(Path(json.loads(result.stdout)["run"]), nnlab.train(config, out="whole").path)


def test_resuming_is_refused_when_it_would_mislead():
    folder = stopped({"data": "images.npz", "model": MLP}, ("training", 2))
    with np.load("images.npz") as old:
        changed = {"x": old["x"] + 1, "y": old["y"]}
    np.savez("images.npz", **changed)
    with pytest.raises(nnlab.InputError, match=r"images\.npz has changed"):
        training.resume(folder)
    (folder / "checkpoint.npz").write_bytes(b"PK")
    with pytest.raises(nnlab.InputError, match="no sound checkpoint"):
        training.resume(folder)


def test_a_diverged_run_keeps_its_curve():
    optimizer = {"type": "sgd", "learning_rate": 3}
    with pytest.raises(nnlab.RunError, match=r"Diverged at epoch \d+.*history\.csv"):
        nnlab.train({"data": "cars", "model": {"type": "linear", "optimizer": optimizer}})
    [file] = Path("results").glob("*/*")
    losses = [float(row["train_loss"]) for row in csv.DictReader(file.read_text().splitlines())]
    assert len(losses) > 3 and losses == sorted(losses) and losses[-1] > 1000
