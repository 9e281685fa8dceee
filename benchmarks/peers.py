"""The other tools, each used the fastest way that we know. Imports are late: some are timed.

A peer is named by its tool and, after a comma, its mode. Settings are those of a config's `model`.
"""

import importlib.util
import itertools
import subprocess
import sys
import warnings
from contextlib import nullcontext
from functools import cache

import numpy as np

PLAIN, PRECOMPUTED, INTELEX = "scikit-learn", "scikit-learn, precomputed", "intelex"
RIDGE_PATH, RIDGE_CV = "scikit-learn, all alphas at once", "scikit-learn, RidgeCV"
TORCH, PROCESSES = "PyTorch", "PyTorch in processes"


def candidates(settings: dict, shape: tuple[int, int], sweep: bool = False) -> list[str]:
    """Who could be the fastest at this model on an input of this shape, the likeliest first."""
    rows, columns = shape
    match settings["type"]:
        case "svm":
            intelex = [INTELEX] if importlib.util.find_spec("sklearnex") else []  # x86-64 only
            if rows > 20_000:  # the kernel matrix would not fit
                return intelex + [PLAIN] * (rows <= 50_000 or not intelex)
            # LIBSVM's own kernel loop can win only on a single fit with few rows or columns.
            plain = [PLAIN] * (not sweep and (rows < 1000 or columns < 100))
            return (
                [PRECOMPUTED, *intelex, *plain]
                if columns > 100
                else [*intelex, *plain, PRECOMPUTED]
            )
        case "linear":
            return [RIDGE_PATH, RIDGE_CV, PLAIN] if sweep else [PLAIN]
        case "cnn":
            return _precisions(TORCH)
    torch = _precisions(TORCH)
    torch = [*_precisions(PROCESSES), *torch] if sweep else [*torch, f"{TORCH}, one thread"]
    return torch + [PLAIN] * ("dropout" not in settings)


def scaling(peer: str, x):
    """The function that does what `scale: auto` does, in float32."""
    if x.dtype != np.uint8:
        mean, factor = x.mean(axis=0), (1 / x.std(axis=0)).astype(np.float32)
        return lambda rows: np.subtract(rows, mean, dtype=np.float32) * factor
    if peer.startswith(TORCH):  # which scales pixels itself, on all cores
        return np.asarray
    return lambda rows: rows * np.float32(1 / 255)


def fit(peer: str, settings: dict, x, y):
    """Returns `predict`, which can be pickled."""
    if peer.startswith(TORCH):
        return _torch(peer, settings, x, y)
    if peer == PRECOMPUTED:
        return _precomputed(settings, x, y)
    with warnings.catch_warnings(action="ignore"):  # that a few epochs do not converge
        return _estimator(peer, settings, x, y).fit(x, y).predict


def search(peer: str, settings: dict, space: dict, x, y, splits):
    """Validate a grid of settings. Returns `predict` of the winner, fitted on all rows."""
    trials = [
        settings | dict(zip(space, values, strict=True))
        for values in itertools.product(*space.values())
    ]
    if peer == RIDGE_CV:
        return _ridge_cv(space["ridge"], x, y)
    if peer == PRECOMPUTED:
        return _precomputed_search(trials, x, y, splits)
    if peer == RIDGE_PATH:
        scores = np.mean([_ridge_path(space["ridge"], x, y, *split) for split in splits], axis=0)
    else:
        scores = _validate(peer, trials, x, y, splits)
    return fit(peer, trials[_best(scores, y)], x, y)


def score(predicted, truth) -> float:
    """Accuracy, or in regression the root mean squared error."""
    if _regression(truth):
        return float(np.sqrt(np.mean((predicted.ravel() - truth) ** 2)))
    return float(np.mean(predicted == truth))


def _regression(y) -> bool:
    return y.dtype.kind == "f"


def _best(scores, y) -> int:
    return int(np.argmin(scores) if _regression(y) else np.argmax(scores))


def _validate(peer, trials, x, y, splits):
    """Each trial's mean score. These peers use every core in each fit, or else a process each."""
    from joblib import Parallel, delayed

    scores = Parallel(-1 if peer.startswith(PROCESSES) else 1)(
        delayed(_held_out_score)(peer, trial, x, y, *split) for trial in trials for split in splits
    )
    return np.reshape(scores, (len(trials), -1)).mean(axis=1)


def _held_out_score(peer, settings, x, y, train, held_out) -> float:
    return score(fit(peer, settings, x[train], y[train])(x[held_out]), y[held_out])


