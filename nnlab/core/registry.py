"""Classes by name, imported when first asked for, so that a run pays only for what it uses."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import cast


class Registry[Value](Mapping[str, Value]):
    def __init__(self, package: str, **places: str) -> None:
        """Each place is "module:name", within the package."""
        self.package, self.places = package, places

    def __getitem__(self, name: str) -> Value:
        return cast(Value, resolve_name(f"{self.package}.{self.places[name]}"))

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)
