"""Images, the shipped configs and old runs give nnlab's predictions in onnxruntime."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import nnlab
from nnlab.config.data import Data
from nnlab.data.loading import load_dataset
from nnlab.data.new_rows import read_new_rows
from tests.export.exporting import assert_same_predictions, visits
from tests.format1.test_format1 import RUNS, rows_of

CONFIGS = Path(__file__).parents[2] / "configs"
PORTFOLIO = sorted(Path(nnlab.__file__).parent.glob("portfolio/*/*.yaml"))
PORTFOLIO = [path for path in PORTFOLIO if path.parent.name != "pretrained"]
SHIPPED = [path for path in sorted(CONFIGS.rglob("*.yaml")) if "pretrained" not in path.name]


@pytest.fixture(scope="module")
def few_images(real_data):
    """Sixty images of a named set to train on, and twelve others."""
    sets = {}

    def of(name):
        if name not in sets:
            data = load_dataset(Data(path=name if "mnist" in name else str(real_data(name))), 0)
            rows = data.train.take(np.random.default_rng(0).permutation(len(data.train))[:72])
            x = rows.x.reshape(-1, *data.layout.image)
            sets[name] = {"x": x[:60], "y": rows.y[:60], "test": "none"}, x[60:]
        return sets[name]

    return of


def cut_down(recipe):
    """At most two epochs, and a sweep's own settings without its search."""
    recipe.pop("sweep", None)
    model = recipe["model"] = {"type": m} if isinstance(m := recipe["model"], str) else m
    if model["type"] in ("mlp", "cnn"):
        model["epochs"] = 2
    for member in model.get("members", ()):
        cut_down(member)
    return recipe


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.relative_to(CONFIGS).as_posix())
def test_a_shipped_config(path, few_images, tmp_path):
    config = yaml.safe_load(path.read_text("utf-8"))
    name = config["data"]["path"] if isinstance(config["data"], dict) else config["data"]
    if path.parent.name == "course":
        rows = pd.read_csv(CONFIGS.parent / f"data/{name}.csv")
    else:
        data, rows = few_images(name)
        config = cut_down(config) | {"data": data, "validation": {"holdout": 0.3}, "refit": False}
    assert_same_predictions(nnlab.train(config, tmp_path), rows, tmp_path, tolerance=1e-3)


@pytest.mark.parametrize("path", PORTFOLIO, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_member_that_auto_can_choose(path, few_images, tmp_path):
    config = cut_down(yaml.safe_load(path.read_text("utf-8")))
    if name := {"drawings": "mnist.small", "photographs": "cifar10-small"}.get(path.parent.name):
        data, rows = few_images(name)
    else:
        (table, values), rows = visits(), visits(40, seed=1)[0]
        data = {"x": table, "y": np.digitize(values, [0.5, 1.5]), "test": "none"}
    config |= {"data": data | config.get("data", {}), "validation": {"holdout": 0.3}}
    assert_same_predictions(nnlab.train(config, tmp_path), rows, tmp_path, tolerance=1e-3)


@pytest.mark.parametrize("folder", RUNS, ids=lambda folder: folder.name)
def test_a_run_of_format_1(folder, tmp_path):
    run, source = nnlab.load(folder), rows_of(folder)
    if source.suffix == ".csv":
        rows = pd.read_csv(source)
    else:
        rows = read_new_rows(source, run.predictor.layout).x
    assert_same_predictions(run, rows, tmp_path)


def blobs(shape, rows=60):
    """Smooth pictures in bytes, whose class is where they are bright."""
    random = np.random.default_rng(0)
    y = np.arange(rows) % 3
    down, across = np.indices(shape[1:])
    waves = np.cos((down + 2 * across) / 4 + 2 * y[:, None, None, None])
    x = (1 + waves) * random.uniform(40, 100, (rows, shape[0], 1, 1))
    return (x + random.uniform(0, 20, x.shape)).astype(np.uint8), y


CNN = {"type": "cnn", "channels": [4, 8], "epochs": 10, "batch_size": 16}
AVERAGED = {"shift": 1, "flip": True, "average": True}


@pytest.mark.parametrize(
    "recipe",
    [
        {
            "model": CNN | {"activation": "gelu", "residual": True},
            "features": ["whiten"],
            "augment": AVERAGED,
        },
        {
            "model": "svm",
            "features": ["deskew", {"patches": {"filters": 8, "size": 3}}],
            "augment": AVERAGED,
        },
        {"model": {"type": "svm", "kernel": "laplacian"}, "scale": "centred", "augment": AVERAGED},
        {"model": "kernel_ridge", "features": [{"gradients": {"filters": 8, "size": 2}}]},
        {"model": "kernel_ridge", "features": [{"pca": {"components": 5}}], "scale": "standard"},
        {
            "model": {
                "type": "blend",
                "members": [{"model": CNN}, {"model": "svm", "augment": AVERAGED}],
            }
        },
    ],
    ids=str,
)
@pytest.mark.parametrize("shape", [(3, 9, 14), (1, 13, 5)], ids=str)
def test_images_of_odd_shapes(recipe, shape, tmp_path):
    x, y = blobs(shape)
    config = {"data": {"x": x, "y": y, "test": "none"}, "validation": {"holdout": 0.3}} | recipe
    assert len(set(assert_same_predictions(nnlab.train(config, tmp_path), x, tmp_path))) > 1


def test_flat_rows_are_taken_as_the_training_rows_were_laid_out(tmp_path):
    x, y = blobs((3, 9, 14))
    rows = np.moveaxis(x, 1, -1).reshape(len(x), -1) / 256
    rows[::7, 5] = np.nan
    data = {"x": rows, "y": y, "image": [3, 9, 14]}
    run = nnlab.train({"data": data, "model": CNN}, tmp_path)
    assert run.predictor.layout.look.channels_last
    assert_same_predictions(run, rows, tmp_path)
