import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from sklearn.decomposition import PCA
from sklearn.preprocessing import PolynomialFeatures

from nnlab.config import features
from nnlab.config.recipe import Recipe
from nnlab.core.dataset import Layout
from nnlab.core.errors import InputError
from nnlab.features.basis import Gaussian, Polynomial
from nnlab.features.patches import Patches
from nnlab.features.pca import Pca
from nnlab.features.pipeline import Pipeline, shapes
from nnlab.features.scaling import pixels
from nnlab.features.warping import Deskew, warp
from nnlab.features.whitening import Whiten


@pytest.fixture
def random():
    return np.random.default_rng(0)


def prepared(train, new, scale="auto", **layout):
    layout = Layout("classification", train.shape[1], **layout)
    pipeline = Pipeline.learn(train, layout, scale, [], seed=0)
    return pipeline.finish(pipeline.begin(new))


def test_a_constant_column_beside_one_in_the_millions():
    train = np.array([[0.1, 1e6], [0.1, 3e6], [0.1, 1e6], [0.1, 3e6]])
    assert_allclose(prepared(train, np.array([[0.1, 2e6], [1.1, 5e6]])), [[0, 0], [1, 3]])
    assert_allclose(prepared(train, np.array([[0.1, 2e6]]), "minmax"), [[0, 0.5]])


def test_filling_and_encoding_are_learnt_from_the_training_rows():
    train = np.array([[0, 1.0], [2, np.nan], [np.nan, 3.0]])
    new = np.array([[2, np.nan], [1, 9.0], [np.nan, 0.0]])  # no training row has level 1
    encoded = prepared(train, new, "none", categories={0: ("a", "b", "c")})
    assert_array_equal(encoded, [[2, 0, 1], [9, 0, 0], [0, 0, 0]])
    scaled = prepared(train, new, categories={0: ("a", "b", "c")})
    assert_array_equal(scaled[:, 1:], encoded[:, 1:])


@pytest.mark.parametrize(
    ("values", "scaled"),
    [([0, 204], [0, 0.8]), ([0, 16], [0, 1]), ([0.1, 0.9], [0.1, 0.9]), ([-1, 1], [0, 1])],
)
def test_images_go_to_the_unit_interval(values, scaled):
    x = np.array(values).reshape(2, 1, 1, 1)
    assert_allclose(pixels(x)(x).ravel(), scaled, rtol=1e-6)


@pytest.mark.parametrize("shape", [(60, 8), (20, 50), (1100, 1050)])
@pytest.mark.parametrize("whiten", [False, True])
def test_pca_agrees_with_scikit_learn(shape, whiten, random):
    x = 50 + random.normal(size=shape) * 0.8 ** np.arange(shape[1])
    ours = Pca.learn(features.Pca(components=5, whiten=whiten), x, random)(x)
    assert_allclose(ours, PCA(5, whiten=whiten, random_state=0).fit(x).transform(x), atol=1e-4)


def test_whitening_leaves_out_directions_without_variance(random):
    x = random.normal(size=(30, 2)) @ random.normal(size=(2, 6))
    assert Pca.learn(features.Pca(whiten=True), x, random)(x).shape == (30, 2)


@given(st.integers(1, 4), st.integers(1, 4))
def test_polynomials_agree_with_scikit_learn(columns, degree):
    x = np.random.default_rng(0).normal(size=(5, columns))
    expected = PolynomialFeatures(degree, include_bias=False).fit_transform(x)
    assert_allclose(Polynomial(degree)(x), expected)
    assert Polynomial.width(features.Polynomial(degree=degree), (columns,)) == expected.shape[1]


def test_gaussian_bumps_spread_over_the_data(random):
    step = Gaussian.learn(features.Gaussian(centers=3, width=2), np.arange(9.0)[:, None], random)
    assert step.centers.ravel().tolist() == [4, 0, 8]
    assert_allclose(step(np.array([[2.0]])), np.exp([[-0.5, -0.5, -4.5]]))


def test_warping_agrees_with_scipy(random):
    image, linear, shift = random.random((2, 7, 9)), random.normal(size=(2, 2)), np.array([0.3, -1])
    offset = shift + np.array([3, 4]) - linear @ [3, 4]
    expected = [ndimage.affine_transform(c, linear, offset, order=1, mode="nearest") for c in image]
    assert_allclose(warp(image[None], linear[None], shift[None])[0], expected, atol=1e-5)


def test_deskewing_stands_a_slanted_line_up_and_leaves_a_blank_image_blank():
    x, upright = np.zeros((2, 1, 11, 11), np.uint8), np.zeros((2, 1, 11, 11))
    x[0, 0, np.arange(2, 7), np.arange(1, 6)] = upright[0, 0, 3:8, 5] = 255
    assert_allclose(Deskew()(x), upright, atol=1e-3)


def test_whitening_decorrelates_neighbours_and_keeps_the_shape(random):
    x = ndimage.gaussian_filter(random.normal(size=(200, 2, 12, 14)), (0, 1, 0.7, 0.7)).astype("f")
    white = Whiten.learn(features.Whiten(floor=1e-6), x, random)(x)

    def correlations(x):
        here = x[:, 0, 3:-3, 3:-3].ravel()
        others = x[:, 1, 3:-3, 3:-3], x[:, 0, 4:-2, 3:-3], x[:, 0, 3:-3, 4:-2]
        return np.abs([np.corrcoef(here, other.ravel())[0, 1] for other in others])

    assert white.shape == x.shape
    assert correlations(white).max() < 0.15 < 0.4 < correlations(x).min()


def test_patch_features_agree_with_plain_loops(random):
    x = random.random((3, 2, 8, 9), np.float32)
    step = Patches.learn(features.Patches(filters=150, size=3, grid=2), x, random)
    expected = np.zeros((3, 2, 2, 2, 150))
    for n, i, j in np.ndindex(3, 6, 7):
        patch = x[n, :, i : i + 3, j : j + 3].transpose(1, 2, 0).ravel()
        response = (patch - patch.mean()) / np.sqrt(
            patch.var() + step.noise
        ) @ step.filters + step.bias
        weights = np.outer(step.pool_down[:, i], step.pool_across[:, j])
        expected[n] += weights[..., None, None] * np.maximum(
            np.array([response, -response]) - 0.25, 0
        )
    assert expected.mean() > 0.05
    assert_allclose(step(x) ** 2, expected.reshape(3, -1), atol=1e-4)


@pytest.mark.parametrize(
    ("steps", "image", "message"),
    [
        ([features.Patches()], None, "patches needs images; give their shape"),
        ([features.Pca(), features.Patches()], (1, 8, 8), "patches needs images; move it"),
        ([features.Standardize(), features.Deskew()], (1, 8, 8), "deskew must be the first"),
    ],
)
def test_steps_in_an_impossible_order_are_refused(steps, image, message):
    with pytest.raises(InputError, match=message):
        shapes(Layout("classification", 64, image=image), Recipe(features=steps))
