"""Where a data set comes from, and how to read it."""

from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Task:
    """The classes that count as positive."""

    name: str
    members: tuple[str, ...]
    is_negated: bool = False  # the members are the negative classes, and all others are positive
    is_one_of_each: bool = False  # it comes from `positive: each`


@dataclass(frozen=True)
class ReadOptions:
    """How to read a user's file. None leaves the matter to the file itself."""

    format: str | None = None
    encoding: str = "utf-8"
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    quotes: bool | None = None
    skip_rows: int | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    unlabelled: str = "refuse"
    max_megabytes: int = 2000
    max_columns: int = 1_000_000
    target: str | None = None
    labels: tuple[str, ...] = ()
    group: str | None = None
    ignore: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    verbatim: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    date: tuple[str, ...] = ()
    dates: str | None = None  # the order of day and month
    named_labels: tuple[str, ...] = ()  # those that `positive` names, and that look like missing values
    # These follow from the spec's `splits`.
    time: str | None = None
    fold: str | None = None
    keel_partitions: bool = False
    terms: str = "words"  # `characters` if any setting of the study asks for them
    # The rest is set by the program, for a file that must match a training file.
    expected: tuple[str, ...] = ()  # the training file's column names
    keep_empty_rows: bool = False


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
