"""The `params` of a spec, whose types no schema knows: each value means what it would in Python."""

import math
import re
from collections.abc import Mapping
from itertools import product
from typing import Any

from rebalance.core.construction import Construction
from rebalance.core.plugins import Plugins
from rebalance.spec.yaml_text import Quoted

YAML_WORDS = {"true": True, "yes": True, "false": False, "no": False, "none": None, "inf": math.inf, ".inf": math.inf}
WHOLE_NUMBER = re.compile(r"[-+]?\d+")
DECIMAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
MOST_NESTED_COMBINATIONS = 1000


def typed(value: Any) -> Any:
    """YAML's text as numbers, booleans and None, unless it was quoted. The result is plain JSON data."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): class_path(entry) if key == "class" else typed(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple | range):
        return [typed(item) for item in value]
    if isinstance(value, str):
        return str(value) if isinstance(value, Quoted) else _from_text(value)
    if value is None or isinstance(value, int | float):
        return value
    raise ValueError(
        f"a {type(value).__name__} cannot stand in a spec. For an estimator, write {{class: ..., params: ...}}"
    )


def _from_text(text: str) -> Any:
    if WHOLE_NUMBER.fullmatch(text):
        return int(text)
    return float(text) if DECIMAL.fullmatch(text) else YAML_WORDS.get(text.lower(), text)


def class_path(value: Any) -> Any:
    """Specs given from Python may hold the class itself."""
    return f"{value.__module__}.{value.__name__}" if isinstance(value, type) else value


def axis_values(name: str, value: Any, plugins: Plugins) -> list[Any]:
    """A parameter's values. The outer list is a grid axis, and a list inside it is one value."""
    if value == []:
        raise ValueError(f"the list for `{name}` is empty. Give a value, or remove the key")
    return [
        argument for item in (value if isinstance(value, list) else [value]) for argument in _arguments(item, plugins)
    ]


def _arguments(value: Any, plugins: Plugins) -> list[Any]:
    """The argument that a value stands for; several, if it is a class whose own `params` hold lists."""
    if isinstance(value, dict) and "class" in value:
        return _constructions(value, plugins)
    if isinstance(value, dict):
        return [{_from_text(key): entry for key, entry in value.items()}]
    if isinstance(value, list):
        # scikit-learn takes layer sizes as a tuple, and the steps of a pipeline as a list of tuples.
        kind = list if any(isinstance(item, list) for item in value) else tuple
        return [kind(items) for items in _limited_product([_arguments(item, plugins) for item in value])]
    return [value]


def _constructions(section: Mapping[str, Any], plugins: Plugins) -> list[Construction]:
    params = section.get("params", {})
    if set(section) - {"class", "params"} or not isinstance(params, dict):
        raise ValueError("a class inside `params` is written {class: ..., params: {...}}, with no other key")
    construction = Construction.of(str(section["class"]), plugins)
    for name in params:
        construction.require_argument(name)
    axes = [axis_values(name, value, plugins) for name, value in params.items()]
    return [construction.with_arguments(dict(zip(params, values, strict=True))) for values in _limited_product(axes)]


def _limited_product(axes: list[list[Any]]) -> list[tuple[Any, ...]]:
    size = math.prod(map(len, axes))
    if size > MOST_NESTED_COMBINATIONS:
        raise ValueError(
            f"a class inside `params` has {size:,} settings, past the limit of {MOST_NESTED_COMBINATIONS:,}"
        )
    return list(product(*axes))
