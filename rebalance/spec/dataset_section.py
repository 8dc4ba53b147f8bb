"""The `dataset` section of a spec: a built-in set, a user's file or a generator function."""

import inspect
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    create_model,
    field_serializer,
    field_validator,
    model_validator,
)

from rebalance.core.errors import did_you_mean
from rebalance.core.plugins import Plugins
from rebalance.data.builtin import BUILT_IN
from rebalance.data.builtin.benchmarks import EVERY_SET, PREFIX
from rebalance.data.builtin.function import generator_at
from rebalance.data.source import OPTIONS, USER_KEYS, ReadOptions, Task
from rebalance.spec.arguments import axis_values, typed
from rebalance.spec.values import Axis, Section, Several, Share, Text, one_of, plugins_of

Rows = Annotated[int, Field(ge=2, le=10_000_000)]
Columns = Annotated[int, Field(ge=0, le=10_000_000)]
PARAMETERS = tuple(dict.fromkeys(name for entry in BUILT_IN.values() for name in entry.parameters))
READING_KEYS = tuple(key for key in USER_KEYS if key != "target")  # a spec may list several targets
SPEC_TYPES: dict[Any, Any] = {str | None: Text | None, tuple[str, ...]: Several[Text]}


class TaskSection(Section):
    shorthand = "any"
    any: Axis[Text]
    """The classes that together count as positive."""
    name: Text | None = None

    def as_task(self) -> Task:
        return Task(self.name or "+".join(self.any), self.any)


def _reading_field(key: str) -> tuple[Any, Any]:
    """The spec's type and default for a reading option. Text may be written as a number, and a list as one value."""
    option, annotation = OPTIONS[key], ReadOptions.__annotations__[key]
    default = getattr(ReadOptions, key)
    if option.names or option.parse:
        checks = [AfterValidator(option.parse)] if option.parse else one_of(option.names)
        checked: Any = Annotated[str, *checks]
        annotation = checked | None if default is None else checked
    return SPEC_TYPES.get(annotation, annotation), Field(default, description=option.help, ge=option.least)


if TYPE_CHECKING:  # a type checker cannot follow a base class that is made at run time

    class _ReadingFields: ...

else:
    _ReadingFields = create_model(
        "ReadingFields", __config__=ConfigDict(defer_build=True), **{key: _reading_field(key) for key in READING_KEYS}
    )


class ReadingSection(_ReadingFields, Section):
    @property
    def options(self) -> ReadOptions:
        return ReadOptions(**{key: getattr(self, key) for key in READING_KEYS})


# Pydantic lists the keys of a last base first. These are a class of their own so that messages name them first.
class _MainKeys(Section):
    name: Text | None = None
    """A built-in set; or, beside `path` or `function`, the name to show."""
    task: Axis[TaskSection] | None = None
    """The positive class of a built-in set."""
    allow_simulated: bool = True
    """Whether `ahr` may fall back on its simulated stand-in."""

    path: Axis[Text] | None = None
    """A data file, relative to the spec; or a glob, a folder or a list, which give a data set per file."""
    target: Axis[Text] | None = None
    """The label column, by name or 1-based position. The default is the last."""
    positive: Axis[TaskSection] | None = None
    """The positive label. The default is the rarer of two, and `each` makes a task of every one."""
    negative: Several[Text] = ()
    """Instead of `positive`: the negative labels. All others are one positive class."""