def _estimator(peer, settings, x, y):
    match settings["type"]:
        case "svm":
            module = importlib.import_module("sklearnex.svm" if peer == INTELEX else "sklearn.svm")
            given = {key: value for key, value in settings.items() if key != "type"}
            given |= {"kernel": "precomputed", "gamma": 1} if peer == PRECOMPUTED else {}
            return (module.SVR if _regression(y) else module.SVC)(**given, cache_size=2000)
        case "linear":
            from sklearn.linear_model import Ridge, RidgeClassifier

            return (Ridge if _regression(y) else RidgeClassifier)(settings["ridge"])
    from sklearn.neural_network import MLPClassifier

    return MLPClassifier(
        settings["hidden"],
        solver="adam" if settings["optimizer"] == "adam" else "sgd",
        learning_rate_init=_learning_rate(settings),
        nesterovs_momentum=False,
        alpha=0,
        batch_size=min(settings["batch_size"], len(x)),
        max_iter=settings["epochs"],
        n_iter_no_change=settings["epochs"],
        random_state=0,
    )


def _learning_rate(settings) -> float:
    """nnlab's default. Its momentum averages gradients and the peers' sums them: 0.1 is 0.01."""
    usual = 0.001 if settings["optimizer"] == "adam" else 0.01
    return settings.get("optimizer.learning_rate", usual)


def _kernel(settings, x):
    """The kernel of two sets of rows, given their inner products, which it overwrites."""
    if settings.get("kernel") == "linear":
        return lambda products, rows, others: products
    gamma = np.float32(settings.get("gamma") or 1 / (x.shape[1] * x.var()))

    def rbf(
        products, rows, others
    ):  # in float32 and in place: faster than sklearn.metrics.pairwise
        products *= 2 * gamma
        products -= gamma * np.einsum("ij,ij->i", others, others)
        products -= gamma * np.einsum("ij,ij->i", rows, rows)[:, None]
        return np.exp(products, out=products)

    return rbf


def _precomputed(settings, x, y, products=None):
    """LIBSVM on a kernel matrix from BLAS. To predict, it needs the support vectors' columns."""
    kernel = _kernel(settings, x)
    matrix = kernel(x @ x.T if products is None else products, x, x)
    model = _estimator(PRECOMPUTED, settings, x, y).fit(matrix, y)
    vectors = x[model.support_]
    # Renumbered, so that no other columns need exist.
    model.support_ = np.arange(len(vectors), dtype=np.int32)
    model.shape_fit_, model.n_features_in_ = (len(vectors), len(vectors)), len(vectors)
    return lambda rows: model.predict(kernel(rows @ vectors.T, rows, vectors))


def _precomputed_search(trials, x, y, splits):
    """One matrix of inner products for all, and a `GridSearchCV` over C for each gamma."""
    from joblib import parallel_config
    from sklearn.model_selection import GridSearchCV

    products, scores = x @ x.T, np.empty(len(trials))
    scoring = "neg_root_mean_squared_error" if _regression(y) else "accuracy"
    for gamma in {trial.get("gamma") for trial in trials}:
        path = [k for k, trial in enumerate(trials) if trial.get("gamma") == gamma]
        first, grid = trials[path[0]], {"C": [trials[k]["C"] for k in path]}
        matrix = _kernel(first, x)(products.copy(), x, x).astype(np.float64)
        estimator = _estimator(PRECOMPUTED, first, x, y)
        search = GridSearchCV(estimator, grid, scoring=scoring, cv=splits, n_jobs=-1, refit=False)
        with parallel_config("threading"):  # which shares the matrix, and starts no process
            scores[path] = abs(search.fit(matrix, y).cv_results_["mean_test_score"])
    return _precomputed(trials[_best(scores, y)], x, y, products)


def _ridge_path(ridges, x, y, train, held_out) -> list[float]:
    """`Ridge` takes a penalty for each target, so copies of the targets share one XᵀX."""
    from sklearn.linear_model import Ridge

    targets = y[train, None] if _regression(y) else np.eye(y.max() + 1, dtype=x.dtype)[y[train]]
    model = Ridge(np.repeat(ridges, targets.shape[1]), copy_X=False)
    outputs = model.fit(x[train], np.tile(targets, len(ridges))).predict(x[held_out])
    each = np.split(outputs, len(ridges), axis=1)
    return [score(z if _regression(y) else z.argmax(axis=1), y[held_out]) for z in each]


def _ridge_cv(ridges, x, y):
    """One decomposition. It scores by leave-one-out, in place of the folds."""
    from sklearn.linear_model import RidgeClassifierCV, RidgeCV

    return (RidgeCV if _regression(y) else RidgeClassifierCV)(ridges).fit(x, y).predict


@cache
def _has_bfloat16() -> bool:
    """Asked in another process, to keep PyTorch's threads out of this one."""
    ask = "import torch; print(torch.ops.mkldnn._is_mkldnn_bf16_supported())"
    return b"True" in subprocess.run([sys.executable, "-c", ask], capture_output=True).stdout


