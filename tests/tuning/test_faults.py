"""Killed processes, a full disk and a read-only folder lose no trial, and fake no run."""

import errno
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner

import nnlab
from nnlab.cli.main import main
from nnlab.tuning.sweeping import resume, sweep
from tests.stopping import KILLED, started, stop

NNLAB = [sys.executable, "-m", "nnlab"]
SVMS = {"model.C": [1, 10], "model.gamma": {"log": [0.01, 1], "steps": 40}}


def signalled(lab, arguments, ready, delay, how="kill"):
    """Run a command until `delay` seconds after it is `ready`. Returns its status and messages."""
    with started(*arguments, "--out", lab.out) as process:
        while process.poll() is None and not ready():
            time.sleep(0.0005)
        time.sleep(delay)
        stop(process, how)
        messages = process.stderr.read().decode()
    return process.returncode, messages


def assert_whole_or_unfinished(lab, like):
    for report in lab.out.glob("*/report.json"):
        run, x = nnlab.load(report.parent), lab.arrays["x_test"]
        assert run.report["test"] == like.report["test"]
        assert all((run.path / path.name).exists() for path in like.path.iterdir())
        assert list(run.predict(x)) == list(like.predict(x))


def test_a_sweep_killed_again_and_again(lab, tmp_path):
    config, rng = lab.config(SVMS), random.Random(0)
    whole = nnlab.sweep(config, out=tmp_path / "whole")

    def jobs():
        return [line for folder in lab.out.glob("*") for line in lab.journal(folder)]

    arguments, kept = ["sweep", lab.file(config)], []
    # The last kill falls on the refit, or on the writing of the run.
    goals = [rng.randint(1, 10), rng.randint(15, 25), 40]
    for how, goal in zip(["kill", "Ctrl-C", "kill"], goals, strict=True):
        ready = lambda goal=goal: len(jobs()) >= goal  # noqa: E731
        status, messages = signalled(lab, arguments, ready, rng.uniform(0, 0.005), how)
        assert "Traceback" not in messages
        assert status in (0, KILLED) or (status == 130 and "--resume" in messages)
        assert jobs()[: len(kept)] == kept
        assert_whole_or_unfinished(lab, whole)
        arguments, kept = ["sweep", "--resume", "latest"], jobs()
    [folder] = lab.out.iterdir()
    assert lab.verdict(resume(folder)) == lab.verdict(whole.path)
    assert jobs()[: len(kept)] == kept and len(jobs()) == 40


def test_training_killed_while_it_writes(lab, tmp_path):
    config, rng = lab.file(lab.config(SVMS)), random.Random(0)
    whole = nnlab.train(config, out=tmp_path / "whole")
    for files in rng.sample(range(5), 3):
        before = len(list(lab.out.glob("*/*")))
        ready = lambda goal=before + files: len(list(lab.out.glob("*/*"))) > goal  # noqa: E731
        signalled(lab, ["train", config], ready, rng.uniform(0, 0.0005))
    assert len(list(lab.out.iterdir())) == 3
    assert_whole_or_unfinished(lab, whole)


@contextmanager
def disk_full_at(size):
    """No file can grow past `size`: a write is cut short and then fails, as on a full disk."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("command", ["train", "sweep"])
def test_a_full_disk(lab, tmp_path, command):
    config = lab.file(lab.config(SVMS | {"model.gamma": [0.01, 0.1, 1]}))
    whole = getattr(nnlab, command)(config, out=tmp_path / "whole")
    sizes = {path.stat().st_size for path in whole.path.iterdir()}
    for size in sorted(sizes):
        with disk_full_at(int(size * 0.9)):
            result = CliRunner().invoke(main, [command, config, "--out", lab.out])
        assert result.exit_code == 1 and result.stderr.count("Error:") == 1
        assert not list(lab.out.glob("*/report.json"))
    begun = [path.parent for path in lab.out.glob("*/sweep.json")]
    assert len(begun) >= 3 or command == "train"
    for folder in begun:
        kept = lab.journal(folder)
        assert lab.verdict(resume(folder)) == lab.verdict(whole.path)
        assert lab.journal(folder)[: len(kept)] == kept


def test_a_table_that_is_open_in_a_spreadsheet_stops_nothing(lab, monkeypatch, caplog):
    replace, opened = Path.replace, []

    def as_on_windows(draft, path):
        if path in opened:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(draft, path)

    def open_the_table(*_):
        for path in set(lab.out.glob("*/trials.csv")) - set(opened):
            opened.append(path)
            files.enter_context(path.open())

    if sys.platform != "win32":
        monkeypatch.setattr(Path, "replace", as_on_windows)
    with ExitStack() as files:
        folder = sweep(lab.config(SVMS), out=lab.out, progress=open_the_table)
    assert len((folder / "trials-final.csv").read_text().splitlines()) == 1 + 80
    assert "trials-final.csv" in caplog.text and (folder / "report.json").exists()


@pytest.mark.parametrize("cause", ["ENOLCK", "ENOSYS", "EOPNOTSUPP"])
def test_a_disk_without_locks_stops_nothing(lab, monkeypatch, cause):
    def refuse(*_):
        raise OSError(getattr(errno, cause), "No locks here")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    assert len(lab.sweep(lab.config({"model.C": [1, 10]})).report["sweep"]["trials"]) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="a folder's mode means nothing there")
@pytest.mark.parametrize("command", ["train", "sweep"])
def test_a_read_only_folder_is_found_before_training(lab, command):
    # Root may write anywhere, unless the command is started without that capability.
    humbly = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    lab.out.mkdir(mode=0o555)
    probe = [*humbly, "test", "!", "-w", lab.out]
    if not shutil.which(probe[0]) or subprocess.run(probe).returncode:
        pytest.skip("cannot make a folder read-only for this user")
    endless = lab.file(lab.config({"model.hidden": [500, 600]}, {"type": "mlp", "epochs": 10**7}))
    argv = [*humbly, *NNLAB, command, endless, "--out", lab.out]
    result = subprocess.run(argv, capture_output=True, text=True, timeout=60)
    assert result.returncode == 2
    assert f"Cannot write results in {lab.out}" in result.stderr
