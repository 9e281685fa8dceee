"""The two kinds of cell: a bare fit on arrays, and a whole job on a file."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rdata

from benchmarks import internals, jobs, peers
from benchmarks.harness import measure, options, race, selected
from benchmarks.inputs import few
from benchmarks.results import OTHER, OURS, Result


def fit_and_predict(name: str, model: dict, data, *, target: float) -> Result | None:
    """Exactly the same work on both sides: fit scaled rows, and predict the test rows."""
    x, y, x_test, y_test = data
    scale = peers.scaling(peers.PLAIN, x)
    data = scale(x), y, scale(x_test), y_test
    others = {peer: partial(their_fit, peer, model) for peer in peers.candidates(model, x.shape)}
    return race(name, partial(our_fit, model), others, target=target, given=data, warm_up=few(data))


def our_fit(model: dict, x, y, x_test, y_test) -> float:
    if model["type"] == "cnn":
        x, x_test = (rows.reshape(-1, *peers.image_shape(rows)) for rows in (x, x_test))
    return peers.score(internals.fit_model(model, x, y)(x_test), y_test)


def their_fit(peer: str, model: dict, x, y, x_test, y_test) -> float:
    return peers.score(peers.fit(peer, model, x, y)(x_test), y_test)


def whole_job(
    name: str,
    command: str,
    make_data,
    model: dict,
    *,
    targets: dict[str, float],
    file: Path | None = None,
    long: bool = False,
    patience: float = 30,
    **sweep,
) -> Iterator[Result]:
    """One cell for each way that has a target: "Python", "command" or both.

    The sides read `file`, or else the data as .npz. A `long` job is run only as a command; from
    Python it takes that less the start-up, which is measured on a small part of the input.
    """
    names = {way: f"{name}, {way}" for way in targets if selected(f"{name}, {way}")}
    if not names:
        return
    data = make_data()
    task = "regression" if data[1].dtype.kind == "f" else "classification"
    # Each peer sees the keys that the sweep varies, such as a dropout which it may lack.
    rivals = peers.candidates(model | sweep.get("space", {}), data[0].shape, command == "sweep")
    with TemporaryDirectory() as scratch:

        def job_on(size: str, file: Path) -> jobs.Job:
            (folder := Path(scratch, size)).mkdir()
            job = jobs.Job(command, file, folder, task, model, new_data=file, **sweep)
            return replace(job, splits=internals.validation_splits(job.config)) if sweep else job

        suffix = file.suffix if file else ".npz"
        part = few(data, 100 if long else 400)
        small = job = job_on("small", _save(Path(scratch, f"small{suffix}"), part))
        if not options.smoke:
            job = job_on("whole", file or _save(Path(scratch, "whole.npz"), data))
        if not job.trains:  # the warm-up trains the real model, and applies it to a few rows
            small = replace(job, new_data=small.new_data)
        rules = {"patience": patience, "repeats": 3}
        if long:
            results = _from_one_command(job, small, rivals, rules)
        else:
            results = {"Python": _calls(job, small, rivals, rules)}
            if "command" in names:  # which those calls have warmed up
                results["command"] = _commands(job, None, _best_modes(results["Python"]), rules)
    for way, title in names.items():
        yield replace(results[way], name=title, target=targets[way])


def _save(file: Path, data) -> Path:
    parts = dict(zip(jobs.PARTS[file.suffix], data, strict=True))
    if file.suffix == ".npz":
        np.savez(file, **parts)
    else:
        rdata.write_rda(file, {name: part.astype(np.int32) for name, part in parts.items()})
    return file


def _calls(job, warm_up, rivals: list[str], rules: dict) -> Result:
    others = {peer: partial(jobs.their_call, peer) for peer in rivals}
    return measure("", jobs.our_call, others, given=(job,), warm_up=(warm_up,), **rules)


def _commands(job, warm_up, rivals: list[str], rules: dict) -> Result:
    others = {peer: partial(jobs.their_command, peer) for peer in rivals}
    return measure(
        "", jobs.our_command, others, given=(job,), warm_up=warm_up and (warm_up,), **rules
    )


def _best_modes(calls: Result) -> list[str]:
    """A tool's modes take equally long to start, so only its fastest can win as a command."""
    best = {}
    for peer in [*calls.peers, *calls.failed - {OURS, OTHER}]:
        best.setdefault(peer.partition(",")[0], peer)
    return list(best.values())


def _from_one_command(job, small, rivals: list[str], rules: dict) -> dict[str, Result]:
    whole = _commands(job, small, rivals, rules)
    fastest, rules = whole.peers[:1], {"patience": 1000, "repeats": 1}
    warm, cold = _calls(small, small, fastest, rules), _commands(small, None, fastest, rules)
    sides = whole.seconds.keys() & warm.seconds.keys() & cold.seconds.keys()
    start_up = {side: cold.seconds[side] - warm.seconds[side] for side in sides}
    seconds = {
        side: max(whole.seconds[side] - start_up[side], warm.seconds[side]) for side in sides
    }
    return {"Python": replace(whole, seconds=seconds, megabytes={}), "command": whole}
