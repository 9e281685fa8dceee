"""`scale: auto` suits the images and the model."""

import numpy as np
import pytest

import nnlab

MLP = {"type": "mlp", "hidden": 16, "epochs": 20, "optimizer": {"learning_rate": 0.01}}


@pytest.fixture
def run(tmp_path):
    return lambda **config: nnlab.train(config, out=tmp_path)


@pytest.mark.parametrize("offset", [0, 273.15, 1e4])
@pytest.mark.parametrize("model", [MLP, {"type": "svm", "kernel": "polynomial"}])
def test_an_offset_does_not_matter_to_images(model, offset, run):
    random = np.random.default_rng(0)
    y, x = np.arange(300) % 3, 10 * random.random((300, 6, 6))
    x[np.arange(300), y] += 8
    assert run(data={"x": x + offset, "y": y}, model=model).report["test"]["accuracy"] > 0.9


def inputs(run, x, **config):
    pipeline = run(data={"x": x, "y": np.arange(len(x)) % 2}, **config).predictor.pipeline
    return pipeline.finish(pipeline.begin(x.reshape(len(x), -1)))


def test_only_a_network_on_photographs_gets_centred_channels(run, digits):
    tints = np.array([60, 100, 140]).reshape(3, 1, 1)
    photos = (np.random.default_rng(0).integers(100, size=(200, 3, 5, 5)) + tints).astype("u1")
    centred = inputs(run, photos, model=MLP)
    assert centred.mean(axis=(0, 2, 3)) == pytest.approx([0, 0, 0], abs=0.05)
    assert centred.std(axis=(0, 2, 3)) == pytest.approx([1, 1, 1], abs=0.05)
    assert inputs(run, photos, model="svm") == pytest.approx(photos / 255)
    assert inputs(run, photos, model=MLP, scale="pixels") == pytest.approx(photos / 255)
    ink = digits[0][:50].reshape(50, 1, 28, 28)
    assert inputs(run, ink, model=MLP) == pytest.approx(ink / 255)
