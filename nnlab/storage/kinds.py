"""The class of each tag in a model file. Only those that the file names are imported."""

from importlib import import_module

from nnlab.core.saved import Saved

# Where to look for a tag whose class is not there yet. A file chooses among these modules alone.
MODULES = {
    "blend": "experiment.blend",
    "exponentiated": "experiment.log_target",
    "examples": "features.examples",
    "deskew": "features.warping",
    "whiten": "features.whitening",
    "pca": "features.pca",
    "patches": "features.patches",
    "gradients": "features.gradients",
    "polynomial": "features.basis",
    "gaussian": "features.basis",
    "piecewise_linear": "features.ramps",
    "linear": "models.linear",
    "logistic": "models.logistic",
    "svm": "models.svm.machine",
    "kernel_ridge": "models.kernel_ridge",
    "network": "models.network.model",
    "cosine_embedding": "models.network.embedding",
    "input_scale": "models.network.embedding",
}


class _Kinds(dict[str, type]):
    def __missing__(self, tag: str) -> type:
        """A part, such as a layer, comes with its whole. Without that, every module is tried."""
        if tag not in Saved.kinds:
            for module in [MODULES[tag]] if tag in MODULES else MODULES.values():
                import_module(f"nnlab.{module}")
        return Saved.kinds[tag]


KINDS = _Kinds()
