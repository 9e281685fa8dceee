"""Runs jobs on a Dask cluster. The training rows travel with them, so no disk is shared.

Each worker is given one job at a time, by name. Left to Dask, a second job would wait on the same
worker, share the blame for a crash, and start after the time was up.
"""

import logging
import pickle
import threading
import uuid
import warnings
from collections import Counter, deque
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, Self

import psutil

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
MOST_DEATHS = 3  # of workers that had one job, before the job is blamed


class _Assignment(NamedTuple):
    worker: str
    job: Job
    future: Any


class ClusterExecutor:
    def __init__(self, address: str, training: TrainingSet) -> None:
        self.address, self.client = address, _connect(address)
        self.token = uuid.uuid4().hex
        # As a task, the rows are kept by the scheduler. Scattered, they would die with a worker.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a large graph
            self.rows = self.client.submit(bytes, pickle.dumps(training), key=f"rows-{self.token}")
        self.waiting: deque[Job] = deque()
        self.running: dict[str, _Assignment] = {}  # by worker
        self.results: SimpleQueue[tuple[_Assignment, list[Outcome] | BaseException]] = SimpleQueue()
        self.deaths: Counter[Job] = Counter()
        self.complaint = ""

    def __enter__(self) -> Self:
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
        self.listener, self.waiting = listener, deque(jobs)
        try:
            while self.running or (self.waiting and not listener.out_of_time()):
                self._assign(self._statuses())
                with suppress(Empty):
                    self._receive(*self.results.get(timeout=0.5))
                listener.still_working()
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise self._lost(error) from None

    def _statuses(self) -> dict[str, str]:
        try:  # `scheduler_info` would repeat its last answer once the scheduler is gone
            workers = self.client.sync(self.client.scheduler.identity, n_workers=-1)["workers"]
        except Exception as error:  # Dask has no one kind for that
            raise self._lost(error) from None
        return {address: worker["status"] for address, worker in workers.items()}

    def _assign(self, statuses: dict[str, str]) -> None:
        for worker in self.running.keys() - statuses.keys():
            self._died(worker)
        if paused := [worker for worker, status in statuses.items() if status == "paused"]:
            idle = self.client.run(_free_if_idle, workers=paused, on_error="ignore")
            for worker in self.running.keys() & {worker for worker in idle if idle[worker]}:
                if not self.running[worker].future.done():
                    self.waiting.appendleft(self._withdraw(worker))
        for worker, status in statuses.items():
            is_free = status == "running" and worker not in self.running
            if is_free and self.waiting and not self.listener.out_of_time():
                self._submit(worker, self.waiting.popleft())
        if self.waiting and not self.running and not self.listener.out_of_time():
            self._complain(paused=bool(paused))

    def _submit(self, worker: str, job: Job) -> None:
        call = _run, VERSION, self.token, self.rows, pickle.dumps(job)
        future = self.client.submit(*call, pure=False, workers=[worker])
        self.running[worker] = assignment = _Assignment(worker, job, future)

        def fetch() -> None:  # on a thread, as a result that dies with its worker never comes
            try:
                self.results.put((assignment, list(future.result())))
            except BaseException as failure:
                self.results.put((assignment, failure))

        threading.Thread(target=fetch, daemon=True).start()

    def _receive(self, assignment: _Assignment, result: list[Outcome] | BaseException) -> None:
        if self.running.get(assignment.worker) is not assignment:
            return  # it was withdrawn
        if isinstance(result, distributed.KilledWorker):
            self._died(assignment.worker)
        elif isinstance(result, BaseException):
            raise self._lost(result)
        else:
            del self.running[assignment.worker]
            self.listener.finished(assignment.job, result)

    def _withdraw(self, worker: str) -> Job:
        _, job, future = self.running.pop(worker)
        future.cancel()
        return job

    def _died(self, worker: str) -> None:
        self.deaths[job := self._withdraw(worker)] += 1
        if self.deaths[job] < MOST_DEATHS:
            self.waiting.appendleft(job)
        else:
            error = "Each worker that tried it died, perhaps for lack of memory."
            self.listener.finished(job, [Outcome(error=error)] * len(job.trials))

    def _complain(self, *, paused: bool) -> None:
        complaint = f"Waiting for workers. Start some with `dask worker {self.address}`."
        if paused:
            complaint = (
                f"Dask has paused its workers: they need a higher --memory-limit. {complaint}"
            )
        if complaint != self.complaint:
            log.warning(complaint)
        self.complaint = complaint

    def _lost(self, error: BaseException) -> ConnectionError:
        cause = str(error) or type(error).__name__
        return ConnectionError(
            f"The cluster at {self.address} failed: {cause}. Check that the scheduler is up, "
            f"and that every worker has nnlab {VERSION} installed."
        )


def _connect(address: str) -> Any:
    try:
        distributed.comm.get_address_host_port(address)  # a Client hangs on a malformed one
        is_secure = address.startswith(("tls:", "wss:"))
        if is_secure and not distributed.Security().get_connection_args("client")["ssl_context"]:
            raise InputError(
                f"{address} needs certificates. Name them in Dask's configuration, under "
                "distributed.comm.tls: ca-file, client.cert and client.key."
            )
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one with "
            "`dask scheduler`, and give the address that it prints."
        ) from None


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
            if limit := worker.memory_manager.memory_limit:  # Dask pauses a worker at 80% of it
                memory = min(memory, max(limit * 3 // 4 - psutil.Process().memory_info().rss, 0))
            _benches[token] = Workbench(pickle.loads(rows), memory)
        bench = _benches[token]
        return run_job(bench, job, Share(min(worker.state.nthreads, core_count()), bench.memory))


def _free_if_idle() -> bool:
    """A paused worker starts nothing until it has less in memory."""
    if idle := not _turn.locked():
        _benches.clear()
    return idle


def _forget(token: str) -> None:
    _benches.pop(token, None)
