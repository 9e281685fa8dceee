import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnlab.config import features
from nnlab.core.errors import InputError
from nnlab.features.gradients import Gradients, _axes
from nnlab.features.histograms import Histograms
from nnlab.models.kernel_ridge import fit_kernel_ridge


def learnt(x, **settings):
    return Gradients.learn(features.Gradients(**settings), x, np.random.default_rng(0))


def test_a_ramp_falls_into_the_bins_around_its_direction():
    x = np.broadcast_to(np.arange(9.0)[:, None], (1, 1, 9, 9))  # brighter downwards
    cells = Histograms.learn(x, 1)(x)[0, 0, 0]
    edges = np.zeros(12)
    edges[1:6] = 2 / x.std() * np.array([1, 81, 256, 81, 1]) / 256  # cos⁸ of 60°, 30° and 0°
    assert_allclose(cells[:12], np.sqrt(edges / (edges.sum() + 6)), atol=1e-5)
    assert cells[12] == pytest.approx(0.375 * 4 / x.std())


def test_an_edge_between_equally_bright_colours_shows_in_the_colour_bins_alone():
    x = np.zeros((1, 3, 6, 6))
    x[0, 0, :, 3:] = x[0, 2, :, :3] = 1  # blue, then red to its right
    assert np.flatnonzero(Histograms.learn(x, 1)(x)[0, 0, 0, :20] > 0.01).tolist() == [12]


def test_the_second_layer_is_as_pytorch_computes_it():
    torch = pytest.importorskip("torch")
    normalize, unfold = torch.nn.functional.normalize, torch.nn.functional.unfold
    x = np.random.default_rng(0).random((20, 3, 12, 17), np.float32)
    step = learnt(x, filters=150, cells=6, size=2, grid=2)
    patches = unfold(torch.tensor(step.histograms(x)).permute(0, 3, 1, 2), 2)
    patches = patches.reshape(20, 23, 4, 5, 5).permute(0, 3, 4, 2, 1).reshape(20, 5, 5, 92)
    white = patches @ torch.tensor(step.whitening) - torch.tensor(step.centre)
    z = white / (white.square().sum(-1, True) + 0.1).sqrt() @ torch.tensor(step.filters)
    assert z.std() == pytest.approx(1, abs=0.05)
    pool, active = torch.tensor(step.pool), (torch.stack([z, -z], 3) - 1).relu()
    pooled = torch.einsum("ai,bj,nijsf->nabsf", pool, pool, active).sqrt().flatten(1)
    expected = normalize((pooled - pooled.mean(0)) * torch.tensor(step.factor))
    assert_allclose(step(x), expected, atol=1e-3)


def test_k_means_finds_the_line_through_two_opposite_clusters():
    random = np.random.default_rng(0)
    points = random.choice([-1, 1], (2000, 1)) * [0.6, 0.8] + random.normal(0, 0.2, (2000, 2))
    assert_allclose(np.abs(_axes(points, 1, random)[:, 0]), [0.6, 0.8], atol=0.02)


def test_digits_are_far_easier_than_by_their_pixels_at_any_scale(digits):
    x, y = digits[0][:600].reshape(-1, 1, 28, 28).astype(np.float32), digits[1][:600]
    found = learnt(x[:300], filters=32)(x)
    by_pixels, by_gradients = (
        np.mean(fit_kernel_ridge(each[:300], y[:300]).predict(each[300:]).y != y[300:])
        for each in (x, found)
    )
    assert by_gradients < by_pixels / 2
    assert_allclose(learnt(x[:300] / 256, filters=32)(x / 256), found, atol=1e-4)


def test_blank_and_tiny_images():
    blank = np.zeros((3, 2, 5, 4), np.float32)
    assert np.isfinite(learnt(blank, filters=4)(blank + 1)).all()
    with pytest.raises(InputError, match="size is 4, but images of 5 × 4 have 3 cells"):
        learnt(blank, size=4)
