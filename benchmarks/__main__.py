"""`python -m benchmarks [NAME...]` runs the named benchmarks, or the usual ones."""

import importlib
import sys

from benchmarks.harness import Skip

USUAL = ["svm", "networks", "sweeps", "loading", "predicting", "listing"]


def main(names: list[str]) -> None:
    for name in names or USUAL:
        module, _, function = name.partition(".")
        try:
            for result in getattr(
                importlib.import_module(f"benchmarks.{module}"), function or "run"
            )():
                print(result, flush=True)
        except Skip as reason:
            print(f"{name}: skipped; {reason}")


if __name__ == "__main__":
    main(sys.argv[1:])
