"""Whether a config can work on a data set, and in the memory there is: known before it starts."""

import math
from collections.abc import Sequence

from nnlab.compute.memory import for_arrays, overhead
from nnlab.config.models import KernelModel
from nnlab.config.schema import Config
from nnlab.core.dataset import Layout, Rows
from nnlab.core.errors import InputError
from nnlab.experiment.learners import LEARNERS
from nnlab.features.augmentation import copy_count
from nnlab.features.pipeline import STEPS, shapes
from nnlab.scores.calibration import sample_size


def footprint(
    config: Config, layout: Layout, rows: Rows, held_out: int = 0, others: Sequence[Config] = ()
) -> dict[str, int]:
    """The least bytes that a fit takes, with the `others` of its group, by what would lower them.

    `held_out` counts the rows that each fit answers for, over all splits.
    """
    _refuse_unworkable(config, layout, rows)
    count, stages = len(rows), shapes(layout, config)
    copies = 0 if config.model.epoch_count() else copy_count(config.augment)
    as_bytes = rows.x.itemsize == 1 and not config.features and not copies
    row_bytes = 0 if as_bytes else (4 if layout.image else 8) * max(map(math.prod, stages))
    outputs = len(layout.classes) or rows.y.shape[1]
    learner = LEARNERS[config.model.type]
    # Each fit's class scores are kept, and a kernel machine has coefficients for each row.
    coefficients = 2 * count * (1 + copies) if isinstance(config.model, KernelModel) else 0
    each = 8 * outputs * (held_out + coefficients)
    return {
        "use fewer rows": 2 * rows.x.nbytes + _scoring(count, held_out, outputs),
        "sweep fewer values of C or ridge": len(others) * each,
        "use fewer features or augment.copies": row_bytes * count * (1 + copies),
        "use a smaller model or batch_size, or fewer columns (features: [pca])": max(
            learner.memory_needed(one.model, count * (1 + copies), stages[-1], outputs)
            for one in (config, *others)
        ),
    }


def _refuse_unworkable(config: Config, layout: Layout, rows: Rows) -> None:
    if config.augment.active and not layout.image:
        raise InputError("augment needs images: give their shape in data.image, or remove it")
    if config.augment.active and any(STEPS[step.type].takes_raw_images for step in config.features):
        raise InputError("pretrained embeds each image once, so it takes no augment: remove one")
    for key in "cutmix", "plain_end":
        if getattr(config.augment, key) and not config.model.epoch_count():
            raise InputError(f"augment.{key} needs a model that trains in epochs: remove it")
    if config.log_target and layout.classes:
        raise InputError("log_target is for regression, but these are classes: remove it")
    if config.log_target and (least := rows.y.min()) < 0:
        raise InputError(f"log_target needs targets of 0 or more, not {least:g}: remove it")


def _scoring(rows: int, held_out: int, outputs: int) -> int:
    """The held-out rows' scores, beside their calibration or, later, a usual test set's."""
    sample = min(held_out or rows // 4, sample_size(outputs))
    calibrating, testing = 8 * sample + 4 * outputs, 2 * held_out + 3 * (rows // 4)
    return 8 * outputs * (held_out + max(calibrating, testing))


def spare_memory(needs: dict[str, int], budget: int) -> int:
    """What is left of the budget for work that saves time. A job that does not fit is refused."""
    arrays = sum(needs.values())
    if (spare := for_arrays(budget) - arrays) < 0:
        remedy, total = max(needs, key=needs.__getitem__), arrays + min(overhead(), arrays)
        raise InputError(
            f"This needs about {_size(total)} of memory, but the budget is {_size(budget)}: "
            f"{remedy}, or raise `memory` if the machine has more."
        )
    return spare


def _size(count: int) -> str:
    count = min(count, 10**30)
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
