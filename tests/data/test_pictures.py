"""Folders of pictures, and images in another form than the training ones."""

import csv
import struct
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal
from PIL import Image

import nnlab
from nnlab.cli.main import main
from nnlab.core.errors import InputError
from nnlab.core.progress import silent
from nnlab.data import folders
from nnlab.data.new_rows import read_labelled, read_new_rows
from nnlab.data.readers import pictures

RANDOM = np.random.default_rng(0)
PHOTOS = np.stack(
    [
        np.asarray(
            Image.fromarray(RANDOM.integers(256, size=(4, 4, 3), dtype="u1")).resize((32, 32))
        )
        for _ in range(30)
    ]
)
PLANES = PHOTOS.transpose(0, 3, 1, 2).reshape(30, -1)
Y = np.arange(30) % 2


def fill(folder, count=12):
    suffixes = ["png", "JPG", "bmp", "tiff", "webp", "gif"]
    for colour in ("red", "blue"):
        (folder / colour).mkdir(parents=True)
        for k in range(count):
            picture = Image.new("RGB", (20 + k, 16 + k), colour)
            picture.paste("grey", (0, 0, 2 + k, 4))
            picture.save(folder / colour / f"{k}.{suffixes[k % 6]}")


def command(line, status=0):
    result = CliRunner().invoke(main, line, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_a_folder_through_every_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill(Path("paints"))
    Path("paints/red/notes.txt").write_text("Mostly red")
    assert "notes.txt" in command("init paints").stderr
    command("train paints-svm.yaml")
    with (nnlab.load("latest").path / "predictions.csv").open() as file:
        assert all(Path(row["file"]).parent.name == row["truth"] for row in csv.DictReader(file))
    assert "100.00%" in command("evaluate latest paints").stdout
    printed = command("predict latest paints")
    rows = list(csv.DictReader(printed.stdout.splitlines()))
    assert [Path(row["file"]).parent.name for row in rows] == [row["prediction"] for row in rows]
    assert len(rows) == 24
    assert "notes.txt" in printed.stderr
    assert "a subfolder for each class" in command("evaluate latest paints/red", status=2).stderr


def test_train_and_test_folders(tmp_path, load):
    root = tmp_path / "paints"
    fill(root / "Train", 6), fill(root / "test", 2), fill(root / "valid", 1)
    (root / "Train/red/0.png").rename(root / "Train/red/no suffix")
    dataset = load(root, image=[1, 8, 8])
    assert (len(dataset.train), len(dataset.test), dataset.layout.width) == (14, 4, 64)
    assert len(read_new_rows(root, dataset.layout).x) == 4
    (root / "Train/red/cut.png").write_bytes(b"\x89PNG")
    with pytest.raises(InputError, match=r"cut\.png: it is damaged"):
        load(root)


def test_a_class_may_be_called_train(tmp_path, load):
    fill(tmp_path / "vehicles", 3)
    (tmp_path / "vehicles/red").rename(tmp_path / "vehicles/train")
    assert load(tmp_path / "vehicles").layout.classes == ("blue", "train")


def test_other_processes_read_the_same_pixels(tmp_path, monkeypatch):
    paths = [str(tmp_path / f"{k}.png") for k in range(30)]
    for path, photo in zip(paths, PHOTOS, strict=True):
        Image.fromarray(photo).save(path)
    monkeypatch.setattr(pictures, "WORTH_SHARING", 0)
    assert_array_equal(pictures.read_pictures(paths, (3, 32, 32), silent).reshape(30, -1), PLANES)


def test_a_huge_picture_is_refused_unread(load, write):
    header = b"IHDR" + struct.pack(">2I5B", 10_000, 10_000, 8, 0, 0, 0, 0)
    chunks = (
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c))
        for c in (header, b"IDAT")
    )
    with pytest.raises(InputError, match="80,000,000 pixels"):
        read_new_rows(
            write(b"\x89PNG\r\n\x1a\n" + b"".join(chunks), "p.png"), load(x=PHOTOS, y=Y).layout
        )


@pytest.mark.parametrize("form", ["on white", "on grey paper", "on transparent", "as an array"])
def test_dark_ink_for_a_model_of_light_digits(form, load, digits, tmp_path):
    layout = load("mnist.small").layout
    digit = next(row for row in digits[0] if row.max() == 255).reshape(28, 28)
    source = tmp_path / "p.png"
    pixels = {
        "on grey paper": (200 - digit * 0.6).astype(np.uint8),
        "on transparent": np.dstack([0 * digit] * 3 + [digit]),
    }.get(form, 255 - digit)
    Image.fromarray(pixels).save(source)
    rows = read_new_rows(pixels if form == "as an array" else source, layout).x
    assert np.abs(rows - digit.ravel().astype(int)).max() <= 2
    assert_array_equal(read_new_rows(digits[0], layout).x, digits[0])


SCALES = {
    "bytes": PHOTOS,
    "unit": PHOTOS / 255,
    "signed": PHOTOS / 127.5 - 1,
    "normalised": (PHOTOS - PHOTOS.mean()) / PHOTOS.std(),
}


@pytest.mark.parametrize("trained", SCALES)
@pytest.mark.parametrize("given", SCALES)
def test_pixels_on_another_scale_are_refused(trained, given, load):
    layout = load(x=SCALES[trained], y=Y, test=None).layout
    if given == trained:
        assert all(len(read_new_rows(image, layout).x) for image in SCALES[given])
    else:
        with pytest.raises(InputError, match="Give them on that scale"):
            read_new_rows(SCALES[given], layout)


@pytest.mark.parametrize("trained", [PHOTOS, PLANES, PHOTOS.reshape(30, -1)])
def test_flat_colour_images_in_either_order(trained, load):
    dataset = load(x=trained, y=Y, test=None)
    assert_array_equal(dataset.train.x, PLANES)
    for given in (PLANES, PHOTOS.reshape(30, -1)):
        assert_array_equal(read_new_rows(given, dataset.layout).x, PLANES)
        assert_array_equal(read_new_rows(given[0], dataset.layout).x, PLANES[:1])


def test_a_table_of_pixels_for_a_model_of_bare_images(load):
    frame = pd.DataFrame(PLANES).add_prefix("p").assign(label=Y, id=range(30))
    rows = read_labelled(frame.iloc[:, np.r_[-1, -2, :3072]], load(x=PHOTOS, y=Y).layout)
    assert_array_equal(np.c_[rows.x, rows.y], np.c_[PLANES, Y])


def test_samples_replace_only_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill(Path("paints"), 3)
    for _ in range(2):
        command("data show paints --images sheet.png")
    assert "overwrite" in command("data show paints --images paints/red/0.png", status=2).stderr


def test_the_classes_may_lie_at_the_top_of_a_drive():
    drive = Path(Path.cwd().anchor)
    files = {str(drive / label / "1.png"): label for label in ("cat", "rat")}
    assert folders._sets(drive, list(files)) == {"": files}
