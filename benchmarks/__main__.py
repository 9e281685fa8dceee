"""Runs the benchmarks, and prints their figures as Markdown tables."""

import argparse
import importlib
import sys
import time
from pathlib import Path

from benchmarks import results
from benchmarks.harness import Skip, options
from benchmarks.workers import stop_workers

USUAL = [
    "svm",
    "convex",
    "networks",
    "sweeps",
    "loading",
    "predicting",
    "listing",
    "estimators",
    "auto",
]
OTHERS = ["wide", "svm.full_mnist", "scaling", "memory", "auto.images", "auto.budgets"]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("groups", nargs="*", help=f"by default {' '.join(USUAL)}; also {' '.join(OTHERS)}")
    add("--cells", metavar="REGEX", help="only the cells whose names match")
    add("--peers", metavar="REGEX", help="only the peers whose names match")
    add("--against", metavar="FOLDER", type=checkout, help="also time another checkout's nnlab")
    add("--alone", action="store_true", help="leave out the peers")
    add("--laps", type=int, help="the most laps a side takes; by default 3 to 15, by the cell")
    add("--seconds", type=float, help="a side takes no further lap after so long (%(default)s)")
    add("--smoke", action="store_true", help="on small parts of the inputs: a check, not a figure")
    parser.set_defaults(**vars(options))
    groups = parser.parse_args(namespace=options).groups or USUAL
    if unknown := set(groups) - {*USUAL, *OTHERS}:
        parser.error(f"no such group: {', '.join(sorted(unknown))}")
    sys.stdout.reconfigure(line_buffering=True)
    done = [result for group in groups for result in run(group)]
    sys.exit(any(result.failed for result in done))


def checkout(path: str) -> Path:
    if not Path(path, "nnlab/__init__.py").exists():
        raise argparse.ArgumentTypeError(f"{path} is not a checkout of nnlab")
    return Path(path).resolve()


def run(group: str) -> list[results.Result]:
    module, _, function = group.partition(".")
    cells = getattr(importlib.import_module(f"benchmarks.{module}"), function or "run")()
    tables = [results.PEERS] * (not options.alone) + [results.CHECKOUTS] * bool(options.against)
    (heading, row), *later = tables or [results.PEERS]
    start, done = time.perf_counter(), []
    print(f"## {group}{' (smoke test)' * options.smoke}\n")
    try:
        for cell in filter(None, cells):  # None is a cell that was not selected
            if isinstance(cell, results.Result):
                print(*[heading] * (not done), row(cell), sep="\n")
                done.append(cell)
            else:
                print(cell)
    except Skip as reason:
        print(f"\nThe rest is skipped: {reason}.")
    finally:
        stop_workers()
    for heading, row in later if done else []:
        print("", heading, *map(row, done), sep="\n")
    print("", *results.summary(done), f"This took {time.perf_counter() - start:.0f} s.\n", sep="\n")
    return done


if __name__ == "__main__":
    main()
