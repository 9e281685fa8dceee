"""Trials in other processes: on this machine, and on a Dask cluster that the test starts."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import nnlab
from nnlab.tuning import local
from nnlab.tuning.sweeping import sweep

MLP = {"type": "mlp", "hidden": 8, "epochs": 9, "dropout": 0.2}
RATES = {"model.optimizer.learning_rate": {"log": [1e-3, 0.1], "steps": 9}}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def workers_of(pid=None):
    """loky's own helpers, which free its semaphores, last as long as the process."""
    found = []
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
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


@pytest.fixture
def cluster(tmp_path):
    """The address of a scheduler, and its two workers' processes."""
    pytest.importorskip("distributed")
    home, processes = tmp_path / "cluster", []
    home.mkdir()

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", "scheduler.json"]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        processes.append(subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL))

    def address():
        path = home / "scheduler.json"
        text = path.read_text() if path.exists() else ""
        return text.endswith("}") and json.loads(text)["address"]

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", ".")
        yield wait_for(address), *processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_result(lab, cluster):
    from distributed import Client

    address, scheduler, victim, _ = cluster
    config = lab.config([RATES, {"model.type": "svm", "model.C": [1, 9]}], MLP, strategy="halving")
    alone = lab.sweep(config, workers=1)
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)

    def killing(process):
        def progress(stage, done, total, detail=""):
            lab.data.unlink(missing_ok=True)  # workers have no need of the disk
            if stage == "Trials" and done >= 4:
                process.kill()

        return progress

    folder = sweep(config, out=lab.out, scheduler=address, progress=killing(victim))
    assert victim.poll() is not None
    assert lab.verdict(folder) == lab.verdict(alone.path)

    lab.save()
    with pytest.raises(nnlab.RunError, match=r"cluster at .* failed.*--resume"):
        sweep(config, out=lab.out, scheduler=address, progress=killing(scheduler))


def test_a_wrong_scheduler_address_leaves_nothing_behind(lab, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("nnlab.tuning.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        own = f"127.0.0.1:{deaf.getsockname()[1]}"
        for address in (own, f"tpc://{own}", "127.0.0.1"):
            with pytest.raises(nnlab.InputError, match="No Dask scheduler answers"):
                lab.sweep(lab.config(RATES, MLP), scheduler=address)
    assert not list(lab.out.iterdir())
