"""The base of learners and samplers that wrap a class from outside the package."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from rebalance.core.construction import Construction, argument_text
from rebalance.core.parameters import Component


@dataclass(frozen=True)
class OutsideComponent(Component):
    """A learner or sampler that wraps an outside class. The class's arguments are its parameters."""

    construction: Construction = field(kw_only=True)

    @property
    def values(self) -> dict[str, Any]:
        return dict(self.construction.arguments)

    def with_values(self, values: Mapping[str, Any]) -> Self:
        return replace(self, construction=self.construction.with_arguments(values))

    def takes(self, name: str) -> bool:
        return self.construction.takes(name)

    def parse(self, name: str, value: Any) -> Any:
        self.construction.require_argument(name)
        return value

    def require_candidate(self, name: str, value: Any) -> None:
        self.construction.with_arguments({name: value}).validated()

    @property
    def cells(self) -> dict[str, str]:
        return {name: argument_text(value) for name, value in self.values.items()}

    @property
    def identity(self) -> str:
        """The name is left out, since it only labels the tables."""
        return f"{self.version} {self.construction.identity}"
