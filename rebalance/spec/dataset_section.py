"""The `dataset` section of a spec: a built-in set or a user's file."""

import codecs
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_serializer, field_validator, model_validator

from rebalance.core.errors import did_you_mean
from rebalance.data.builtin import BUILT_IN
from rebalance.data.builtin.benchmarks import EVERY_SET, PREFIX
from rebalance.data.cells.dates import NUMBERS, ORDERS
from rebalance.data.readers import READERS
from rebalance.data.source import ReadOptions, Task
from rebalance.spec.values import Axis, Section, Several, Share, Text, one_of

Rows = Annotated[int, Field(ge=2, le=10_000_000)]
Columns = Annotated[int, Field(ge=0, le=10_000_000)]
PARAMETERS = tuple(dict.fromkeys(name for entry in BUILT_IN.values() for name in entry.parameters))
DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


class TaskSection(Section):
    shorthand = "any"
    any: Axis[Text]
    """The classes that together count as positive."""
    name: Text | None = None

    def as_task(self) -> Task:
        return Task(self.name or "+".join(self.any), self.any)


class DatasetSection(Section):
    shorthand = "name"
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
    labels: Several[Text] = ()
    """All label columns of a multi-label file, or a Mulan .xml file that lists them."""
    group: Text | None = None
    """A column whose equal values stay on one side of every split."""
    ignore: Several[Text] = ()
    nominal: Several[Text] = ()
    numeric: Several[Text] = ()
    """Columns of numbers, even where leading zeros make them look like codes."""
    text: Several[Text] = ()
    date: Several[Text] = ()
    """Columns of dates, which become a trend, the hour, the weekday and the month."""
    missing: Several[Text] = ()
    """More spellings of a missing value."""
    not_missing: Several[Text] = ()
    """Real values that look like missing ones, such as NA."""
    verbatim: Several[Text] = ()
    """Columns whose values are compared as they are written, such as Aa and AA, or 1.1 and 1.10."""
    unlabelled: Literal["refuse", "drop"] = "refuse"
    """What to do with rows whose label is missing."""
    max_megabytes: Annotated[int, Field(ge=1)] = ReadOptions.max_megabytes
    """The limit on a file's expanded size."""
    max_columns: Annotated[int, Field(ge=1)] = ReadOptions.max_columns
    format: Annotated[str, *one_of(READERS)] | None = None
    encoding: str = "utf-8"
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    dates: Annotated[str, *one_of([*ORDERS, NUMBERS])] | None = None
    """How to read a date such as 01/02/2024, where no other cell settles it."""
    header: bool | None = None
    quotes: bool | None = None
    """Whether a double quote encloses a cell, or is plain text."""
    skip_rows: Annotated[int, Field(ge=0)] | None = None
    """The number of lines above the header."""
    sheet: Text | None = None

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

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str) -> str:
        try:
            "".encode(value)
        except LookupError:
            raise ValueError(f"'{value}' is not a text encoding. Try utf-8, cp1252 or utf-16") from None
        return codecs.lookup(value).name

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, value: str) -> str:
        value = DELIMITER_NAMES.get(value.lower(), value)
        if len(value) != 1 or value in '"\r\n':
            raise ValueError("expected one character, or tab, comma, semicolon or space")
        return value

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
