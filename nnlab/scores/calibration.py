"""From a model's score for each class to probabilities that mean what they say.

    p = softmax(slope × scores + bias)

is fitted to held-out rows by maximum likelihood. For two classes this is Platt scaling, and for
more it is temperature scaling with a bias for each class.
"""

from dataclasses import dataclass

import numpy as np

from nnlab.compute.softmax import log_softmax
from nnlab.core.arrays import Array
from nnlab.core.saved import Saved

MOST_SCORES = 400_000  # so few parameters need no more
LEAST_SLOPE = 0.01  # for scores of unit spread; a negative slope would turn bad luck into skill
OWN_BIAS = 0.3  # the prior standard deviation of the part of a bias that is one class's own
VAGUE = 100.0  # the same for the other parameters


@dataclass(frozen=True)
class Calibration(Saved, tag="calibration"):
    slope: float
    bias: Array  # (classes,)

    def __call__(self, scores: Array) -> Array:
        # Column by column, so that sums over a few classes run along long stretches of memory.
        return np.exp(log_softmax(self.slope * scores.astype(np.float64, order="F") + self.bias))


def own_probabilities(classes: int) -> Calibration:
    """For scores that are the logarithms of probabilities, and are taken at their word."""
    return Calibration(1.0, np.zeros(classes))


def sample_size(classes: int) -> int:
    """The most rows that a calibration is learnt from."""
    return max(MOST_SCORES // classes, 5 * classes)


def calibrate(scores: Array, truth: Array, shares: Array) -> Calibration:
    """From held-out (rows, classes) scores, their true classes, and the training class shares."""
    classes = len(shares)
    most = sample_size(classes)
    if len(truth) > most:
        sample = np.random.default_rng(0).choice(len(truth), most, replace=False)
        scores, truth = scores[sample], truth[sample]
    scores = scores - scores.mean(axis=1, keepdims=True, dtype=np.float64)
    mean = scores.mean(axis=0)
    spread = max(float((scores - mean).std()), 1e-6 * float(np.abs(mean).max())) or 1.0
    # As in Platt's method, one more row of unknown class keeps flawless scores short of certainty.
    # Rows that are all of one class show nothing, and leave the class shares.
    doubt = 1 / (len(truth) + 1) if np.ptp(truth) else 1.0
    targets = np.tile(doubt * shares, (len(truth), 1))
    targets[np.arange(len(truth)), truth] += 1 - doubt
    # The biases may freely follow the scores' means or the class shares, but a class with few
    # held-out rows cannot move its own far.
    log_shares = np.log(np.maximum(shares, 1e-12))
    free = np.column_stack([mean / spread, log_shares - log_shares.mean()])
    basis = np.hstack([VAGUE * free, OWN_BIAS * np.eye(classes)])
    slope, bias = _most_likely((scores - mean) / spread, targets, basis)
    return Calibration(slope / spread, bias - slope * mean / spread)


def _most_likely(scores: Array, targets: Array, basis: Array) -> tuple[float, Array]:
    """Newton's method over the slope and weights w, where bias = basis w and w ~ N(0, 1)."""
    prior = np.append(VAGUE**-2, np.ones(basis.shape[1]))

    def loss_and_probabilities(theta: Array) -> tuple[float, Array]:
        log_p = log_softmax(theta[0] * scores + basis @ theta[1:])
        return float(prior @ theta**2 / 2 - np.vdot(targets, log_p)), np.exp(log_p)

    theta = np.append(1.0, np.zeros(basis.shape[1]))
    loss, p = loss_and_probabilities(theta)
    for _ in range(50):
        error, deviation = p - targets, scores - np.vecdot(p, scores)[:, None]
        gradient = prior * theta + np.append(np.vdot(error, scores), error.sum(axis=0) @ basis)
        hessian = np.diag(prior)
        hessian[0, 0] += np.vdot(p, deviation**2)
        hessian[0, 1:] = hessian[1:, 0] = (p * deviation).sum(axis=0) @ basis
        hessian[1:, 1:] += basis.T @ (np.diag(p.sum(axis=0)) - p.T @ p) @ basis
        step = np.linalg.solve(hessian, -gradient)
        if theta[0] + step[0] < LEAST_SLOPE:  # then the best step that ends on the limit
            step[0] = LEAST_SLOPE - theta[0]
            step[1:] = np.linalg.solve(hessian[1:, 1:], -gradient[1:] - hessian[1:, 0] * step[0])
        if not -gradient @ step > 1e-7 * loss:
            break
        while (tried := loss_and_probabilities(theta + step))[0] > loss:
            step /= 2
        theta, (loss, p) = theta + step, tried
    return float(theta[0]), basis @ theta[1:]