def _precisions(tool: str) -> list[str]:
    return [f"{tool}, bfloat16", tool] if _has_bfloat16() else [tool]


def _torch(peer, settings, x, y):
    """Eager, with a fused optimizer, and channels last."""
    import torch

    _set_up_torch(peer)
    torch.manual_seed(0)
    images, size = settings["type"] == "cnn", settings["batch_size"]
    shape = image_shape(x) if images else x.shape[1:]
    network, optimizer, schedule = (_torch_cnn if images else _torch_mlp)(settings, x, y)

    def tensor(rows):
        rows = torch.from_numpy(rows)
        return rows.float().div_(255) if rows.dtype == torch.uint8 else rows

    def forward(rows):
        if images:
            rows = rows.view(-1, *shape).contiguous(memory_format=torch.channels_last)
        with torch.autocast("cpu", torch.bfloat16) if "bfloat16" in peer else nullcontext():
            return network(rows)

    inputs, labels = tensor(x), torch.from_numpy(y).long()
    loss = torch.nn.CrossEntropyLoss(label_smoothing=0.2 * images)
    for _ in range(settings["epochs"]):
        for batch in torch.randperm(len(x)).split(size):
            optimizer.zero_grad()
            loss(forward(inputs.index_select(0, batch)).float(), labels[batch]).backward()
            optimizer.step()
            if schedule:
                schedule.step()
    network.eval().zero_grad()

    def predict(rows):
        _set_up_torch(peer)
        size = 100 if images else 1000  # pieces that fit the cache are faster than all at once
        with torch.inference_mode():
            parts = [forward(tensor(rows[k : k + size])) for k in range(0, len(rows), size)]
            return torch.cat(parts).argmax(1).numpy()

    return predict


def image_shape(x) -> tuple[int, int, int]:
    return {784: (1, 28, 28), 3072: (3, 32, 32)}[x.shape[1]]


def _set_up_torch(peer) -> None:
    import torch

    # Before PyTorch starts its threads: this sets the caller's only, and new threads inherit it.
    torch.set_flush_denormal(True)
    if "one thread" in peer:
        torch.set_num_threads(1)


def _torch_mlp(settings, x, y):
    from torch import nn, optim

    dropout = settings.get("dropout", 0)
    dropout = dropout if isinstance(dropout, dict) else {"input": 0, "hidden": dropout}
    layers, widths = [nn.Dropout(dropout["input"])], [x.shape[1], *settings["hidden"]]
    for before, units in itertools.pairwise(widths):
        layers += [nn.Linear(before, units), nn.ReLU(inplace=True), nn.Dropout(dropout["hidden"])]
    layers = [layer for layer in layers if getattr(layer, "p", 1)]  # no dropout of nothing
    network = nn.Sequential(*layers, nn.Linear(widths[-1], int(y.max()) + 1))
    for layer in network:
        if isinstance(layer, nn.Linear):  # nnlab's initialisation, for equal accuracy
            nn.init.xavier_uniform_(layer.weight, 1 if layer is network[-1] else 2**0.5)
    rate = _learning_rate(settings)
    if settings["optimizer"] == "adam":
        return network, optim.Adam(network.parameters(), rate, fused=True), None
    return network, optim.SGD(network.parameters(), rate, momentum=0.9, fused=True), None


CNN = {"type": "cnn", "batch_size": 100, "optimizer": {"learning_rate": 0.5}, "weight_decay": 0.005}


def _torch_cnn(settings, x, y):
    """The network that nnlab trains with the settings in `CNN`."""
    import torch
    from torch import nn, optim

    layers, channels = [], settings.get("channels", [32, 64, 128])
    activation = nn.GELU() if settings.get("activation") == "gelu" else nn.ReLU(inplace=True)
    for before, width in itertools.pairwise([image_shape(x)[0], *channels]):
        layers += [nn.Conv2d(before, width, 3, padding=1, bias=False)]
        layers += [nn.MaxPool2d(2, ceil_mode=True), nn.BatchNorm2d(width), activation]
        layers += [nn.Conv2d(width, width, 3, padding=1, bias=False)]
        layers += [nn.BatchNorm2d(width), activation]
    network = nn.Sequential(*layers, nn.MaxPool2d(4), nn.Flatten(), nn.Linear(channels[-1], 10))
    network = network.to(memory_format=torch.channels_last)
    optimizer = optim.SGD(
        network.parameters(), 0.05, momentum=0.9, nesterov=True, weight_decay=5e-3, fused=True
    )
    total = settings["epochs"] * -(-len(x) // settings["batch_size"])
    one_cycle = optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: float(np.interp(step / total, [0, 0.2, 1], [0.1, 1, 0]))
    )
    return network, optimizer, one_cycle
