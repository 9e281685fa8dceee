import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nnlab.compute.orthogonal import orthogonalised
from nnlab.models.network.architecture import build_network
from nnlab.models.network.optimizers import Muon
from nnlab.models.network.training import fit_network


@given(st.integers(0, 99), st.integers(1, 30), st.integers(1, 30))
def test_newton_schulz_is_a_polynomial_of_the_singular_values(seed, rows, columns):
    G = np.random.default_rng(seed).normal(size=(rows, columns))
    U, s, Vt = np.linalg.svd(G, full_matrices=False)
    s /= np.linalg.norm(s)
    for _ in range(3):
        s = 3.4445 * s - 4.775 * s**3 + 2.0315 * s**5
    assert_allclose(orthogonalised(G), U * s @ Vt, atol=1e-9)


@pytest.mark.parametrize(("output_gain", "bias_gain"), [(1, 1), (0.2, 4)])
def test_ten_steps_agree_with_pytorch(output_gain, bias_gain):
    torch = pytest.importorskip("torch")
    random = np.random.default_rng(0)
    x, y = random.normal(size=(60, 7)), np.arange(60) % 3
    start = build_network((7,), 3, [5], random=random, activation="tanh")
    options = {"epochs": 10, "batch_size": 60, "dtype": np.float64}
    model, _ = fit_network(
        start, x, y, optimizer=Muon(0.05, 0.6, output_gain, bias_gain), **options
    )

    def arrays(layers):
        return [array for layer in layers if layer.weights for array in (layer.W, layer.b)]

    tensors = [torch.tensor(a.astype(float), requires_grad=True) for a in arrays(start.layers)]
    w1, b1, w2, b2 = tensors
    optimizers = [
        torch.optim.Muon([w1], 0.05 / (7 / 5) ** 0.5, weight_decay=0, momentum=0.6, ns_steps=3),
        torch.optim.SGD([w2], 0.015 * output_gain, momentum=0.9, nesterov=True),
        torch.optim.SGD([b1, b2], 0.015 * bias_gain, momentum=0.9, nesterov=True),
    ]
    for _ in range(10):
        z = (torch.tensor(x) @ w1 + b1).tanh() @ w2 + b2
        torch.nn.functional.cross_entropy(z, torch.tensor(y)).backward()
        w1.data *= 5**0.5 / w1.data.norm()
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
    for array, tensor, before in zip(
        arrays(model.layers), tensors, arrays(start.layers), strict=True
    ):
        # PyTorch orthogonalises in bfloat16.
        assert np.linalg.norm(array - tensor.detach().numpy()) < 0.05 * np.linalg.norm(
            array - before
        )
