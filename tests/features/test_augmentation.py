import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from nnlab.config.augment import Augment
from nnlab.features.augmentation import Distortions, cutmix, distort, views, virtual_examples
from nnlab.features.toning import TONES, toned


def dots(count=400):
    """Images of one bright pixel, six to the right of the centre."""
    x = np.zeros((count, 1, 21, 21), np.uint8)
    x[:, 0, 10, 16] = 255
    return x


def places(x):
    """Each image's centre of brightness, from the image's centre."""
    axis, ink = np.arange(21) - 10, x[:, 0] / x.sum(axis=(1, 2, 3))[:, None, None]
    return np.stack([ink.sum(axis=2) @ axis, ink.sum(axis=1) @ axis], axis=1)


def distorted(x, **settings):
    return distort(Augment(**settings), x, np.random.default_rng(0))


def test_shifts_and_mirrors_are_whole_pixels_and_reach_every_place():
    x = distorted(dots(), shift=1, flip=True)
    assert set(np.unique(x)) == {0, 255}
    assert set(map(tuple, places(x))) == {(i, j) for i in (-1, 0, 1) for j in (-7, -6, -5, 5, 6, 7)}


def test_rotation_keeps_the_distance_from_the_centre():
    down, across = places(distorted(dots(), rotate=30)).T
    assert np.hypot(down, across) == pytest.approx(6, abs=0.15)
    assert np.abs(np.degrees(np.arctan2(down, across))).max() == pytest.approx(30, abs=1.5)


def test_zoom_and_elastic_move_pixels_by_about_what_is_asked():
    across = places(distorted(dots(), zoom=0.2))[:, 1]
    assert (across.min(), across.max()) == pytest.approx((6 / 1.2, 6 / 0.8), abs=0.2)
    assert places(distorted(dots(), elastic=0.5)).std(axis=0) == pytest.approx(0.5, abs=0.1)


def test_cutout_blanks_one_square():
    x = np.random.default_rng(0).integers(0, 2, (50, 1, 21, 21), np.uint8)
    changed = (distorted(x, cutout=5) != x).sum(axis=(1, 2, 3))
    assert changed.max() == 25 and changed.min() >= 9


def test_trivial_makes_at_most_one_change_to_an_image():
    drawn = Distortions.draw(Augment(trivial=0.5), dots().shape, np.random.default_rng(0))
    reshaped = (drawn.linear != np.eye(2)).any(axis=(1, 2))
    changes = np.column_stack([reshaped, drawn.tones != 0])
    assert set(changes.sum(axis=1)) == {0, 1} and changes.any(axis=0).all()
    assert np.abs(drawn.tones).max() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("tone", "expected"),
    [
        ("brightness", [[4, 12], [8, 16], [12, 20]]),
        ("contrast", [[24, 30], [27, 33], [30, 36]]),
        ("saturation", [[20, 40]] * 3),
        ("warmth", [[7.5, 22.5], [20, 40], [37.5, 62.5]]),
        ("tint", [[25 / 3, 25], [80 / 3, 160 / 3], [25, 125 / 3]]),
        ("sharpness", [[12.5, 27.5], [22.5, 37.5], [32.5, 47.5]]),
    ],
)
def test_least_of_each_tone_worked_by_hand(tone, expected):
    x = np.array([[10, 30], [20, 40], [30, 50]], "f").reshape(1, 3, 1, 2)
    amounts = -np.array([[name == tone for name in TONES]], "f")
    assert_allclose(toned(x, amounts)[0, :, 0], expected, atol=1e-4)


def test_virtual_examples_keep_their_tones_when_some_are_taken():
    x = np.random.default_rng(0).random((20, 3, 5, 5))
    copies = virtual_examples(Augment(trivial=1, copies=1), x.shape, np.random.default_rng(0))
    assert_allclose(copies[np.arange(5, 20)](x[5:]), copies(x)[5:], atol=1e-6)


@given(st.integers(0, 999), st.integers(1, 9), st.integers(1, 9))
def test_cutmix_reports_the_share_that_it_moved(seed, height, width):
    x = np.arange(3.0).reshape(3, 1, 1, 1) + np.zeros((2, height, width))
    share = cutmix(x, np.random.default_rng(seed))
    assert_allclose(x.mean(axis=(1, 2, 3)), [2 * share, 1 - share, 2 - share])


def test_flip_alone_gives_one_mirrored_copy():
    copies = virtual_examples(Augment(flip=True), dots(3).shape, np.random.default_rng(0))
    assert_array_equal(copies(dots(3)), dots(3)[..., ::-1])


def test_views_are_the_image_its_mirror_and_their_neighbours():
    seen = [tuple(places(view)[0]) for view in views(dots(1), mirrored=True, shifted=True)]
    right = [(0, 6), (0, 5), (0, 7), (1, 6), (-1, 6)]
    assert sorted(seen) == sorted(right + [(i, -j) for i, j in right])
