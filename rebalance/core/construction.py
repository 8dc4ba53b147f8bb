"""An outside class with its arguments, kept as a recipe until it is needed."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from rebalance.core.errors import FIT_ERRORS, did_you_mean
from rebalance.core.parameters import AUTO, library_version
from rebalance.core.plugins import TRUSTED, Plugins, Reference, find

LIBRARIES = ("scikit-learn", "imbalanced-learn")


@dataclass(frozen=True)
class Construction:
    reference: Reference
    arguments: Mapping[str, Any] = field(default_factory=dict, compare=False)
    # Recipes are compared as text, because 1 and 1.0 are equal in Python but not to scikit-learn.
    text: str = field(init=False)

    def __post_init__(self) -> None:
        arguments = ", ".join(f"{name}={value!r}" for name, value in sorted(self.arguments.items()))
        object.__setattr__(self, "text", f"{self.reference.identity}({arguments})")

    def __repr__(self) -> str:
        return self.text

    @classmethod
    def of(cls, path: str, plugins: Plugins) -> Self:
        """The recipe for the class at `path`, with no arguments. Raises ValueError."""
        from sklearn.base import BaseEstimator

        reference = find(path, plugins)
        found = reference.load()
        if not isinstance(found, type):
            raise ValueError(f"'{path}' is not a class")
        is_estimator = issubclass(found, BaseEstimator) and found.__module__.partition(".")[0] in TRUSTED
        if not reference.plugins and not is_estimator:
            raise ValueError(f"'{path}' is not a classifier or a sampler")
        return cls(reference)

    def with_arguments(self, arguments: Mapping[str, Any]) -> "Construction":
        return Construction(self.reference, {**self.arguments, **arguments})

    @property
    def _signature(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.reference.load()).parameters

    def takes(self, name: str) -> bool:
        """Whether the class has that parameter, also in a nested estimator, as in `estimator__max_depth`."""
        if name in self._signature:
            return True
        instance = self.build()
        return name in instance.get_params() if hasattr(instance, "get_params") else self._takes_any

    @property
    def parameter_names(self) -> list[str]:
        """The parameters that the class names, with those of its nested estimators."""
        instance = self.build()
        named = [name for name, found in self._signature.items() if found.kind is not found.VAR_KEYWORD]
        return list(dict.fromkeys([*named, *(instance.get_params() if hasattr(instance, "get_params") else ())]))

    @property
    def _takes_any(self) -> bool:
        return any(parameter.kind is parameter.VAR_KEYWORD for parameter in self._signature.values())

    def require_argument(self, name: str) -> None:
        if name.rpartition("__")[2] == "memory":
            raise ValueError("`memory` would load stored Python objects, which a spec never does. Remove it")
        is_known = name in self._signature or "__" in name or self._takes_any  # `validated` checks the last two
        if not (is_known and name.isidentifier() and not name.startswith("_")):
            hint = did_you_mean(name, self._signature) if self._signature else "It has none."
            raise ValueError(f"{self.reference.attribute} has no parameter '{name}'. {hint}")

    @property
    def _takes_every_core(self) -> bool:
        """To scikit-learn, `n_jobs=None` means one core. To LightGBM and XGBoost it means all, whatever --jobs says."""
        jobs, package = self._signature.get("n_jobs"), self.reference.load().__module__.partition(".")[0]
        return jobs is not None and jobs.default in (None, -1) and package not in ("sklearn", "imblearn")

    def build(self, seed: int = 0) -> Any:
        """A new instance. If its `random_state` is left open, the seed settles it."""
        arguments = {name: built(value, seed) for name, value in self.arguments.items()}
        random_state = self._signature.get("random_state")
        if random_state and arguments.get("random_state", random_state.default) is None:
            arguments["random_state"] = seed % 2**32
        if self._takes_every_core:
            arguments.setdefault("n_jobs", 1)
        nested = {name: arguments.pop(name) for name in list(arguments) if "__" in name}
        instance = self.reference.load()(**arguments)
        return instance.set_params(**nested) if nested else instance

    def validated(self) -> Any:
        """An instance whose arguments have passed the class's own checks. Raises ValueError."""
        try:
            instance = self.build()
            nested = instance.get_params().values() if hasattr(instance, "get_params") else ()
            for estimator in (instance, *nested):
                if hasattr(estimator, "_parameter_constraints") and not isinstance(estimator, type):
                    estimator._validate_params()
        except FIT_ERRORS as error:
            hint = ""
            if AUTO in self.arguments.values() or "required positional argument" in str(error):
                hint = ". To tune a parameter, it needs a default in the class, and its values in `tune` alone"
            raise ValueError(
                f"{self.reference.attribute} refuses its `params`: {str(error).rstrip('.')}{hint}"
            ) from error
        return instance

    @property
    def identity(self) -> str:
        return " ".join([self.text, *map(library_version, LIBRARIES)])


def built(value: Any, seed: int) -> Any:
    """The value with an instance in place of each recipe."""
    if isinstance(value, Construction):
        return value.build(seed)
    return type(value)(built(item, seed) for item in value) if isinstance(value, list | tuple) else value


def argument_text(value: Any) -> str:
    """An argument as the tables show it."""
    if isinstance(value, Construction):
        arguments = ", ".join(f"{name}={argument_text(argument)}" for name, argument in value.arguments.items())
        return f"{value.reference.attribute}({arguments})"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(argument_text, value))}]"
    return re.sub(r"\s+", " ", str(value))
