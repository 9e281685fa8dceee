"""Whether a config can work on a data set, and in the memory there is: known before it starts."""

import math

from nnlab.config.schema import Config
from nnlab.core.dataset import Layout, Rows
from nnlab.core.errors import InputError
from nnlab.experiment.learners import LEARNERS
from nnlab.features.augmentation import copy_count
from nnlab.features.pipeline import STEPS, shapes


def footprint(config: Config, layout: Layout, rows: Rows) -> dict[str, int]:
    """The least bytes that one fit takes, by what would lower them."""
    if config.augment.active and not layout.image:
        raise InputError("augment needs images: give their shape in data.image, or remove it")
    if config.augment.active and any(STEPS[step.type].takes_raw_images for step in config.features):
        raise InputError("pretrained embeds each image once, so it takes no augment: remove one")
    if config.augment.cutmix and not config.model.epoch_count():
        raise InputError("augment.cutmix needs a model that trains in epochs: remove it")
    count, stages = len(rows), shapes(layout, config)
    copies = 0 if config.model.epoch_count() else copy_count(config.augment)
    as_bytes = rows.x.itemsize == 1 and not config.features and not copies
    row_bytes = 0 if as_bytes else (4 if layout.image else 8) * max(map(math.prod, stages))
    outputs = len(layout.classes) or rows.y.shape[1]
    learner = LEARNERS[config.model.type]
    return {
        "use fewer rows": 2 * rows.x.nbytes,
        "use fewer features or augment.copies": row_bytes * count * (1 + copies),
        "use a smaller model or batch_size, or fewer columns (features: [pca])": (
            learner.memory_needed(config.model, count * (1 + copies), stages[-1], outputs)
        ),
    }


def check_fits(needs: dict[str, int], budget: int) -> None:
    if (total := sum(needs.values())) > budget:
        remedy = max(needs, key=needs.__getitem__)
        raise InputError(
            f"This needs about {_size(total)} of memory, but the budget is {_size(budget)}: "
            f"{remedy}, or raise `memory` if the machine has more."
        )


def _size(count: int) -> str:
    count = min(count, 10**30)
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
