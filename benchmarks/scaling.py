"""Ten times the rows should take about ten times as long, and memory in step with the data."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import nnlab
from benchmarks.harness import arrays
from benchmarks.inputs import table
from nnlab.config.data import Data
from nnlab.data.loading import load_dataset


def run():
    x, y, _, _ = arrays("fashion-mnist")
    with tempfile.TemporaryDirectory() as out:

        def train(rows, model):
            data = {"x": x[:rows], "y": y[:rows], "test": "none"}
            return nnlab.train({"data": data, "validation": "none", "model": model}, out=out)

        def read_csv(rows, seed):
            values, labels, _, _ = table(rows, 20, [0.5, 0.5], 2, seed)
            header = ",".join([*(f"x{j}" for j in range(20)), "label"])
            file = Path(out, "table.csv")
            np.savetxt(file, np.c_[values, labels], "%.6g", ",", header=header, comments="")
            return lambda: load_dataset(Data(path=str(file)), 0)

        svm = train(4000, "svm")
        jobs = {  # each takes the rows, and gives the work to time
            "MLP": lambda n: lambda: train(n, {"type": "mlp", "epochs": 3}),
            "CNN": lambda n: lambda: train(n // 6, {"type": "cnn", "epochs": 1}),
            "SVM prediction": lambda n: lambda: svm.predict(x[:n]),
            "CSV, not cached": lambda n: read_csv(2 * n, time.time_ns()),
        }
        for name, job in jobs.items():
            job(6000)()
            small, large = seconds(job(6000)), seconds(job(60_000))
            peaks = " MB to ".join(f"{megabytes(job(rows)):.0f}" for rows in (6000, 60_000))
            yield f"{name}, ten times the rows: {large / small:.1f}x the time; {peaks} MB"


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
