"""The `data` section."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from nnlab.config.base import Count, Fraction, Settings


class InMemory:
    """An array, list or data frame given from Python. A saved config holds only its description."""

    MARK = "given from Python"

    def __init__(self, value: Any) -> None:
        self.value = value

    def __repr__(self) -> str:
        shape = " x ".join(map(str, getattr(self.value, "shape", [len(self.value)])))
        return f"<{shape} {type(self.value).__name__} {self.MARK}>"

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        # Workers are sent the training rows apart from the config, and never the test rows.
        return str, (repr(self),)

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _name_or_rows(given: Any) -> str | InMemory:
    if isinstance(given, str | InMemory):
        return given
    if hasattr(given, "__fspath__"):
        return str(given)
    if isinstance(given, list | tuple | range) or getattr(given, "ndim", 0) > 0:
        return InMemory(given)
    raise ValueError("should be a name or, from Python, an array")


Source = Annotated[
    str | InMemory,
    PlainValidator(_name_or_rows, json_schema_input_type=str),
    PlainSerializer(str, return_type=str),
]
_IN_ORDER = Field(union_mode="left_to_right")
PARTS = ("x", "y", "x_train", "y_train", "x_test", "y_test")


class Data(Settings):
    """Where the rows come from, and what they mean."""

    shorthand = "path"

    path: Source | None = None
    """A file or folder of pictures, relative to the config; a set's name; or a data frame."""
    test: Annotated[Fraction | Literal["auto"] | Source | None, _IN_ORDER] = "auto"
    """Like `path`, or a fraction or `none`. `auto` is the file's own test set, or else 0.2."""
    target: str | tuple[str, ...] | None = None
    """The column to predict, or a list of them."""
    task: Literal["auto", "classification", "regression"] = "auto"
    """Inferred from the target by default."""
    image: tuple[Count, Count, Count] | Literal["auto"] | None = "auto"
    """Channels, height and width, or `none` for a table."""
    drop: str | tuple[str, ...] = ()
    """Columns to leave out."""
    categorical: str | tuple[str, ...] = ()
    """Columns whose values are categories, however they look."""
    numeric: str | tuple[str, ...] = ()
    """Columns that are numeric inputs, though they look like counters, identifiers or dates."""
    group: Literal["auto"] | str | None = "auto"
    """Rows that share this column's value stay on one side of every split. It is no input."""
    time: Literal["auto"] | str | None = "auto"
    """Splits train on the rows that are earlier by this column, and score the later ones."""
    missing: Literal["auto"] | tuple[str, ...] = "auto"
    """The spellings that mean missing, in place of the usual ones. An empty cell always does."""
    decimal: Literal["auto", "point", "comma"] = "auto"
    """The decimal mark, for a file that leaves `1.250` or `1,250` in doubt."""
    dates: Literal["auto", "day_first", "month_first"] = "auto"
    """The order of day and month, for a file that leaves `01/02/2024` in doubt."""
    x: Source | None = None
    """The inputs: an object or sheet in `path`, a file of their own or, from Python, an array."""
    y: Source | None = None
    """The labels or targets that go with `x`."""
    x_train: Source | None = None
    """Like `x`, for data that has a test set of its own."""
    y_train: Source | None = None
    """The labels or targets that go with `x_train`."""
    x_test: Source | None = None
    """The test inputs."""
    y_test: Source | None = None
    """The labels or targets that go with `x_test`."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.x and self.x_train) or (self.y and self.y_train):
            raise ValueError("give either x and y, or x_train and y_train")
        if not (self.path or self.x or self.x_train):
            raise ValueError("needs a path: a file, or the name of a set")
        return self

    def unused(self) -> dict[str, str]:
        return {key: "when empty" for key in ("path", *PARTS) if getattr(self, key) is None}


def names_in(setting: str | tuple[str, ...] | None) -> list[str]:
    """The columns of a key that takes one or several, each once."""
    return [setting] if isinstance(setting, str) else list(dict.fromkeys(setting or ()))
