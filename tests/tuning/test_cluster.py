"""Trials on a Dask cluster that the test starts."""

import json
import socket
import subprocess
import sys
import threading
import time

import pytest

import nnlab
from nnlab.tuning.jobs import run_job
from nnlab.tuning.sweeping import sweep
from tests.tuning.conftest import MLP, RATES, wait_for

distributed = pytest.importorskip("distributed")


def test_a_failure_without_a_message_is_named_by_its_kind():
    from nnlab.tuning.cluster import ClusterExecutor

    executor = object.__new__(ClusterExecutor)  # which connects to nothing
    executor.address = "the-cluster"
    assert "failed: TimeoutError. Check" in str(executor._lost(TimeoutError()))


@pytest.fixture
def cluster(tmp_path):
    """The address of a scheduler, and its two workers' processes."""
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
    address, scheduler, victim, _ = cluster
    config = lab.config([RATES, {"model.type": "svm", "model.C": [1, 9]}], MLP, strategy="halving")
    alone = lab.sweep(config, workers=1)
    with distributed.Client(address, set_as_default=False) as client:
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
    monkeypatch.setattr("nnlab.tuning.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        own = f"127.0.0.1:{deaf.getsockname()[1]}"
        for address in (own, f"tpc://{own}", "127.0.0.1"):
            with pytest.raises(nnlab.InputError, match="No Dask scheduler answers"):
                lab.sweep(lab.config(RATES, MLP), scheduler=address)
    assert not list(lab.out.iterdir())


def test_tls_without_certificates_is_one_message(lab):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(nnlab.InputError, match="needs certificates"):
            lab.sweep(lab.config(RATES, MLP), scheduler=f"tls://127.0.0.1:{deaf.getsockname()[1]}")


@pytest.fixture
def inside():
    """A cluster whose one worker has four threads in this process, where a test can meddle."""
    places = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    places |= {"scheduler_kwargs": {"dashboard": False}, "memory_limit": 0}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=4, processes=False, **places
    ) as own:
        yield own


def before_each_job(monkeypatch, action):
    from nnlab.tuning import cluster

    def run(bench, job, share):
        action(job)
        return run_job(bench, job, share)

    monkeypatch.setattr(cluster, "run_job", run)


def test_no_trial_starts_after_the_time_is_up(lab, inside, monkeypatch):
    before_each_job(monkeypatch, lambda job: time.sleep(0.1))
    run = lab.sweep(lab.config(RATES, MLP, time=1e-6), scheduler=inside.scheduler_address)
    assert len(run.report["sweep"]["trials"]) == 1


def test_auto_blends_on_a_cluster_as_it_does_here(lab, inside, monkeypatch):
    monkeypatch.setattr("nnlab.tuning.auto.strategy.PATIENCE", 0)
    settings = {"model.type": "svm", "validation.folds": 2}
    here, there = (
        nnlab.auto(lab.data, "1h", out=lab.out, settings=settings, scheduler=scheduler).report
        for scheduler in (None, inside.scheduler_address)
    )
    assert there["config"]["model"] == here["config"]["model"]
    assert there["test"]["log_loss"] == pytest.approx(here["test"]["log_loss"])


def test_a_trial_that_kills_its_workers_fails_alone(lab, inside, monkeypatch):
    def crash(job):
        if job.trials[0].number == 2:
            victim, scheduler = distributed.get_worker().address, inside.scheduler
            inside.sync(scheduler.remove_worker, victim, stimulus_id="crash")

    before_each_job(monkeypatch, crash)
    inside.scale(4)
    inside.wait_for_workers(4)
    run = lab.sweep(lab.config(RATES, MLP), scheduler=inside.scheduler_address)
    failed = [trial["trial"] for trial in run.report["sweep"]["trials"] if trial["error"]]
    assert failed == [2] and len(run.report["sweep"]["trials"]) == 9


def test_a_paused_workers_trial_moves_and_the_wait_is_explained(lab, inside, monkeypatch, caplog):
    from nnlab.tuning.cluster import ClusterExecutor

    [first], submit = inside.workers.values(), ClusterExecutor._submit

    async def pause():
        first.status = distributed.Status.paused

    def pause_and_submit(executor, worker, job):
        if worker == first.address:
            executor.rows.result()
            inside.sync(pause)
        submit(executor, worker, job)

    def rescue():
        wait_for(lambda: "--memory-limit" in caplog.text)
        inside.scale(2)

    monkeypatch.setattr(ClusterExecutor, "_submit", pause_and_submit)
    threading.Thread(target=rescue, daemon=True).start()
    run = lab.sweep(lab.config(RATES, MLP), scheduler=inside.scheduler_address)
    assert [trial["status"] for trial in run.report["sweep"]["trials"]] == ["done"] * 9
