"""Where a data set comes from, and how to read it."""

from dataclasses import dataclass, fields, replace
from pathlib import Path


@dataclass(frozen=True)
class Task:
    """The classes that count as positive."""

    name: str
    members: tuple[str, ...]
    is_negated: bool = False  # the members are the negative classes, and all others are positive
    is_one_of_each: bool = False  # it comes from `positive: each`


@dataclass(frozen=True, kw_only=True)
class FileForm:
    """How a file's bytes divide into rows and cells. None leaves the matter to the file itself."""

    format: str | None = None
    encoding: str = "utf-8"
    delimiter: str | None = None
    header: bool | None = None
    quotes: bool | None = None
    skip_rows: int | None = None
    sheet: str | None = None


@dataclass(frozen=True, kw_only=True)
class FileRules:
    """How one file writes its values, and what it may hold. A later file can have other rules than a training file."""

    decimal: str | None = None
    dates: str | None = None  # the order of day and month
    missing: tuple[str, ...] = ()
    unlabelled: str = "refuse"
    max_megabytes: int = 2000
    max_columns: int = 1_000_000


@dataclass(frozen=True, kw_only=True)
class CellMeanings:
    """What the labels and categories mean. A model passes these on to every later file."""

    target: str | None = None
    not_missing: tuple[str, ...] = ()
    verbatim: tuple[str, ...] = ()
    named_labels: tuple[str, ...] = ()  # those that `positive` names, and that look like missing values


@dataclass(frozen=True, kw_only=True)
class ColumnRoles:
    """What each column of a training file is for. `time`, `fold` and `keel_partitions` come from the `splits`."""

    labels: tuple[str, ...] = ()
    group: str | None = None
    ignore: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    date: tuple[str, ...] = ()
    time: str | None = None
    fold: str | None = None
    keel_partitions: bool = False
    terms: str = "words"  # `characters` if any setting of the study asks for them


@dataclass(frozen=True, kw_only=True)
class ReadOptions(FileForm, FileRules, CellMeanings, ColumnRoles):
    """All that a reader is told about a user's file. The last two fields are for a file that a model scores."""

    training_columns: tuple[str, ...] = ()  # the names in the training file, which this one must match
    keep_empty_rows: bool = False

    @property
    def is_later_file(self) -> bool:
        """Whether a training file has settled the columns already, so that messages must not suggest changing them."""
        return bool(self.training_columns)


def keys_of(concern: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(concern))


@dataclass(frozen=True)
class Source:
    """One data set with one task: built in (`path` is None) or a user's file."""

    name: str
    task: Task | None = None
    path: Path | None = None
    test_path: Path | None = None
    options: ReadOptions = ReadOptions()
    parameters: tuple[tuple[str, float], ...] = ()
    allow_simulated: bool = True

    def with_terms(self, terms: str) -> "Source":
        return replace(self, options=replace(self.options, terms=terms)) if self.path else self
