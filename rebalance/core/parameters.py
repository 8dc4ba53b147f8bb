"""Parameters, and the base of everything that a spec can name and configure."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from typing import Any, ClassVar, Protocol, Self

from rebalance.core.errors import did_you_mean

AUTO = "auto"


class Parameter(Protocol):
    def parse(self, value: Any) -> Any:
        """The value as a spec or a Python caller gave it, typed. Raises ValueError with what is expected."""


@dataclass(frozen=True)
class Number:
    """A number from `low` to `high`, or one of `words`."""

    low: float
    high: float
    words: tuple[str, ...] = ()
    whole: bool = False

    def parse(self, value: Any) -> float | str:
        if isinstance(value, str) and value.lower() in self.words:
            return value.lower()
        try:
            number = float(value)
            if self.low <= number <= self.high and (number.is_integer() or not self.whole):
                return int(number) if self.whole else number
        except (TypeError, ValueError):
            pass
        kind = "a whole number" if self.whole else "a number"
        words = "".join(f" or {word}" for word in self.words)
        raise ValueError(f"expected {kind} from {self.low:g} to {self.high:g}{words}, not '{value}'")


@dataclass(frozen=True)
class Choice:
    """One of some names, in any letter case."""

    names: Collection[str]

    def parse(self, value: Any) -> str:
        by_folded = {name.casefold(): name for name in self.names}
        if str(value).strip().casefold() not in by_folded:
            raise ValueError(f"'{value}' is not known. {did_you_mean(str(value), self.names)}")
        return by_folded[str(value).strip().casefold()]


def number_text(value: float | str | None) -> str:
    """A value as the tables write it: 1000 rather than 1000.0, and nothing for None."""
    if value is None or isinstance(value, str):
        return value or ""
    return f"{value + 0.0:.12g}"


@cache
def library_version(distribution: str) -> str:
    return metadata.version(distribution)


@dataclass(frozen=True)
class Component:
    """A learner or a sampler with its parameters set. Each parameter is a field of the same name."""

    name: str

    parameters: ClassVar[Mapping[str, Parameter]] = {}
    version: ClassVar[int] = 1  # raise it with any change that can alter a result
    libraries: ClassVar[tuple[str, ...]] = ()  # distributions whose version can alter a result

    @property
    def values(self) -> dict[str, Any]:
        """The parameters that apply, by name."""
        return {name: getattr(self, name) for name in self.parameters if getattr(self, name) is not None}

    def with_values(self, values: Mapping[str, Any]) -> Self:
        return replace(self, **values)

    def takes(self, name: str) -> bool:
        return name in self.parameters

    def parse(self, name: str, value: Any) -> Any:
        if not self.takes(name):
            hint = did_you_mean(name, self.parameters) if self.parameters else "It has none."
            raise ValueError(f"{self.name} has no parameter '{name}'. {hint}")
        try:
            return self.parameters[name].parse(value)
        except ValueError as error:
            raise ValueError(f"{name} of {self.name}: {error}") from None

    def require_candidate(self, name: str, value: Any) -> None:
        """Raises ValueError unless the tuner can try that value."""
        if value == AUTO:
            raise ValueError(f"`{name}` lists the values to try, and `auto` is not one. Give numbers")

    @property
    def cells(self) -> dict[str, str]:
        """The parameters as the tables show them, by column."""
        return {name: number_text(value) for name, value in self.values.items()}

    @property
    def identity(self) -> str:
        """All that decides the component's result, besides its input."""
        versions = {name: library_version(name) for name in self.libraries}
        return json.dumps([self.name, self.version, versions, self.values], sort_keys=True)
