"""The `dataset` section of a spec: a built-in set or a user's file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    create_model,
    field_serializer,
    field_validator,
    model_validator,
)

from rebalance.core.errors import did_you_mean
from rebalance.data.builtin import BUILT_IN
from rebalance.data.builtin.benchmarks import EVERY_SET, PREFIX
from rebalance.data.source import OPTIONS, USER_KEYS, ReadOptions, Task
from rebalance.spec.values import Axis, Section, Several, Share, Text, one_of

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
    """A built-in set; or, beside `path`, the name to show for the file."""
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
    true_aroc: Axis[Annotated[float, Field(ge=0.5, lt=1)]] | None = Field(None, alias="aroc")
    """For logistic: the AROC of the true probabilities. Its column is `true_aroc`."""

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

    @field_validator("path", mode="before")
    @classmethod
    def _path_as_text(cls, value: Any) -> Any:
        items = value if isinstance(value, list | tuple) else [value]
        return [str(item) if isinstance(item, Path) else item for item in items]

    @field_serializer("path")
    def _single_path_as_text(self, path: tuple[str, ...]) -> str | list[str]:
        return path[0] if len(path) == 1 else list(path)

    @model_validator(mode="after")
    def _keys_fit_the_source(self) -> Self:
        if self.path is not None:
            if self.task:
                raise ValueError("unknown key 'task' for a file. Did you mean 'positive'?")
            if self.negative and self.positive:
                raise ValueError("`positive` and `negative` each settle both classes. Keep one")
            wrong = self.model_fields_set & {*PARAMETERS, "allow_simulated"}
        elif self.name is None:
            raise ValueError("give `path` for a file, or `name` for a built-in set")
        elif self.name == EVERY_SET:
            wrong = self.model_fields_set - {"name"}
        elif self.name not in BUILT_IN:
            hint = did_you_mean(self.name, BUILT_IN)
            raise ValueError(f"'{self.name}' is not a built-in set. {hint} For a file, use `path`")
        else:
            wrong = self.model_fields_set - {"name", *BUILT_IN[self.name].keys}
        if wrong:
            key = type(self).model_fields[min(wrong)].alias or min(wrong)
            raise ValueError(f"`{key}` does not apply to {self.path[0] if self.path else self.name}. Remove it")
        return self
