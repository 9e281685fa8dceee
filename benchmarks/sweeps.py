"""Sweeps beside GridSearchCV and PyTorch. Scores shown are the winner's validation score."""

import itertools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import nnlab
from benchmarks.harness import NNLAB, ROOT, Result, arrays, command, race, real_data
from nnlab.compute.threads import core_count
from nnlab.data.loading import load_dataset
from nnlab.experiment.workbench import training_set
from nnlab.tuning.plan import load_plan

SWEEPS = ROOT / "configs/sweeps"
SVM_SWEEPS = {"mnist.small": "mnist-svm.yaml", "cifar10-small": "cifar10-svm.yaml"}
MLP_SPACE = {
    "model.hidden": [[128], [256, 128]],
    "model.optimizer.learning_rate": [0.0003, 0.001, 0.003],
    "model.dropout": [0.0, 0.2],
}
SCRIPT = """
import sys, rdata, numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
data = {{name: np.asarray(value) for name, value in rdata.read_rda(sys.argv[1]).items()}}
search = GridSearchCV(SVC(), {grid}, cv=3, n_jobs=-1)
search.fit(data["train.X"] / 255, data["train.labels"])
print(search.best_score_, search.score(data["test.X"] / 255, data["test.labels"]))
"""


def run() -> Iterator[Result]:
    yield from svm_grid("mnist.small")
    yield svm_command()
    yield ridge_grid()
    yield mlp_grid()
    yield halving()
    yield from svm_grid("cifar10-small")


def svm_grid(name: str, rows: int = 4000) -> Iterator[Result]:
    """5 C x 5 gamma x 3 folds, on the same folds. Both sides refit the winner."""
    from sklearn.metrics.pairwise import euclidean_distances
    from sklearn.model_selection import GridSearchCV
    from sklearnex.svm import SVC as IntelSVC

    pixels, y, _, _ = arrays(name, rows)
    x, grid = pixels.astype(np.float32) / 255, _svm_grid(name)
    space = {f"model.{key}": values for key, values in grid.items()}
    config = _config(pixels, y, {"folds": 3}, "svm", space)
    splits = _splits(config)

    def precomputed() -> float:
        from sklearn.svm import SVC

        squared, best = euclidean_distances(x, squared=True).astype(np.float64), (0.0,)
        for gamma in grid["gamma"]:
            search = GridSearchCV(
                SVC(kernel="precomputed"), {"C": grid["C"]}, cv=splits, n_jobs=-1, refit=False
            ).fit(np.exp(-gamma * squared), y)
            best = max(best, (search.best_score_, gamma, search.best_params_["C"]))
        SVC(kernel="precomputed", C=best[2]).fit(np.exp(-best[1] * squared), y)
        return float(best[0])

    def intel() -> float:  # which uses every core within each fit
        return float(GridSearchCV(IntelSVC(), grid, cv=splits).fit(x, y).best_score_)

    title, ours = f"SVM sweep, {name}", lambda: _sweep(config)
    yield race(title, ours, {"precomputed GridSearchCV": precomputed}, target=10, repeats=3)
    yield race(title, ours, {"intelex GridSearchCV": intel}, target=50, repeats=1, warm=False)


def svm_command(name: str = "mnist.small") -> Result:
    """Whole commands: start, load, search, refit and test."""
    path = real_data(name)

    def ours() -> None:
        with tempfile.TemporaryDirectory() as out:
            config = SWEEPS / SVM_SWEEPS["mnist.small"]
            command(NNLAB, "sweep", config, "--set", f"data={path}", "--out", out)

    def script() -> None:
        command(sys.executable, "-c", SCRIPT.format(grid=_svm_grid("mnist.small")), path)

    ours()  # fills nnlab's caches of compiled code and parsed data
    peers = {"scikit-learn script": script}
    return race(f"nnlab sweep, {name}", ours, peers, target=20, repeats=1, warm=False)


