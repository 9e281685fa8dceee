"""nnlab's models as scikit-learn estimators, with scikit-learn's parameter names and defaults."""

from importlib.util import find_spec

if not find_spec("sklearn"):
    raise ImportError("nnlab.estimators needs scikit-learn: run `pip install scikit-learn`")

from nnlab.estimators.networks import NetworkClassifier, NetworkRegressor
from nnlab.estimators.svm import SVMClassifier, SVMRegressor

__all__ = ["NetworkClassifier", "NetworkRegressor", "SVMClassifier", "SVMRegressor"]
