import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nnlab.config.augment import Augment
from nnlab.features.augmentation import distort, views, virtual_examples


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


def test_flip_alone_gives_one_mirrored_copy():
    copies = virtual_examples(Augment(flip=True), dots(3).shape, np.random.default_rng(0))
    assert_array_equal(copies(dots(3)), dots(3)[..., ::-1])


def test_views_are_the_image_its_mirror_and_their_neighbours():
    seen = [tuple(places(view)[0]) for view in views(dots(1), mirrored=True, shifted=True)]
    right = [(0, 6), (0, 5), (0, 7), (1, 6), (-1, 6)]
    assert sorted(seen) == sorted(right + [(i, -j) for i, j in right])