def ridge_grid(rows: int = 20_000, columns: int = 200) -> Result:
    """20 ridge values x 5 folds. Unscaled, so that both sides solve the same problems."""
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import GridSearchCV

    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, columns))
    y = x @ rng.normal(size=columns) / 20 + rng.normal(size=rows)
    ridges = np.logspace(-2, 5, 20)
    config = _config(x, y, {"folds": 5}, "linear", {"model.ridge": ridges}) | {"scale": "none"}
    splits, scoring = _splits(config), "neg_root_mean_squared_error"

    def peer(jobs: int) -> float:
        search = GridSearchCV(Ridge(), {"alpha": ridges}, cv=splits, n_jobs=jobs, scoring=scoring)
        return -float(search.fit(x, y).best_score_)

    peers = {"GridSearchCV": lambda: peer(1), "GridSearchCV, n_jobs=-1": lambda: peer(-1)}
    title = f"Ridge sweep, {rows:,} x {columns}"
    return race(title, lambda: _sweep(config), peers, target=5, repeats=3)


def mlp_grid(rows: int = 4000, epochs: int = 20) -> Result:
    """12 networks and the winner's refit. PyTorch's processes are started before the clock."""
    from joblib import Parallel, delayed

    pixels, y, _, _ = arrays("mnist.small", rows)
    model = {"type": "mlp", "epochs": epochs, "batch_size": 128}
    config = _config(pixels, y, {"holdout": 0.2}, model, MLP_SPACE)
    [split], x, cores = _splits(config), pixels.astype(np.float32) / 255, core_count()
    trials = list(itertools.product(*MLP_SPACE.values()))

    def peer(processes: int) -> float:
        fit, threads = delayed(_torch_accuracy), cores // processes
        scores = Parallel(processes)(fit(x, y, *split, *each, epochs, threads) for each in trials)
        everything = np.arange(len(x))
        _torch_accuracy(x, y, everything, split.held_out, *trials[np.argmax(scores)], epochs, cores)
        return max(scores)

    peers = {"PyTorch, threads": lambda: peer(1), "PyTorch, processes": lambda: peer(cores)}
    return race("MLP sweep, 12 trials", lambda: _sweep(config), peers, target=2.5, repeats=3)


def halving(rows: int = 4000, epochs: int = 27) -> Result:
    """The example of 27 networks, by halving and as a full grid."""
    pixels, y, _, _ = arrays("mnist.small", rows)
    tree = load_plan(SWEEPS / "mnist-mlp.yaml", [f"model.epochs={epochs}"]).draft.tree
    halved = tree | {"data": {"x": pixels, "y": y, "test": "none"}}
    grid = halved | {"sweep": tree["sweep"] | {"strategy": "grid"}}
    peers = {"the full grid": lambda: _sweep(grid)}
    result = race("Halving, 27 trials", lambda: _sweep(halved), peers, target=3, repeats=3)
    behind = 100 * (result.scores["the full grid"] - result.scores["nnlab"])
    result.remark = f"{behind:.2f} points behind, {'ok' if behind <= 0.5001 else 'MISSED'}"
    return result


def _config(x, y, validation, model, space) -> dict:
    data = {"x": x, "y": y, "test": "none"}
    return {"data": data, "validation": validation, "model": model, "sweep": {"space": space}}


def _splits(config: dict) -> list:
    shared = load_plan(config).shared
    return training_set(load_dataset(shared.data, shared.seed), shared).splits


def _sweep(config: dict) -> float:
    with tempfile.TemporaryDirectory() as out:
        return nnlab.sweep(config, out=Path(out)).report["sweep"]["trials"][0]["validation"]


def _svm_grid(name: str) -> dict[str, list[float]]:
    trials = load_plan(SWEEPS / SVM_SWEEPS[name]).trials
    return {key: sorted({t.values[f"model.{key}"] for t in trials}) for key in ("C", "gamma")}


def _torch_accuracy(x, y, train, held_out, hidden, rate, dropout, epochs, threads) -> float:
    import torch
    from torch import nn

    torch.set_num_threads(threads)
    torch.manual_seed(0)
    layers = []
    for inputs, units in itertools.pairwise([x.shape[1], *hidden]):
        layers += [nn.Linear(inputs, units), nn.ReLU(), *([nn.Dropout(dropout)] if dropout else [])]
    network = nn.Sequential(*layers, nn.Linear(hidden[-1], 10))
    optimizer = torch.optim.Adam(network.parameters(), rate, fused=True)
    inputs, labels = torch.from_numpy(x[train]), torch.from_numpy(y[train].astype(np.int64))
    for _ in range(epochs):
        for batch in torch.randperm(len(train)).split(128):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(inputs[batch]), labels[batch]).backward()
            optimizer.step()
    with torch.no_grad():
        predicted = network.eval()(torch.from_numpy(x[held_out])).argmax(1).numpy()
    return float(np.mean(predicted == y[held_out]))
