"""The migration from format 1: what builds each of its kinds of object, from its fields."""

from nnlab.storage.format1 import columns, models

MAKERS = columns.MAKERS | models.MAKERS
