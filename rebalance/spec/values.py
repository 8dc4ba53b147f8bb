"""The building blocks of the schema: axes, named choices, and sections that reject unknown keys."""

from collections.abc import Collection
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from rebalance.core.errors import did_you_mean

T = TypeVar("T")


def _built_in(value: Any) -> Any:
    """Specs given from Python may hold NumPy scalars and arrays."""
    return value.tolist() if hasattr(value, "tolist") else value


class _OneOrMany:
    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_before_validator_function(self._as_list, handler(source))

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Any:
        many = handler(schema)
        return {"anyOf": [many["items"], many]}

    def _as_list(self, value: Any) -> Any:
        value = _built_in(value)
        return list(map(_built_in, value)) if isinstance(value, list | tuple | range) else [value]


class _NotEmpty(_OneOrMany):
    def _as_list(self, value: Any) -> Any:
        values = super()._as_list(value)
        if not values:
            raise ValueError("the list is empty. Give a value, or remove the key")
        return values


Axis = Annotated[tuple[T, ...], _NotEmpty()]
Several = Annotated[tuple[T, ...], _OneOrMany()]


def _as_text(value: Any) -> Any:
    """Specs given from Python hold real numbers where YAML holds text."""
    return str(value) if isinstance(value, int | float) else value


def _as_ratio(value: Any) -> Any:
    if isinstance(value, dict) and len(value) == 1:  # YAML reads `1: 0`, with a space, as a mapping
        value = ":".join(map(str, *value.items()))
    return str(value).replace(" ", "") if isinstance(value, str | int | float) else value


_SCALAR = WithJsonSchema({"type": ["string", "number", "boolean"]})
Text = Annotated[str, BeforeValidator(_as_text), _SCALAR]
Ratio = Annotated[str, BeforeValidator(_as_ratio), _SCALAR]
Share = Annotated[float, Field(ge=0, le=1)]


def one_of(choices: Collection[str]) -> tuple[AfterValidator, WithJsonSchema]:
    """Annotations that admit a table's names, in any letter case."""

    def check(value: str) -> str:
        by_folded = {choice.casefold(): choice for choice in choices}
        if value.strip().casefold() not in by_folded:
            raise ValueError(f"'{value}' is not known. {did_you_mean(value, choices)}")
        return by_folded[value.strip().casefold()]

    return AfterValidator(check), WithJsonSchema({"enum": list(choices)})


def number_or(words: Collection[str], low: float, high: float) -> tuple[BeforeValidator, WithJsonSchema]:
    """Annotations that admit a number from `low` to `high`, or one of some words."""

    def check(value: Any) -> float | str:
        if isinstance(value, str) and value.lower() in words:
            return value.lower()
        try:
            if low <= float(value) <= high:
                return float(value)
        except (TypeError, ValueError):
            pass
        raise ValueError(f"expected a number from {low:g} to {high:g} or {' or '.join(words)}, not '{value}'")

    number = {"type": "number", "minimum": low, "maximum": high}
    return BeforeValidator(check), WithJsonSchema({"anyOf": [number, {"enum": list(words)}]})


class Section(BaseModel):
    """A mapping in the spec. One with a `shorthand` key may be written as that key's value alone."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)
    shorthand: ClassVar[str | None] = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {cls.shorthand: value} if cls.shorthand else value

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value if isinstance(value, Section) else cls.expand(value)
        for key in value:
            if key not in cls.model_fields:
                hint = did_you_mean(str(key), cls.model_fields)
                raise PydanticCustomError("unknown_key", "unknown key '{key}'. {hint}", {"key": key, "hint": hint})
        for key in value:
            if value[key] is None:
                raise PydanticCustomError("no_value", "'{key}' has no value. Give one, or remove the key", {"key": key})
        return value

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Any:
        full = handler(schema)
        return {"anyOf": [{"type": ["string", "number", "boolean"]}, full]} if cls.shorthand else full
