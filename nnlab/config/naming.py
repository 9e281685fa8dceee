"""A model and its preparation in a few words."""

from nnlab.config.base import Settings
from nnlab.config.dumping import inline
from nnlab.config.recipe import Member
from nnlab.config.schema import Config

TELLING = "kernel column_weights multiclass C ridge centers channels hidden embedding epochs"


def described(recipe: Config | Member) -> str:
    """Such as "svm (rbf, C 10) on patches"."""
    model, settings = recipe.model, []
    for key in TELLING.split():
        value = None if key in model.unused() else getattr(model, key, None)
        if key == "kernel" and value:
            settings.append(value)
        elif key == "column_weights" and value:
            settings.append(f"{value} weights")
        elif key == "multiclass":
            settings += ["one against the rest"] * (value == "one_vs_rest")
        elif isinstance(value, float):
            settings.append(f"{key} {value:g}")
        elif isinstance(value, str | int | tuple) and value not in ("none", "all", ()):
            settings.append(f"{key} {inline(list(value) if isinstance(value, tuple) else value)}")
        elif isinstance(value, Settings):
            settings.append(key)
    steps = " on " + ", ".join(step.type for step in recipe.features) if recipe.features else ""
    rows = f", up to {recipe.max_rows:,} rows" if recipe.max_rows else ""
    return f"{model.type} ({', '.join(settings)}){steps}{rows}{', log target' * recipe.log_target}"
