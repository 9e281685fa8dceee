"""Ten times the rows should take about ten times as long, and memory in step with the data."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import nnlab
from benchmarks.harness import options, selected
from benchmarks.inputs import images, table
from benchmarks.internals import read_data


def run():
    x, y, _, _ = images("fashion-mnist")
    with tempfile.TemporaryDirectory() as out:

        def train(rows, model):
            data = {"x": x[:rows], "y": y[:rows], "test": "none"}
            return nnlab.train({"data": data, "validation": "none", "model": model}, out=out)

        def read_csv(rows, seed):
            values, labels, _, _ = table(rows, 20, [0.5, 0.5], 2, seed)
            header = ",".join([*(f"x{j}" for j in range(20)), "label"])
            file = Path(out, "table.csv")
            np.savetxt(file, np.c_[values, labels], "%.6g", ",", header=header, comments="")
            return lambda: read_data(file)

        svm = train(4000, "svm")
        jobs = {  # each takes the rows, and gives the work to time
            "MLP": lambda n: lambda: train(n, {"type": "mlp", "epochs": 3}),
            "CNN": lambda n: lambda: train(n // 6, {"type": "cnn", "epochs": 1}),
            "SVM prediction": lambda n: lambda: svm.predict(x[:n]),
            "CSV, not cached": lambda n: read_csv(2 * n, time.time_ns()),
        }
        sizes = (120, 1200) if options.smoke else (6000, 60_000)
        yield "| Work | Time, for ten times the rows | Peak MB |\n| --- | ---: | --- |"
        for name in filter(selected, jobs):
            jobs[name](sizes[0])()
            small, large = (seconds(jobs[name](rows)) for rows in sizes)
            peaks = " to ".join(f"{megabytes(jobs[name](rows)):.0f}" for rows in sizes)
            yield f"| {name} | {large / small:.1f}x | {peaks} |"


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
