"""For each model type, what turns its settings into calls of the functions in `models/`."""

from nnlab.experiment.learners.base import Learner
from nnlab.experiment.learners.kernel_ridge import KernelRidgeLearner
from nnlab.experiment.learners.linear import LinearLearner, LogisticLearner
from nnlab.experiment.learners.network import NetworkLearner
from nnlab.experiment.learners.svm import SvmLearner

LEARNERS: dict[str, type[Learner]] = {
    "svm": SvmLearner,
    "kernel_ridge": KernelRidgeLearner,
    "mlp": NetworkLearner,
    "cnn": NetworkLearner,
    "linear": LinearLearner,
    "logistic": LogisticLearner,
}
