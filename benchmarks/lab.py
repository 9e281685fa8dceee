"""`make lab`: run the configs in configs/best, and write one table to results/lab.md.

Arguments choose configs by name, as in `python -m benchmarks.lab mnist-svm cifar10-cnn`.
"""

import sys
import time
from pathlib import Path

import nnlab
from benchmarks.harness import ROOT

SETS = {"mnist": "mnist.small", "cifar10": "cifar10-small"}
NAMES = [f"{data}-{model}" for data in SETS for model in ("svm", "mlp", "cnn")]
NAMES.append("cifar10-kernel_ridge")
HEADER = ["Config", "Validation", "Test", "95% interval", "Official test set", "Seconds", "Pixels"]


def row(name: str) -> list[str]:
    data, model = name.split("-")
    start = time.perf_counter()
    run = nnlab.train(ROOT / f"configs/best/{name}.yaml")
    seconds, report = time.perf_counter() - start, run.report
    # The baseline is the same type of model with its defaults, on raw pixels.
    pixels = nnlab.train({"data": SETS[data], "validation": "none", "model": model}).report
    low, high = report["test"]["interval"]
    return [
        name,
        f"{report['validation']['accuracy']:.1%}",
        f"{report['test']['accuracy']:.1%}",
        f"{low:.1%} to {high:.1%}",
        official_score(run, data),
        f"{seconds:.0f}",
        f"{pixels['test']['accuracy']:.1%}",
    ]


def official_score(run, full_set: str) -> str:
    """On the 10,000 test images of the full set, if it has been downloaded."""
    try:
        return f"{run.evaluate(full_set)['accuracy']:.2%}"
    except nnlab.InputError:
        return ""


def main(names: list[str]) -> None:
    lines = []

    def add(cells: list[str]) -> None:
        lines.append(f"| {' | '.join(cells)} |")
        print(lines[-1], flush=True)

    add(HEADER)
    add(["---"] * len(HEADER))
    for name in names:
        try:
            add(row(name))
        except nnlab.InputError as error:
            print(f"{name} is left out. {error}", file=sys.stderr)
    Path("results").mkdir(exist_ok=True)
    Path("results/lab.md").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:] or NAMES)
