"""A new step, layer, kernel or model, or a new field of one, cannot be overlooked by export."""

import importlib
import pkgutil
import re
from dataclasses import fields
from pathlib import Path

from nnlab.core.saved import Saved
from nnlab.export import predictors
from nnlab.export.registry import CONVERTERS, REFUSED

# These compute nothing on their own: they describe data, or are read by what holds them.
PARTS = {"layout", "column", "look", "predictor", "rule", "origin", "points", "log_scale"}
PARTS |= {"examples", "distortions", "kept", "unfinished"}
# Fields that play no part in prediction, or do so through a property.
UNREAD = {"dropout.q", "batch_norm.rows_seen", "kernel_ridge.ridge", "rule.baseline"}
UNREAD |= {"rule.threshold", "svm.vectors", "kernel_ridge.vectors", "unscaled_batch_norm.rows_seen"}
UNREAD |= {"logistic.converged"}


def saved_kinds():
    for package in ("features", "models", "experiment"):
        path = importlib.import_module(f"nnlab.{package}").__path__
        for module in pkgutil.walk_packages(path, f"nnlab.{package}."):
            importlib.import_module(module.name)
    return {tag: kind for tag, kind in Saved.kinds.items() if kind.__module__.startswith("nnlab.")}


def test_everything_that_is_saved_has_a_converter_or_a_reason_for_refusal():
    missing = {tag for tag, kind in saved_kinds().items() if kind not in CONVERTERS | REFUSED}
    assert missing == PARTS, "write a @converter in nnlab/export/, or list it in REFUSED"


def test_export_reads_every_field():
    files = Path(predictors.__file__).parent.glob("*.py")
    read = set(re.findall(r"\.(\w+)", "".join(file.read_text("utf-8") for file in files)))
    kinds = [*CONVERTERS, *map(saved_kinds().get, ["predictor", "rule", "origin", "log_scale"])]
    unread = {
        f"{kind.tag}.{each.name}"
        for kind in kinds
        for each in fields(kind)
        if each.name not in read
    }
    assert unread <= UNREAD
