"""The pretrained step: on tiny models made here, and on the real DINOv2."""

import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import nnlab
from nnlab.cli import terminal
from nnlab.cli.main import main
from nnlab.config.loading import load_config
from nnlab.data.loading import load_dataset
from nnlab.experiment.workbench import training_set
from nnlab.features import pretrained
from nnlab.pretrained import finding
from nnlab.tuning.auto import embedding

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
encoder = pytest.importorskip("nnlab.pretrained.encoder")

SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
VIT = SIZES | {"intermediate_size": 16, "image_size": 16, "patch_size": 4}
MODELS = {
    "vit": lambda t: t.ViTForImageClassification(t.ViTConfig(**VIT)),  # which has no pooler
    "clip": lambda t: t.CLIPModel(t.CLIPConfig(vision_config=VIT, text_config=SIZES)),
    "resnet": lambda t: t.ResNetModel(t.ResNetConfig(hidden_sizes=[16], depths=[1])),
    "text": lambda t: t.BertModel(t.BertConfig(vocab_size=9, intermediate_size=16, **SIZES)),
}


def save_model(kind="vit", seed=0):
    torch.manual_seed(seed)
    MODELS[kind](transformers).save_pretrained("tiny")
    preprocessor = {"image_mean": [0.5] * 3, "image_std": [0.25] * 3, "size": {"height": 16}}
    Path("tiny/preprocessor_config.json").write_text(json.dumps(preprocessor))


def forget():
    """As a new process would have."""
    pretrained._store.cache_clear()
    pretrained._encoder.cache_clear()


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NNLAB_CACHE", str(tmp_path / "cache"))
    forget()
    y = np.arange(50) % 2
    x = np.random.default_rng(0).integers(150, size=(50, 3, 8, 8)).astype(np.uint8)
    x[np.arange(50), y] += 100  # red or green
    np.savez("pictures.npz", x=x, y=y)
    return x


@pytest.fixture
def embedded(monkeypatch):
    """The size of each batch that goes through a model."""
    batches, call = [], encoder.Encoder.__call__
    monkeypatch.setattr(
        encoder.Encoder, "__call__", lambda self, x: batches.append(len(x)) or call(self, x)
    )
    return batches


def config(step="tiny", **keys):
    return {"data": "pictures.npz", "features": [{"pretrained": step}], "model": "svm"} | keys


@pytest.mark.parametrize("kind", ["vit", "clip", "resnet"])
def test_each_kind_of_model_gives_the_same_embeddings_in_a_new_process(kind, pictures):
    save_model(kind)
    run = nnlab.train(config({"model": "tiny", "size": 24}))
    assert run.report["test"]["accuracy"] == 1
    before = run.outputs(pictures)
    forget()
    shutil.rmtree("cache")
    assert nnlab.load("latest").outputs(pictures) == pytest.approx(before, abs=0.02)


def test_each_image_is_embedded_once_for_all_folds_trials_and_runs(embedded, pictures):
    save_model()
    space = {"model.type": ["svm", "linear", "mlp"], "scale": ["auto", "none"]}
    run = nnlab.sweep(config(validation={"folds": 3}, sweep={"space": space}), workers=1)
    assert {trial["status"] for trial in run.report["sweep"]["trials"]} == {"done"}
    forget()
    run.predict(pictures.astype(float))
    assert sum(embedded) == 50


@pytest.mark.parametrize(
    ("validation", "seconds", "rows", "computed"),
    [
        ({"holdout": 0.2}, 1000, 40, 50),
        ({"holdout": 0.2}, -1, 6, 16),
        ({"folds": 5}, 1000, 40, 50),
        ({"folds": 5}, -1, 0, 16),
    ],
)
def test_auto_counts_only_rows_that_every_split_can_use(
    validation, seconds, rows, computed, embedded, monkeypatch
):
    save_model()
    monkeypatch.setattr(embedding, "BATCH", 8)
    settings = load_config(
        config(data={"path": "pictures.npz", "test": "none"}, validation=validation)
    )
    training = training_set(load_dataset(settings.data, seed=0), settings)
    result = embedding.embed(settings.features[0], training, 0, seconds, 0, lambda *_: None)
    assert (result.rows, sum(embedded)) == (rows, computed)


@pytest.mark.parametrize("damage", ["a vector", "the file"])
def test_a_damaged_cache_costs_only_time(damage, embedded, pictures):
    save_model()
    step = nnlab.train(config()).predictor.pipeline.embedding
    before, [file] = step(pictures), Path("cache").rglob("*.sqlite")
    content = file.read_bytes().replace(before[7].tobytes(), before[8].tobytes())
    file.write_bytes(content if damage == "a vector" else b"rubbish" * 999)
    forget()
    assert step(pictures) == pytest.approx(before, abs=0.05)
    assert sum(embedded) == (51 if damage == "a vector" else 100)