class DatasetSection(ReadingSection, _MainKeys):
    shorthand = "name"
    function: str | None = None
    """A generator of scikit-learn or a plug-in, with its module. It gives X, y for n_samples and random_state."""
    params: Annotated[dict[str, Any], BeforeValidator(typed)] = Field(default_factory=dict)
    """The function's other parameters. A list is a grid axis."""
    rows: Axis[Rows] | None = None
    positive_share: Axis[Share] | None = None
    noise_columns: Axis[Columns] | None = None
    noise_density: Axis[Share] | None = None
    noise_pos: Axis[Share] | None = None
    noise_neg: Axis[Share] | None = None
    informative_columns: Axis[Annotated[int, Field(ge=1, le=1000)]] | None = None
    informative_density: Axis[Share] | None = None
    region_share: Axis[Share] | None = None
    data_seed: Axis[Annotated[int, Field(ge=0)]] | None = None
    majority: Axis[Rows] | None = None
    minority: Axis[Rows] | None = None
    test_rows: Axis[Rows] | None = None
    columns: Axis[Annotated[int, Field(ge=1, le=100_000)]] | None = None
    true_aroc: Axis[Annotated[float, Field(ge=0.5, lt=1)]] | None = None
    """For logistic: the AROC of the true probabilities. It may also be written `aroc`."""

    def param_axes(self, plugins: Plugins) -> dict[str, list[Any]]:
        return {name: axis_values(name, value, plugins) for name, value in self.params.items()}

    @property
    def tasks(self) -> list[Task]:
        if self.negative:
            return [Task(f"not {'+'.join(self.negative)}", self.negative, is_negated=True)]
        return [task.as_task() for task in self.task or self.positive or ()]

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, str) and value.startswith(PREFIX) and "." not in value:
            return {"name": value}
        is_file = isinstance(value, Path) or any(mark in str(value) for mark in "./\\")
        return {"path" if is_file else "name": value}

    @model_validator(mode="before")
    @classmethod
    def _aroc_as_true_aroc(cls, value: Any) -> Any:
        if not isinstance(value, dict) or "aroc" not in value:
            return value
        if "true_aroc" in value:
            raise ValueError("`aroc` is another spelling of `true_aroc`. Keep one")
        return {"true_aroc" if key == "aroc" else key: entry for key, entry in value.items()}

    @field_validator("function", mode="before")
    @classmethod
    def _function_as_text(cls, value: Any) -> Any:
        """Specs given from Python may hold the function itself."""
        return f"{value.__module__}.{value.__name__}" if inspect.isfunction(value) else value

    @field_validator("path", mode="before")
    @classmethod
    def _path_as_text(cls, value: Any) -> Any:
        items = value if isinstance(value, list | tuple) else [value]
        return [str(item) if isinstance(item, Path) else item for item in items]

    @field_serializer("path")
    def _single_path_as_text(self, path: tuple[str, ...]) -> str | list[str]:
        return path[0] if len(path) == 1 else list(path)

    @model_validator(mode="after")
    def _keys_fit_the_source(self, info: ValidationInfo) -> Self:
        if self.function is not None:
            wrong = self.model_fields_set - {"function", "params", "name", "rows", "data_seed"}
            generator_at(self.function, self.param_axes(plugins_of(info)), plugins_of(info))
            if key := min(wrong & {*PARAMETERS}, default=None):
                section = "splits" if key == "test_rows" else "params"
                raise ValueError(f"`{key}` is a key of the built-in sets. For a function, put it under `{section}`")
            if not (wrong or self.rows):
                raise ValueError("a `function` needs `rows`, as in `rows: 1000`")
        elif self.path is not None:
            if self.task:
                raise ValueError("unknown key 'task' for a file. Did you mean 'positive'?")
            if self.negative and self.positive:
                raise ValueError("`positive` and `negative` each settle both classes. Keep one")
            wrong = self.model_fields_set & {*PARAMETERS, "allow_simulated", "params"}
        elif self.name is None:
            raise ValueError("give `path` for a file, or `name` for a built-in set, or `function` for a generator")
        elif self.name == EVERY_SET:
            wrong = self.model_fields_set - {"name"}
        elif self.name not in BUILT_IN:
            hint = did_you_mean(self.name, BUILT_IN)
            raise ValueError(f"'{self.name}' is not a built-in set. {hint} For a file, use `path`")
        else:
            wrong = self.model_fields_set - {"name", *BUILT_IN[self.name].keys}
        if wrong:
            source = self.function or (self.path[0] if self.path else self.name)
            raise ValueError(f"`{min(wrong)}` does not apply to {source}. Remove it")
        return self
