import tracemalloc

import numpy as np
import pytest

from nnlab.models.network.architecture import build_network
from nnlab.models.network.sizes import numbers_in_training, rows_at_once
from nnlab.models.network.training import fit_network


@pytest.mark.parametrize(("side", "channels"), [(96, (32, 64, 128)), (8, (128, 256))])
def test_a_cnns_estimate_is_within_half_of_what_training_allocates(side, channels):
    random, shape = np.random.default_rng(0), (3, side, side)
    network = build_network(shape, 2, random=random, channels=channels, batch_norm=True)
    x, y = random.random((32, *shape), "f"), np.arange(32) % 2
    fit_network(network, x[:2], y[:2], epochs=1, threads=1)  # compiling allocates too
    tracemalloc.start()
    fit_network(network, x, y, epochs=1, batch_size=32, threads=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 1 / 1.5 < 4 * numbers_in_training(network, shape, 32) / peak < 1.5


@pytest.mark.parametrize(("side", "rows"), [(32, 64), (224, 2), (2000, 1)])
def test_larger_pictures_are_predicted_fewer_at_a_time(side, rows):
    shape = (3, side, side)
    network = build_network(shape, 2, random=None, channels=(32, 64, 128), batch_norm=True)
    assert rows_at_once(network, shape) == rows