def test_the_command_shows_progress_and_says_that_outside_data_was_used(monkeypatch):
    save_model()
    monkeypatch.setattr(terminal, "SECONDS_BETWEEN_LINES", 0)
    Path("config.yaml").write_text(json.dumps(config()))
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    result = CliRunner().invoke(main, ["train", "../config.yaml"])
    assert "embedding images: 0/" in result.stderr
    assert "with outside data" in result.stdout
    assert "pretrained + svm" in CliRunner().invoke(main, ["list"]).stdout


def test_a_model_that_has_changed_is_refused(pictures):
    save_model()
    run = nnlab.train(config())
    save_model(seed=1)
    forget()
    with pytest.raises(nnlab.InputError, match="tiny has changed"):
        run.predict(255 - pictures)


def test_neither_pickles_nor_the_models_own_code_are_run():
    save_model()
    settings = json.loads(Path("tiny/config.json").read_text())
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    Path("tiny/config.json").write_text(json.dumps(settings | own))
    Path("tiny/own.py").write_text("open('ran', 'w').close()")
    with pytest.raises(nnlab.InputError, match="cannot be loaded"):
        nnlab.train(config())
    assert not Path("ran").exists()
    Path("tiny/model.safetensors").rename("tiny/pytorch_model.bin")
    with pytest.raises(nnlab.InputError, match=r"no model\.safetensors"):
        nnlab.train(config())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "not a model of images"),
        ({"augment": {"flip": True}}, "takes no augment"),
        ({"features": ["whiten", "pretrained"]}, "must be the first step"),
        ({"data": "iris"}, "needs images"),
        ({"model": "cnn"}, "cnn needs images"),
        ({"features": [{"pretrained": "not a/name/at all"}]}, "neither a folder nor a model"),
    ],
)
def test_what_cannot_work_is_refused(keys, message):
    save_model("text")
    with pytest.raises(nnlab.InputError, match=message):
        nnlab.train(config(**keys))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(finding, "find_spec", lambda name: None)
    with pytest.raises(nnlab.InputError, match="`pretrained` extra"):
        nnlab.train(config())


def test_the_command_ends_without_complaints_from_pytorch():
    save_model()
    Path("config.yaml").write_text(json.dumps(config("tiny")))
    argv = [sys.executable, "-m", "nnlab", "train", "config.yaml"]
    result = subprocess.run(argv, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0 and "leak" not in result.stderr


class NoSuchModel(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)


@pytest.mark.parametrize(
    ("online", "status", "remedy"),
    [(False, 1, "Check the network"), (True, 2, "Check its spelling")],
)
def test_no_network_or_an_unknown_model_gets_one_message(online, status, remedy, monkeypatch):
    Path("config.yaml").write_text(json.dumps(config("some/model")))
    with HTTPServer(("127.0.0.1", 0), NoSuchModel, bind_and_activate=False) as hub:
        hub.server_bind()
        if online:
            hub.server_activate()
            threading.Thread(target=hub.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", "hub")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        argv = [sys.executable, "-m", "nnlab", "train", "config.yaml"]
        result = subprocess.run(argv, capture_output=True, text=True, timeout=120)
        if online:
            hub.shutdown()
    assert result.returncode == status
    assert remedy in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize("bfloat16", [False, True])
def test_dinov2_gives_the_class_token_of_its_own_recipe(bfloat16, digits, monkeypatch):
    monkeypatch.setattr(encoder, "has_bfloat16", lambda: bfloat16)
    x = digits[0][:3].reshape(3, 28, 28)
    data = {"x": x, "y": [0, 1, 1], "test": "none"}
    plain = {"validation": "none", "calibrate": False, "model": "svm"}
    try:
        run = nnlab.train({"data": data, "features": ["pretrained"], **plain})
    except nnlab.RunError as error:
        pytest.skip(str(error))
    step = run.predictor.pipeline.embedding
    assert len(run.report["facts"]["pretrained_revision"]) == 40
    resized = [Image.fromarray(each).resize((168, 168), Image.BICUBIC).convert("RGB") for each in x]
    pixels = (np.array(resized) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    model = transformers.AutoModel.from_pretrained(finding.find(step.model, step.revision).folder)
    with torch.no_grad():
        theirs = model(torch.tensor(pixels).permute(0, 3, 1, 2).float()).pooler_output.numpy()
    error = np.linalg.norm(step(x[:, None]) - theirs, axis=1) / np.linalg.norm(theirs, axis=1)
    assert error.max() < 0.15
