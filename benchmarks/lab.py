"""`make lab`: run the configs in configs/best, and write one table to results/lab.md.

Arguments choose configs by name, as in `python -m benchmarks.lab mnist-svm cifar10-cnn`.
"""

import sys
import time
from functools import cache
from pathlib import Path
from statistics import mean

import nnlab
from benchmarks.harness import ROOT
from benchmarks.lab_page import write_lab_page
from nnlab.config.loading import load_config
from nnlab.experiment.training import train

BEST, RESULTS = ROOT / "configs/best", Path("results")
OTHER_SEEDS = 1, 2  # of a network. They run first, so that the config's own is its newest run.
# Accuracy in per cent and seconds, on two Zen 4 cores. MNIST's is on its official test set.
TARGETS = {
    "cifar10-cnn-quick": (81.5, 75),
    "cifar10-cnn": (85, 600),
    "cifar10-svm": (75, 120),
    "cifar10-kernel_ridge": (75, 120),
    "cifar10-pretrained": (95.5, 180),
    "mnist-blend": (99.4, 300),
}
HEADER = ["Config", "Validation", "Test", "Official test set", "Seconds", "Target", "Pixels"]


def row(name: str) -> list[str]:
    file = BEST / f"{name}.yaml"
    config = load_config(file)
    if blend := config.model.type == "blend":
        seeded = any(member.model.epoch_count() for member in config.model.members)
    else:
        seeded = bool(config.model.epoch_count())
    # Validation calibrates a blend's members. It would not change one refitted model.
    quicker = ["validation=none"] if config.refit and not blend else []
    others = [timed_run(file, f"seed={seed}", *quicker)[0] for seed in OTHER_SEEDS if seeded]
    own, seconds = timed_run(file)
    runs, took = [own, *others], f"{seconds:.0f}"
    if "pretrained_model" in own.report["facts"]:  # by now its embeddings are in the cache
        name, took = f"{name} (outside data)", f"{took}, then {timed_run(file)[1]:.0f}"
    return [
        name,
        accuracy([own.report["validation"]]),
        accuracy([run.report["test"] for run in runs]),
        accuracy([official_score(run, name.split("-")[0]) for run in runs]),
        took,
        "{}% in {} s".format(*TARGETS[file.stem]) if file.stem in TARGETS else "",
        "" if blend else on_pixels(config.data.path, config.model.type),
    ]


@cache
def on_pixels(data: str, model: str) -> str:
    """The baseline: the same type of model with its defaults, on raw pixels."""
    plain = {"data": data, "validation": "none", "model": model}
    return accuracy([nnlab.train(plain, RESULTS).report["test"]])


def timed_run(file: Path, *overrides: str):
    start = time.perf_counter()
    folder = train(load_config(file, overrides), RESULTS)
    return nnlab.load(folder), time.perf_counter() - start


def official_score(run, full_set: str) -> dict | None:
    """On the 10,000 test images of the full set, if it has been downloaded."""
    try:
        return run.evaluate(full_set)
    except nnlab.InputError:
        return None


def accuracy(scores: list[dict | None]) -> str:
    """The mean and, of several seeds, the range."""
    if not all(scores):
        return ""
    each = [100 * score["accuracy"] for score in scores]
    return f"{mean(each):.2f}%" + (f" ({min(each):.2f} to {max(each):.2f})" if each[1:] else "")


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
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / "lab.md").write_text("\n".join(lines) + "\n")
    print(write_lab_page(RESULTS))


if __name__ == "__main__":
    main(sys.argv[1:] or sorted(file.stem for file in BEST.glob("*.yaml")))
