"""Runs jobs on a Dask cluster. The training rows travel with them, so no disk is shared."""

import itertools
import logging
import pickle
import threading
import uuid
import warnings
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, Self

from nnlab.compute.memory import memory_budget
from nnlab.compute.threads import core_count
from nnlab.core.errors import InputError, RunError
from nnlab.core.version import VERSION
from nnlab.experiment.workbench import Outcome, TrainingSet, Workbench
from nnlab.tuning.jobs import Job, Listener, Share, run_job

try:
    import distributed
except ImportError:
    raise InputError("--scheduler needs Dask. Run: pip install distributed") from None

log = logging.getLogger("nnlab")
CONNECT_SECONDS = 10


class ClusterExecutor:
    def __init__(self, address: str, training: TrainingSet) -> None:
        self.address = address
        try:
            distributed.comm.get_address_host_port(address)  # a Client hangs on a malformed one
            self.client: Any = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address} ({error}). Start one with "
                "`dask scheduler`, and give the address that it prints."
            ) from None
        self.token = uuid.uuid4().hex
        # As a task, the rows are kept by the scheduler. Scattered, they would die with a worker.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a large graph
            self.rows = self.client.submit(bytes, pickle.dumps(training), key=f"rows-{self.token}")

    def __enter__(self) -> Self:
        if not self.client.nthreads():
            log.warning("Waiting for workers. Start some with `dask worker %s`.", self.address)
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(Exception):  # the cluster may be gone, and its memory with it
            if self.client.status == "running":
                self.client.run(_forget, self.token, on_error="ignore")
        # Closing the client of a lost scheduler logs a traceback, which adds nothing.
        dask_log = logging.getLogger("distributed.client")
        disabled, dask_log.disabled = dask_log.disabled, True
        self.client.close()
        dask_log.disabled = disabled

    def __call__(self, jobs: Sequence[Job], listener: Listener) -> None:
        waiting, news = iter(jobs), threading.Event()
        running: dict[Any, Job] = {}
        try:
            while True:
                # Submitting no more than can start lets a time budget end the sweep promptly.
                room = 0 if listener.out_of_time() else self._threads() - len(running)
                for job in itertools.islice(waiting, max(room, 0)):
                    call = _run, VERSION, self.token, self.rows, pickle.dumps(job)
                    running[future := self.client.submit(*call, pure=False)] = job
                    future.add_done_callback(lambda _: news.set())
                if not running:
                    return
                news.wait(timeout=0.5)
                news.clear()
                listener.still_working()
                for future in [future for future in running if future.done()]:
                    job = running.pop(future)
                    listener.finished(job, self._outcomes(future, job))
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise self._lost(error) from None

    def _threads(self) -> int:
        try:
            return max(1, sum(self.client.nthreads().values()))
        except Exception as error:  # Dask has no one kind for a scheduler that is gone
            raise self._lost(error) from None

    def _outcomes(self, future: Any, job: Job) -> list[Outcome]:
        try:
            return list(future.result())
        except distributed.KilledWorker:
            error = "Each worker that tried it died, perhaps for lack of memory."
            return [Outcome(error=error)] * len(job.trials)
        except Exception as failure:
            raise self._lost(failure) from None

    def _lost(self, error: BaseException) -> ConnectionError:
        return ConnectionError(
            f"The cluster at {self.address} failed: {error or type(error).__name__}. Check that "
            f"the scheduler is up, and that every worker has nnlab {VERSION} installed."
        )


# What follows runs on the workers. A workbench serves one job at a time, on all their threads.
_benches: dict[str, Workbench] = {}
_turn = threading.Lock()


def _run(version: str, token: str, rows: bytes, pickled: bytes) -> list[Outcome]:
    if version != VERSION:
        raise RunError(f"a worker has nnlab {VERSION}")
    worker, job = distributed.get_worker(), pickle.loads(pickled)
    with _turn:
        if token not in _benches:
            _benches.clear()
            memory = memory_budget(job.configs[0].memory)
            if limit := worker.memory_manager.memory_limit:
                memory = min(memory, limit * 3 // 4)  # Dask pauses a worker at 80%
            _benches[token] = Workbench(pickle.loads(rows), memory)
        bench = _benches[token]
        return run_job(bench, job, Share(min(worker.state.nthreads, core_count()), bench.memory))


def _forget(token: str) -> None:
    _benches.pop(token, None)
