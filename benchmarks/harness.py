"""Timing nnlab beside its peers, or beside the nnlab of another checkout."""

import os
import re
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from benchmarks.commands import Finished
from benchmarks.results import OTHER, OURS, Result
from benchmarks.workers import worker

ROOT = Path(__file__).parents[1]
GRACE = 3  # seconds that a beaten peer may run on, since starting its process again takes as long

options = SimpleNamespace(
    cells="", peers="", against=None, alone=False, laps=None, seconds=2.0, smoke=False
)


class Skip(Exception):
    """This benchmark needs something that is not here."""


def selected(name: str) -> bool:
    return bool(re.search(options.cells, name))


def race(name: str, *sides, **rules) -> Result | None:
    """Measure a cell, if it is selected."""
    return measure(name, *sides, **rules) if selected(name) else None


def measure(
    name: str,
    ours: Callable,
    peers: dict[str, Callable],
    *,
    target: float = 0,
    repeats: int = 5,
    given: tuple = (),
    warm_up: tuple | None = (),
    patience: float = 30,
) -> Result:
    """Run the sides in turn, on the arguments `given`, after an untimed lap on those of `warm_up`.

    A side that returns a float has it shown as its score. Name the likely fastest peer first: a
    peer is stopped once it cannot be the fastest, or at `patience` times nnlab's time.
    """
    sides = {OURS: ours} | ({OTHER: ours} if options.against else {})
    if not options.alone:
        sides |= {peer: peers[peer] for peer in peers if re.search(options.peers, peer)}
    if options.smoke:
        given, repeats = warm_up or given, 1
    result, times = Result(name, target), {side: [] for side in sides}

    def beaten_at() -> float:
        finished = [min(times[peer]) for peer in result.peers if peer not in result.stopped]
        return 1.1 * min(finished) + 0.25 if finished else patience * result.seconds.get(OURS, 0)

    for lap in range(options.laps or repeats):
        for side, function in list(sides.items()):
            is_peer, out_of_time = side in peers, sum(times[side]) > options.seconds
            if out_of_time or (is_peer and lap and min(times[side]) > beaten_at()):
                continue
            limit = beaten_at() + GRACE if is_peer and not lap else None
            runner = worker(side, options.against if side == OTHER else ROOT)
            try:
                if not lap and warm_up is not None:
                    runner.lap(partial(function, *warm_up))
                times[side].append(_lap(runner, partial(function, *given), limit, result))
                result.seconds[side] = statistics.median(times[side])
                result.laps[side] = len(times[side])
                continue
            except TimeoutError:
                result.stopped.add(side)
                result.seconds[side] = limit
            except EOFError, ConnectionError:  # its process has printed why
                result.failed.add(side)
            runner.stop()
            del sides[side]
    return result


def _lap(runner, function: Callable, limit: float | None, result: Result) -> float:
    seconds, value = runner.lap(function, limit)
    if isinstance(value, Finished):
        result.megabytes[runner.side], value = value.megabytes, value.score
    else:
        time.sleep(0.15)  # this side's idle threads spin for about 0.1 s
    if value is not None:
        result.scores[runner.side] = value
    return seconds


def real_data(name: str) -> Path:
    for folder in (Path(os.environ.get("NNLAB_DATA", "data")), ROOT / "data"):
        if (path := folder / f"{name}.rdata").exists():
            return path.resolve()
    raise Skip(f"needs {name}: run `nnlab data get {name}`")
