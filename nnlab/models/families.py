"""The learner for each model type."""

from nnlab.models.base import Learner
from nnlab.models.linear import LinearLearner
from nnlab.models.network.learner import NetworkLearner
from nnlab.models.svm.learner import SvmLearner

LEARNERS: dict[str, type[Learner]] = {
    "svm": SvmLearner,
    "mlp": NetworkLearner,
    "cnn": NetworkLearner,
    "linear": LinearLearner,
}
