"""What all settings have in common."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Share = Annotated[float, Field(ge=0, lt=1)]

LEADING_KEYS = {"type", "name", "data", "weight"}


class Settings(BaseModel):
    """One section of a config. The docstring under a field is its entry in the reference."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    # The key that a bare value stands for: `optimizer: adam` is `optimizer: {type: adam}`.
    shorthand: ClassVar[str | None] = None

    @model_validator(mode="before")
    @classmethod
    def _read(cls, given: Any) -> Any:
        if cls.shorthand and not isinstance(given, dict | cls):
            given = {cls.shorthand: given}
        return cls.defaults_for(given) | given if isinstance(given, dict) else given

    @classmethod
    def key_names(cls) -> list[str]:
        """In the order in which they are written out."""
        return sorted(cls.model_fields, key=lambda key: key not in LEADING_KEYS)

    @classmethod
    def defaults_for(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Defaults that depend on the other settings."""
        return {}

    def unused(self) -> dict[str, str]:
        """The keys that have no effect here, each with the circumstance: "with kernel: linear"."""
        return {}


class Variants(Settings):
    """Settings where one key chooses a variant, and each variant takes only some of the others."""

    selector: ClassVar[str]
    variants: ClassVar[dict[str, dict[str, Any]]]  # variant -> its own keys, with their defaults

    @classmethod
    def defaults_for(cls, given: dict[str, Any]) -> dict[str, Any]:
        chosen = given.get(cls.selector, cls.model_fields[cls.selector].default)
        return cls.variants.get(str(chosen), {})

    def unused(self) -> dict[str, str]:
        chosen = getattr(self, self.selector)
        others = {key for keys in self.variants.values() for key in keys}
        return dict.fromkeys(
            sorted(others - self.variants[chosen].keys()), f"with {self.selector}: {chosen}"
        )


class Model(Settings):
    """What the settings of all models have in common."""

    # Trials that differ in this key alone are fitted together, each building on the last.
    path_key: ClassVar[str | None] = None

    class_weight: Literal["balanced"] | dict[str, Positive] | None = None
    """How much each class's errors count: `balanced` (inversely to its size), or by label."""

    def complexity(self) -> tuple[float, ...]:
        """Smaller is simpler, which wins ties: linear, then SVM, then MLP, then CNN."""
        raise NotImplementedError

    def epoch_count(self) -> int | None:
        """How long it trains, or None for a model that does not train in epochs."""
        return None
