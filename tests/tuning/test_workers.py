"""Trials in other processes on this machine."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from nnlab.tuning import local
from tests.tuning.conftest import MLP, RATES, wait_for


def workers_of(pid=None):
    """loky's own helpers, which free its semaphores, last as long as the process."""
    found = []
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error, OSError):  # Wine cannot read a process that is just starting
            found += [child] if "popen_loky" in " ".join(child.cmdline()) else []
    return found


@pytest.fixture
def sent(monkeypatch):
    """What workers are asked. The sweep's own trials wait until a worker has been given one."""
    asked, run_in, run_job = [], local.LocalExecutor._run_in, local.run_job

    def spy(executor, pool, job):
        asked.append((pool.submit(os.getpid).result(), executor.share))
        return run_in(executor, pool, job)

    def patient(*arguments):
        wait_for(lambda: asked or local.WORTHWHILE_VALUES)
        return run_job(*arguments)

    monkeypatch.setattr(local.LocalExecutor, "_run_in", spy)
    monkeypatch.setattr(local, "run_job", patient)
    return asked


def test_workers_share_the_cores_and_change_no_score(lab, sent, monkeypatch):
    config = lab.config(RATES, MLP, strategy="halving")
    alone = lab.sweep(config, workers=1)
    assert not sent
    monkeypatch.setattr(local, "WORTHWHILE_VALUES", 0)
    monkeypatch.setattr(local, "core_count", lambda: 2)
    monkeypatch.setattr(sys, "path", [*sys.path, Path("not a string")])
    assert lab.verdict(lab.sweep(config, workers=2).path) == lab.verdict(alone.path)
    [(pid, threads)] = {(pid, share.threads) for pid, share in sent}  # one, for all the rounds
    assert threads == 1 and not psutil.pid_exists(pid)


def test_a_dead_workers_trial_runs_again(lab, sent, monkeypatch, caplog):
    config = lab.config(RATES, MLP)
    alone = lab.sweep(config, workers=1)
    monkeypatch.setattr(local, "_run", lambda *_: os._exit(1))
    monkeypatch.setattr(local, "WORTHWHILE_VALUES", 0)
    assert lab.verdict(lab.sweep(config, workers=2).path) == lab.verdict(alone.path)
    assert "worker process died" in caplog.text


def test_a_sweep_goes_on_where_no_process_can_be_started(lab, monkeypatch):
    def refuse(count):
        raise OSError(38, "Function not implemented")

    monkeypatch.setattr(local, "WORTHWHILE_VALUES", 0)
    monkeypatch.setattr(local, "process_pool", refuse)
    assert len(lab.sweep(lab.config(RATES, MLP), workers=2).report["sweep"]["trials"]) == 9


@pytest.mark.parametrize("moment", ["starting", "at work"])
def test_an_interrupted_sweep_ends_its_workers(lab, sent, monkeypatch, caplog, moment):
    before, seen = set(workers_of()), set()

    def interrupt(*_):
        seen.update(wait_for(lambda: (sent or moment == "starting") and set(workers_of()) - before))
        raise KeyboardInterrupt

    monkeypatch.setattr(local, "WORTHWHILE_VALUES", 0)
    monkeypatch.setattr(local, "run_job", interrupt)
    with pytest.raises(KeyboardInterrupt, match="--resume"):
        lab.sweep(lab.config(RATES, MLP | {"epochs": 10**7}), workers=2)
    assert not any(worker.is_running() for worker in seen)
    assert "died" not in caplog.text


def test_no_worker_starts_without_the_memory_for_it(lab, monkeypatch):
    monkeypatch.setattr(local, "WORTHWHILE_VALUES", 0)
    monkeypatch.setattr(local, "process_pool", (started := []).append)
    run = lab.sweep(lab.config(RATES, MLP) | {"memory": "300MB"}, workers=4)
    assert len(run.report["sweep"]["trials"]) == 9 and not started


def test_workers_of_an_unguarded_script_die_with_it(lab, tmp_path):
    config = lab.config(RATES, MLP | {"epochs": 10**7})
    script = tmp_path / "script.py"
    script.write_text(f"import nnlab\nnnlab.sweep({config!r}, {str(lab.out)!r}, workers=2)")
    with subprocess.Popen([sys.executable, script]) as parent:
        try:
            [worker] = wait_for(lambda: workers_of(parent.pid))
            wait_for(lambda: worker.cpu_times().user > 1)  # at work
        finally:
            parent.kill()
    wait_for(lambda: not worker.is_running() or worker.status() == "zombie", seconds=20)
    assert len(list(lab.out.iterdir())) == 1  # the worker did not run the script
