import json
import time

import numpy as np
import pytest

import nnlab

MLP = {"type": "mlp", "hidden": 8, "epochs": 9, "dropout": 0.2}
RATES = {"model.optimizer.learning_rate": {"log": [1e-3, 0.1], "steps": 9}}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


class Lab:
    """Sweeps over three overlapping classes of points, in a folder of their own."""

    def __init__(self, folder):
        rng = np.random.default_rng(0)
        y = np.arange(300) % 3
        x = rng.normal(size=(300, 6)) + 1.2 * np.eye(6)[y]
        self.arrays = {"x_train": x[:240], "y_train": y[:240], "x_test": x[240:], "y_test": y[240:]}
        self.data, self.out = folder / "points.npz", folder / "results"
        self.save()

    def save(self, **changes):
        np.savez(self.data, **self.arrays | changes)

    def config(self, space, model="svm", validation=None, **sweep):
        if sweep.get("strategy") == "tpe":
            pytest.importorskip("optuna")
        return {
            "data": str(self.data),
            "validation": validation or {"folds": 3},
            "model": model,
            "sweep": {"space": space, **sweep},
        }

    def file(self, config):
        path = self.data.with_name("config.yaml")
        path.write_text(json.dumps(config))
        return str(path)

    def sweep(self, config, **options):
        return nnlab.sweep(config, out=self.out, **options)

    @staticmethod
    def verdict(folder):
        """All that a sweep found, without its timings."""
        report = json.loads((folder / "report.json").read_text())
        trials = [trial | {"seconds": 0} for trial in report["sweep"]["trials"]]
        return report["best"], report["validation"], report["test"], trials

    @staticmethod
    def journal(folder):
        """The jobs that are on disk in full."""
        path = folder / "journal.jsonl"
        return path.read_text().split("\n")[:-1] if path.exists() else []


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)
