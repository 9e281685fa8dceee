"""What the config, or a trained model, knows about a file before it is read."""

from dataclasses import dataclass
from functools import cached_property

from nnlab.data.cells import bare


@dataclass(frozen=True)
class Hints:
    names: tuple[str, ...] = ()  # a model's columns: the row that has them is the header
    levels: tuple[str, ...] = ()  # a model's categories: a row that has one is no header
    spelt: tuple[str, ...] = ()  # columns that keep their spelling, even if it is a number's
    labels: tuple[str, ...] = ()  # columns that keep it if they have few enough values for classes
    percent: tuple[str, ...] = ()  # a model's columns in %, where a sheet's 0.5 may stand for 50
    missing: tuple[str, ...] | None = None  # in place of the usual spellings
    decimal: str = ""  # the decimal mark, if the config names it
    every_row: bool = False  # whether units, totals and notes stay, as rows

    @cached_property
    def bare_names(self) -> frozenset[str]:
        return frozenset(map(bare, self.names)) - {""}
