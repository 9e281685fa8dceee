import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from nnlab.core.errors import InputError
from nnlab.data.new_rows import read_labelled, read_new_rows

COLOUR = np.random.default_rng(0).integers(0, 256, (4, 6, 8, 3), dtype=np.uint8)
FLAT = COLOUR.transpose(0, 3, 1, 2).reshape(4, -1)


def read_inputs(source, layout):
    return read_new_rows(source, layout).x


@pytest.fixture
def layout(load, write):
    return load(write("a,colour,b,label\n1,red,2,no\n3,blue,4,yes\n", "t.csv"), test=None).layout


@pytest.fixture
def images(load):
    return load(x=COLOUR, y=[0, 1, 0, 1], test=None).layout


def test_columns_are_matched_by_name_and_no_row_is_dropped(layout, write):
    path = write("B,note,colour,a\n2,x,red,1\n,y,,3\n5,z,green,\n")
    expected = [[1, 1, 2], [3, np.nan, np.nan], [np.nan, np.nan, 5]]
    assert_array_equal(read_inputs(path, layout), expected)


def test_a_gap_in_a_single_column_is_a_row(load, write):
    rows = read_new_rows(write("speed\n4\n\nNA\n7\n\n"), load("cars").layout)
    assert_array_equal(rows.x[:, 0], [4, np.nan, 7])
    assert rows.is_data.tolist() == [True, False, True, True]


@pytest.mark.parametrize(("text", "expected"), [("speed\n1,5\n2,5", [1.5, 2.5]), ("7\n8", [7, 8])])
def test_a_single_column_is_not_split(text, expected, load, write):
    assert read_inputs(write(text), load("cars").layout)[:, 0].tolist() == expected


def test_a_missing_column_is_named(layout, write):
    with pytest.raises(InputError, match="no column b"):
        read_inputs(write("a,colour,c\n1,red,2\n"), layout)


def test_labels_may_be_blank_for_prediction_but_not_for_scoring(layout, write):
    path = write("a,colour,b,label\n1,red,2,\n")
    assert read_inputs(path, layout).tolist() == [[1, 1, 2]]
    with pytest.raises(InputError, match="label is blank in every row"):
        read_labelled(path, layout)
    with pytest.raises(InputError, match="no labels"):
        read_labelled(write("a,colour,b\n1,red,2\n"), layout)


def test_one_row_in_any_form(layout, write):
    row = {"b": 2, "a": 1, "colour": "red"}
    forms = [[1, "red", 2], [[1, "red", 2]], pd.Series(row), pd.DataFrame([row]), write("1,red,2")]
    for form in forms:
        assert read_inputs(form, layout).tolist() == [[1, 1, 2]]
    with pytest.raises(InputError, match="2 columns, but the model takes 3"):
        read_inputs([[1, 2]], layout)


def test_a_file_with_a_test_set_gives_that_set(forms, load):
    dataset = load(forms / "iris" / "course.rdata")
    for path in (forms / "iris" / "labels_onehot_only.rdata", forms / "expected_test.csv"):
        assert_array_equal(read_inputs(path, dataset.layout), dataset.test.x)
        assert_array_equal(read_labelled(path, dataset.layout).y, dataset.test.y)


def test_images_flat_or_shaped_and_one_or_many(images):
    for batch in (FLAT, COLOUR, COLOUR.transpose(0, 3, 1, 2)):
        assert_array_equal(read_inputs(batch, images), FLAT, strict=True)
        assert_array_equal(read_inputs(batch[0], images), FLAT[:1], strict=True)
    with pytest.raises(InputError, match="the model takes"):
        read_inputs(COLOUR.transpose(0, 2, 1, 3), images)


def test_pictures(images, layout, tmp_path, write):
    paths = [tmp_path / f"{number}.PNG" for number in range(4)]
    for path, pixels in zip(paths, COLOUR, strict=True):
        Image.fromarray(pixels).save(path)
    assert_array_equal(read_inputs(tmp_path, images), FLAT)
    assert_array_equal(read_inputs(paths[::-1], images), FLAT[::-1])
    Image.new("L", (80, 60), 200).save(tmp_path / "large.jpg")
    Image.fromarray(np.full((6, 8), 200 * 257, np.uint16)).save(tmp_path / "deep.png")
    assert (read_inputs([tmp_path / "large.jpg", tmp_path / "deep.png"], images) == 200).all()
    with pytest.raises(InputError, match="trained on a table"):
        read_inputs(paths[0], layout)
    with pytest.raises(InputError, match=r"cut\.png"):
        read_inputs(write(paths[0].read_bytes()[:90], "cut.png"), images)


@pytest.mark.parametrize(("black", "white"), [(0, 1), (-1, 1), (0, 16)])
def test_pictures_take_the_scale_of_the_training_images(black, white, load, tmp_path):
    shades = np.linspace(black, white, 16).reshape(4, 2, 2)
    layout = load(x=shades, y=[0, 1, 0, 1], test=None).layout
    Image.fromarray(np.uint8([[0, 255], [255, 0]])).save(tmp_path / "p.png")
    assert read_inputs(tmp_path / "p.png", layout).tolist() == [[black, white, white, black]]


def test_a_column_does_not_stand_in_for_one_that_is_named_alike(load, write):
    layout = load(write("CD4+,CD4-,b,label\n1,2,3,no\n4,5,6,yes\n"), test=None).layout
    for header in ("CD4+,b", "cd4,b"):
        with pytest.raises(InputError, match=r"no column CD4-\. Its columns"):
            read_inputs(write(f"{header}\n1,2\n"), layout)


def test_blank_rows_are_not_skipped_silently(layout, write, caplog):
    read_inputs(write('a,colour,b,note\n1,red,2,"two\nlines"\n3,red,4,"and\nmore"\n\n'), layout)
    assert not caplog.text
    assert len(read_inputs(write("a,colour,b\n1,red,2\n,,\nNA,,\n3,red,4\n"), layout)) == 3
    assert "gets an empty prediction (line 3)" in caplog.text


def test_several_files_may_spell_a_kept_column_differently(layout, write):
    first = write("id,a,colour,b\n7,1,red,2\n", "first.csv")
    second = write("a,colour,b,ID\n3,blue,4,8\n", "second.csv")
    assert read_new_rows([first, second], layout, ["id", "a"]).kept == {
        "id": ["7", "8"],
        "a": ["1", "3"],
    }


def test_transposed_images_are_turned_back_and_no_others(load, digits, caplog):
    x, y = digits
    layout, new = load(x=x[:600], y=y[:600], test=None).layout, x[600:700]
    images = new.reshape(-1, 28, 28)
    assert_array_equal(read_inputs(images.swapaxes(1, 2), layout), new)
    assert_array_equal(read_inputs(images.swapaxes(1, 2).reshape(100, -1), layout), new)
    assert "are transposed" in caplog.text
    one_class = [x[600:][y[600:] == label][:20] for label in range(10)]
    for others in (new, np.rot90(images, 1, (1, 2)), np.roll(images, 2, 2), *one_class):
        assert_array_equal(read_inputs(others, layout), others.reshape(-1, 784))


def test_a_class_may_be_the_transpose_of_another(load):
    bars = np.zeros((60, 14, 14), np.uint8)
    bars[:, 2:12, 6:8] = np.random.default_rng(0).integers(200, 256, (60, 10, 2))
    lying = bars[:20].swapaxes(1, 2)
    layout = load(x=np.concatenate([bars, lying]), y=np.arange(80) // 60, test=None).layout
    assert layout.look.class_means is not None
    assert_array_equal(read_inputs(lying, layout), lying.reshape(20, -1))
