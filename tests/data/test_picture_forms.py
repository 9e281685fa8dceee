"""Folders as archives lay them out, and pictures as cameras and scanners save them."""

import pytest
from PIL import Image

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
