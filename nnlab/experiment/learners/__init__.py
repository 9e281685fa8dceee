"""For each model type, what turns its settings into calls of the functions in `models/`."""

from nnlab.core.registry import Registry
from nnlab.experiment.learners.base import Learner

LEARNERS = Registry[type[Learner]](
    __name__,
    svm="svm:SvmLearner",
    kernel_ridge="kernel_ridge:KernelRidgeLearner",
    mlp="network:NetworkLearner",
    cnn="network:NetworkLearner",
    linear="linear:LinearLearner",
    logistic="linear:LogisticLearner",
)
