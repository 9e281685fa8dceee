"""Making run folders, finding them again, and reading their reports."""

import errno
import io
import itertools
import json
import logging
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from nnlab.core.errors import InputError
from nnlab.core.files import replacing
from nnlab.core.shell import quoted

Report = dict[str, Any]  # the content of report.json

FORMAT = 2  # of report.json and model.npz; raise it when an older nnlab would misread them
PLAN_FILE = "sweep.json"  # only a sweep's folder has it
MEMBERS_FOLDER = "members"  # the trials' models, while `auto` is under way
HISTORY_FILE = "history.csv"
VALIDATION_HISTORY_FILE = "validation-history.csv"  # of a run that was then refitted
REPORT_KEYS = {"task", "finished", "data", "config", "train", "validation", "test", "seconds"}
STAMPED = re.compile(r"-\d{8}-\d{6}(-\d+)?$")

log = logging.getLogger("nnlab")


@contextmanager
def new_run_folder(out: Path, kind: str, name: str | None = None) -> Iterator[Path]:
    """A new folder in `out`, named `kind`, `name` and the time. If left empty, it is removed."""
    readable, own = file_stem(kind) or "run", file_stem(name or "")
    if own and f"-{own}-" not in f"-{readable}-":  # svm.yaml adds nothing to iris-svm
        readable += f"-{own}"
    try:
        out.mkdir(parents=True, exist_ok=True)
        folder = _claim(out, f"{readable}-{time.strftime('%Y%m%d-%H%M%S')}")
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise
        reason = "It is a file" if out.is_file() else error.strerror
        raise InputError(
            f"Cannot write results in {out}: {reason}. Choose another folder with --out."
        ) from error
    try:
        yield folder
    except BaseException:
        with suppress(OSError):
            folder.rmdir()
        raise


def file_stem(text: str) -> str:
    """As much of a user's text as any system takes in a file's name."""
    return re.sub(r"[^\w.]+", "-", text).strip("-.")[:50]


def _claim(out: Path, name: str) -> Path:
    """Of two processes that make the same folder, only one succeeds; the other counts on."""
    folder, numbers = out / name, itertools.count(2)
    while True:
        try:
            folder.mkdir()
        except FileExistsError:
            folder = out / f"{name}-{next(numbers)}"
        else:
            return folder


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)


def check_format(number: int, path: Path | str) -> None:
    if number > FORMAT:
        raise InputError(
            f"{path} has format {number}, and this nnlab reads up to {FORMAT}. "
            "Upgrade nnlab to open it."
        )


def damaged(path: Path) -> InputError:
    return InputError(
        f"{path} is {'damaged' if path.exists() else 'missing'}. Restore it from a copy, "
        f"or repeat the run: nnlab train {quoted(path.with_name('config.yaml'))}"
    )


def begun_by(folder: Path) -> str:
    """The command that an unfinished run is resumed with."""
    if (folder / MEMBERS_FOLDER).exists():
        return "auto"
    return "sweep" if (folder / PLAN_FILE).exists() else "train"


def read_report(folder: Path) -> Report:
    # With a Path and a buffer, opening a report would take half as long as parsing it.
    path = f"{folder}{os.sep}report.json"
    try:
        with io.FileIO(path) as file:
            report: Report = json.loads(file.readall())
        check_format(report["format"], path)
    except FileNotFoundError:
        raise InputError(
            f"{folder} is not a finished run: it has no report.json. "
            f"If it was stopped, finish it: nnlab {begun_by(folder)} --resume {quoted(folder)}"
        ) from None
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(Path(path)) from error
    if not report.keys() >= REPORT_KEYS:
        raise damaged(Path(path))
    return report


class RunFolder(NamedTuple):
    """A folder among the results."""

    folder: Path
    status: str  # finished, unfinished or unreadable
    time: float  # when it finished, or else last changed; seconds since 1970
    report: Report | None


def scan_runs(results: Path) -> Iterator[RunFolder]:
    """The runs in a results folder, one at a time, as holding every report is slow."""
    return filter(None, map(_entry, results.iterdir() if results.is_dir() else ()))


def _entry(folder: Path) -> RunFolder | None:
    try:
        report = read_report(folder)
    except InputError, OSError:
        if not _is_run(folder):
            return None
        status = "unreadable" if _has_report(folder) else "unfinished"
        return RunFolder(folder, status, folder.stat().st_mtime, None)
    return RunFolder(folder, "finished", report["finished"], report)


def _is_run(folder: Path) -> bool:
    return folder.is_dir() and bool(STAMPED.search(folder.name) or _has_report(folder))


def _has_report(folder: Path) -> bool:
    """Not `Path.exists`, which raises in a folder that we may not open, such as another user's."""
    return os.access(folder / "report.json", os.F_OK)


def find_run(reference: str, results: Path, *, finished: bool = False) -> Path:
    """The folder that a path, `latest` or the start of a name in `results` stands for.

    With `finished`, `latest` passes over the runs that cannot be opened.
    """
    if reference == "latest":
        return _latest(results, finished)
    path = Path(reference).expanduser()
    if _is_run(path):
        return path
    prefix = results / path if len(path.parts) == 1 else path
    nearby = prefix.parent.iterdir() if reference and prefix.parent.is_dir() else ()
    matches = sorted(run for run in nearby if run.name.startswith(prefix.name) and _is_run(run))
    if len(matches) == 1 or prefix in matches:
        return matches[0]
    if matches:
        names = "".join(f"\n  {run.name}" for run in matches[-10:])
        raise InputError(f"'{reference}' fits {len(matches)} runs. Give more of the name:{names}")
    if path.is_dir():
        return path
    raise InputError(
        f"There is no run '{reference}' in {prefix.parent}. "
        "Give a run's folder, `latest`, or the start of a name that `nnlab list` shows."
    )


def _latest(results: Path, finished: bool) -> Path:
    runs = [run._replace(report=None) for run in scan_runs(results)]
    runs.sort(key=lambda run: run.time, reverse=True)
    if not runs:
        raise InputError(f"There are no runs in {results}. Make one with `nnlab auto DATA`.")
    chosen = next((run for run in runs if run.status == "finished" or not finished), runs[0])
    if chosen is not runs[0]:
        log.warning(f"Using {chosen.folder}, as {runs[0].folder.name} is {runs[0].status}.")
    return chosen.folder
