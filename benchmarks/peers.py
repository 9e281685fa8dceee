"""The other tools, each used the fastest way that we know. Imports are late: some are timed."""

import warnings

import numpy as np


def scaled(x, x_test):
    """As `scale: auto` does it, in float32."""
    if x.dtype == np.uint8:
        return x / np.float32(255), x_test / np.float32(255)
    mean, deviation = x.mean(axis=0), x.std(axis=0)
    return (((each - mean) / deviation).astype(np.float32) for each in (x, x_test))


def svm(peer, x, y, kernel="rbf", C=10):
    """A fitted estimator, and its prediction function."""
    if peer == "intelex":
        from sklearnex.svm import SVC, SVR
    else:
        from sklearn.svm import SVC, SVR
    machine = SVR if y.dtype.kind == "f" else SVC
    if peer != "precomputed":
        model = machine(kernel=kernel, C=C, cache_size=2000).fit(x, y)
        return model, model.predict

    gamma, squares = 1 / (x.shape[1] * x.var()), np.einsum("ij,ij->i", x, x)

    def kernel_with(rows):  # in float32 and in place: faster than sklearn.metrics.pairwise
        values = rows @ x.T
        if kernel == "rbf":
            values *= 2 * gamma
            values -= gamma * squares
            values -= gamma * np.einsum("ij,ij->i", rows, rows)[:, None]
            np.exp(values, out=values)
        return values

    model = machine(kernel="precomputed", C=C, cache_size=2000).fit(kernel_with(x), y)
    return model, lambda rows: model.predict(kernel_with(rows))


def sklearn_mlp(x, y, hidden, optimizer, batch_size, epochs):
    from sklearn.neural_network import MLPClassifier

    model = MLPClassifier(
        hidden,
        solver="adam" if optimizer == "adam" else "sgd",
        learning_rate_init=0.001 if optimizer == "adam" else 0.01,
        nesterovs_momentum=False,
        alpha=0,
        batch_size=min(batch_size, len(x)),
        max_iter=epochs,
        n_iter_no_change=epochs,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore"):
        return model.fit(x, y).predict


def torch_mlp(x, y, hidden, optimizer, batch_size, epochs, dropout=(0, 0)):
    import torch
    from torch import nn

    torch.manual_seed(0)
    layers, width = [nn.Dropout(dropout[0])] * bool(dropout[0]), x.shape[1]
    for units in hidden:
        layers += [nn.Linear(width, units), nn.ReLU()] + [nn.Dropout(dropout[1])] * bool(dropout[1])
        width = units
    model = nn.Sequential(*layers, nn.Linear(width, int(y.max()) + 1))
    for layer in model:
        if isinstance(layer, nn.Linear):  # nnlab's initialisation, for equal accuracy
            nn.init.xavier_uniform_(layer.weight, 1 if layer is model[-1] else 2**0.5)
    if optimizer == "adam":
        steps = torch.optim.Adam(model.parameters(), fused=True)
    else:
        steps = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9, fused=True)
    return _torch_train(model, steps, torch.from_numpy, x, y, batch_size, epochs)


def torch_cnn(x, y, shape, batch_size, epochs):
    """The network of `type: cnn`: eager, channels-last, float32."""
    import torch
    from torch import nn

    torch.manual_seed(0)
    layers, before = [], shape[0]
    for width in (32, 64, 128):
        layers += [nn.Conv2d(before, width, 3, padding=1, bias=False)]
        layers += [nn.MaxPool2d(2, ceil_mode=True), nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
        layers += [nn.Conv2d(width, width, 3, padding=1, bias=False)]
        layers += [nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
        before = width
    model = nn.Sequential(*layers, nn.MaxPool2d(4), nn.Flatten(), nn.Linear(128, 10))
    model = model.to(memory_format=torch.channels_last)
    steps = torch.optim.SGD(
        model.parameters(), 0.05, momentum=0.9, nesterov=True, weight_decay=5e-3, fused=True
    )
    total = epochs * -(-len(x) // batch_size)
    one_cycle = torch.optim.lr_scheduler.LambdaLR(
        steps, lambda step: np.interp(step / total, [0, 0.2, 1], [0.1, 1, 0])
    )

    def images(rows):
        return torch.from_numpy(rows).view(-1, *shape).contiguous(memory_format=torch.channels_last)

    return _torch_train(model, steps, images, x, y, batch_size, epochs, one_cycle, smoothing=0.2)


def _torch_train(model, steps, tensor, x, y, batch_size, epochs, schedule=None, smoothing=0.0):
    import torch

    torch.set_flush_denormal(True)
    x, y = tensor(x), torch.from_numpy(y)
    for _ in range(epochs):
        for batch in torch.randperm(len(x)).split(batch_size):
            steps.zero_grad()
            z = model(x[batch])
            torch.nn.functional.cross_entropy(z, y[batch], label_smoothing=smoothing).backward()
            steps.step()
            if schedule:
                schedule.step()
    torch.set_flush_denormal(False)
    model.eval()

    @torch.inference_mode()
    def predict(rows):
        parts = tensor(rows).split(100 if x.ndim == 4 else 2048)
        return torch.cat([model(part).argmax(1) for part in parts]).numpy()

    return predict


def score(predicted, truth) -> float:
    """Accuracy, or in regression the root mean squared error."""
    if truth.dtype.kind == "f":
        return float(np.sqrt(np.mean((predicted.ravel() - truth) ** 2)))
    return float(np.mean(predicted == truth))
