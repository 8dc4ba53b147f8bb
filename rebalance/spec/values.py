"""The building blocks of the schema: axes, named choices, and sections that reject unknown keys."""

import ast
import inspect
from collections.abc import Collection
from itertools import pairwise
from typing import Annotated, Any, ClassVar, TypeVar, cast

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from rebalance.core.errors import did_you_mean
from rebalance.core.measures import MEASURES, SECONDS, TUNED, find_measure
from rebalance.core.parameters import Choice, Number
from rebalance.core.plugins import Plugins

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
    return AfterValidator(lambda value: Choice(choices).parse(value)), WithJsonSchema({"enum": list(choices)})


def number_in(number: Number) -> tuple[BeforeValidator, WithJsonSchema]:
    """Annotations that admit what the parameter does."""
    schema = {"type": "integer" if number.whole else "number", "minimum": number.low, "maximum": number.high}
    either = {"anyOf": [schema, {"enum": list(number.words)}]} if number.words else schema
    return BeforeValidator(lambda value: number.parse(value)), WithJsonSchema(either)


def plugins_of(info: ValidationInfo) -> Plugins:
    return info.context or ()


def _known_measure(name: str, info: ValidationInfo) -> str:
    # A section that is read back from a manifest has no context, and needs no plug-in to be drawn.
    return name if info.context is None else find_measure(name, info.context).name


def _can_choose(name: str, info: ValidationInfo) -> str:
    if find_measure(name, plugins_of(info)) == SECONDS:
        raise ValueError("a choice by the clock would differ from run to run. List `seconds` under `metrics` instead")
    return name


def _known_column(name: str, info: ValidationInfo) -> str:
    stem = name.removesuffix(TUNED)
    return _known_measure(stem, info) + name[len(stem) :]


_MEASURE = WithJsonSchema({"anyOf": [{"enum": [*MEASURES, SECONDS.name]}, {"type": "string"}]})
MeasureName = Annotated[str, AfterValidator(_known_measure), _MEASURE]
ChoosingMeasureName = Annotated[MeasureName, AfterValidator(_can_choose)]
MeasureColumnName = Annotated[str, AfterValidator(_known_column), _MEASURE]  # `bcr_tuned` too


def _describe_keys(schema: dict[str, Any], section: type) -> None:
    """Put each key's docstring in the JSON schema. Pydantic's own option would parse the source at every start."""
    for base in reversed([base for base in section.__mro__ if issubclass(base, Section)]):
        (definition,) = ast.parse(inspect.getsource(base)).body
        for key, below in pairwise(cast(ast.ClassDef, definition).body):
            if isinstance(key, ast.AnnAssign) and isinstance(below, ast.Expr):
                name = ast.unparse(key.target)
                entry = schema["properties"][base.model_fields[name].alias or name]
                entry["description"] = inspect.cleandoc(ast.literal_eval(below.value))


class Section(BaseModel):
    """A mapping in the spec. One with a `shorthand` key may be written as that key's value alone."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True, json_schema_extra=_describe_keys
    )
    shorthand: ClassVar[str | None] = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {cls.shorthand: value} if cls.shorthand else value

    @classmethod
    def shorthand_schema(cls) -> dict[str, Any]:
        return {"type": ["string", "number", "boolean"]}

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value if isinstance(value, Section) else cls.expand(value)
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in value:
            if key not in keys and cls.model_config["extra"] == "forbid":
                hint = did_you_mean(str(key), keys)
                raise PydanticCustomError("unknown_key", "unknown key '{key}'. {hint}", {"key": key, "hint": hint})
        for key in value:
            if value[key] is None:
                raise PydanticCustomError("no_value", "'{key}' has no value. Give one, or remove the key", {"key": key})
        return value

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Any:
        full = handler(schema)
        return {"anyOf": [cls.shorthand_schema(), full]} if cls.shorthand else full
