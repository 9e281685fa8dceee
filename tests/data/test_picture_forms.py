"""Folders as archives lay them out, and pictures as cameras and scanners save them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

import nnlab
from nnlab.core.errors import InputError
from nnlab.data.new_rows import read_labelled, read_new_rows


def pets(root, folders):
    """Five pictures in each folder. A * stands for cat and for dog."""
    names = {name.replace("*", pet) for name in folders.split() for pet in ("cat", "dog")}
    for number, name in enumerate(sorted(names)):
        (root / name).mkdir(parents=True, exist_ok=True)
        for k in range(5):
            Image.new("L", (4, 4), 130 + 5 * number + k).save(root / name / f"{k}.png")
    return root


@pytest.mark.parametrize(
    ("folders", "train", "test"),
    [
        ("train_images/* test_images/*", 10, 10),
        ("TrainImages/* TestImages/*", 10, 10),
        ("pets-train-v2/* pets-test-v2/*", 10, 10),
        ("* pets/*", 8, 2),
        ("PetImages/*", 8, 2),
        ("archive/PetImages/* archive/PetImages/copy/*", 8, 2),
        ("data/train/* data/test/*", 10, 10),
        ("train/* test/* pets/train/* pets/test/*", 10, 10),
        ("seg_train/seg_train/* seg_test/seg_test/* seg_pred/seg_pred", 10, 10),
        ("train/* test/cat", 10, 5),
        ("train/* val/* test/unknown", 10, 10),
        ("* cat/more", 12, 3),
    ],
)
def test_the_classes_are_found(folders, train, test, tmp_path, load):
    dataset = load(pets(tmp_path / "pets", folders))
    assert dataset.layout.classes == ("cat", "dog")
    assert (len(dataset.train), len(dataset.test)) == (train, test)


@pytest.mark.parametrize("folder", ["test", "test1", "test/unknown", "test/test"])
def test_unlabelled_test_pictures_point_to_predict(folder, tmp_path, load):
    root = pets(tmp_path / "pets", f"train/* {folder}")
    dataset = load(root)
    assert (len(dataset.train), len(dataset.test)) == (8, 2)
    assert any("nnlab predict" in note for note in dataset.notes)
    assert len(read_new_rows(root, dataset.layout).x) == 5
    with pytest.raises(InputError, match="no labels"):
        read_labelled(root, dataset.layout)


def test_two_levels_that_could_be_the_classes_are_refused(tmp_path, load):
    with pytest.raises(InputError, match="clearly classes"):
        load(pets(tmp_path / "pets", "first/* second/*"))


def saved(folder, pictures):
    folder.mkdir(parents=True)
    for k, picture in enumerate(pictures):
        picture = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
        picture.save(folder / f"{k:03}.{'tif' if picture.mode in 'IF' else 'png'}")
    return folder


@pytest.fixture(scope="module")
def mnist(load):
    return load("mnist.small")


def scan(digit, margin=0, frame=0):
    page = ImageOps.expand(Image.fromarray(255 - digit), margin, 255)
    return ImageOps.expand(page.resize((2 * page.width, 2 * page.height)), frame, 0)


SHADES = {
    "8 bits in 16": lambda digit: digit.astype("u2"),
    "8 bits in 32": lambda digit: digit.astype("i4"),
    "12 bits in 16": lambda digit: digit.astype("u2") * 16,
    "16 bits": lambda digit: digit.astype("u2") * 257,
    "floats to 1": lambda digit: digit.astype("f4") / 255,
    "floats to 4095": lambda digit: digit.astype("f4") * 16,
    "dim paper": lambda digit: (95 - digit * 0.33).astype("u1"),
    "chalk on grey": lambda digit: (70 + digit * 0.6).astype("u1"),
    "faint ink": lambda digit: digit // 3,
}


def test_other_shades_give_the_same_pixels(mnist, tmp_path):
    x = mnist.test.x[:20].reshape(-1, 28, 28)
    folder = saved(tmp_path / "new", [form(digit) for form in SHADES.values() for digit in x])
    read = read_new_rows(folder, mnist.layout).x.reshape(len(SHADES), *x.shape)
    for name, images in zip(SHADES, read, strict=True):
        assert np.abs(images - x.astype(int)).max() <= 4, name


@pytest.mark.parametrize("brightest", [100, 20])
def test_dim_pictures_are_read_for_prediction_as_in_training(brightest, tmp_path, load):
    x = np.random.default_rng(0).integers(brightest + 1, size=(2, 5, 8, 8), dtype=np.uint8)
    for name, pictures in zip("ab", x, strict=True):
        saved(tmp_path / "night" / name, pictures)
    dataset = load(tmp_path / "night", test=None)
    assert_array_equal(read_labelled(tmp_path / "night", dataset.layout).x, dataset.train.x)


def test_a_dark_picture_keeps_the_depth_of_the_training_files(tmp_path, load):
    for name, shade in {"dark": 160, "light": 4000}.items():
        saved(tmp_path / "scans" / name, [np.full((4, 4), shade, "u2")] * 3)
    dataset = load(tmp_path / "scans", test=None)
    assert set(dataset.train.x.ravel()) == {10, 250}
    assert (read_new_rows(tmp_path / "scans/dark/000.png", dataset.layout).x == 10).all()


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [(np.eye(4, dtype="u1") * 9, "far darker"), (np.eye(4, dtype="f4") * 2 - 1, "black as 0")],
)
def test_files_on_an_unknown_scale_are_refused(pixels, cause, tmp_path, load):
    layout = load(pets(tmp_path / "pets", "*")).layout
    with pytest.raises(InputError, match=cause):
        read_new_rows(saved(tmp_path / "new", [pixels]), layout)


def test_a_wide_margin_is_cut_down(mnist, tmp_path):
    config = {"data": "mnist.small", "model": "svm"}
    run = nnlab.train(config, out=tmp_path / "results")
    x = mnist.test.x[:100].reshape(-1, 28, 28)
    for margin in (4, 10, 20):
        folder = saved(tmp_path / str(margin), (scan(digit, margin) for digit in x))
        assert (run.predict(folder) == run.predict(x)).mean() > 0.9


@pytest.mark.parametrize(
    ("form", "cause"),
    [({"frame": 2}, "a frame"), ({"margin": 60}, "all margin"), ({"margin": (14, 0)}, "stretched")],
)
def test_what_cannot_be_mended_is_refused(form, cause, mnist, tmp_path):
    for k, digit in enumerate(mnist.test.x[:10].reshape(-1, 28, 28)):
        with pytest.raises(InputError, match=rf"000\.png .*{cause}"):
            read_new_rows(saved(tmp_path / str(k), [scan(digit, **form)]), mnist.layout)


@pytest.mark.parametrize("shift", [(0, 0), (3, -3), (-4, 0), (0, 5)])
def test_shifted_digits_are_left_alone(shift, mnist):
    x = np.r_[mnist.train.x, mnist.test.x].reshape(-1, 28, 28)
    cut = np.roll(np.pad(x, ((0, 0), (5, 5), (5, 5))), shift, (1, 2))[:, 5:-5, 5:-5]
    for images in (cut, np.roll(x, shift, (1, 2))):
        assert_array_equal(read_new_rows(images, mnist.layout).x, images.reshape(len(x), -1))


def test_an_object_that_fills_the_image_is_no_paper(load):
    bags = np.zeros((20, 28, 28), "u1")
    bags[:, 8:20] = 255
    full = np.full((28, 28), 255, "u1")
    full[:4], full[10:20, 5:23] = 0, 90
    layout = load(x=bags, y=np.arange(20) % 2).layout
    assert layout.look.background == "dark"
    assert_array_equal(read_new_rows(full, layout).x[0], full.ravel())
