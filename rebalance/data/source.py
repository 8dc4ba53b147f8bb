"""Where a data set comes from, and how to read it.

`ReadOptions` is the one declaration of the reading options. The spec's `dataset` keys, the command-line options and
what a model file stores all derive from it. `rebalance --help` imports this module, so it must import no large library.
"""

import codecs
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from rebalance.core.construction import Construction

# Each format, and the module in readers/ that reads it.
READERS = {
    "csv": "delimited",
    "tsv": "delimited",
    "excel": "excel",
    "parquet": "parquet",
    "arff": "arff",
    "keel": "arff",
    "libsvm": "svmlight",
    "npz": "npz",
    **dict.fromkeys(("ris", "nbib", "wos"), "references"),
}
# Each order of a date's three numbers, and the positions of its year, month and day.
DATE_ORDERS = {"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)}
NOT_DATES = "numbers"  # in place of an order, for a time column whose numbers only look like dates
DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}

# What an option is about. That decides what becomes of it when a model scores a later file.
FORM = "form"  # how bytes divide into rows and cells. The training file's is tried if the later file is refused
RULES = "rules"  # how one file writes its values, and how large it may be. The later file has its own
MEANING = "meaning"  # what the labels and categories mean. The model passes this on
ROLE = "role"  # what each column is for. The model's layout has settled this


class Option(NamedTuple):
    """What the spec, the command line and the model file must know of a field of `ReadOptions`, besides its type."""

    concern: str
    help: str = ""  # an option without help is set by the program, and is neither a key nor on the command line
    metavar: str | None = None
    shown_default: str | None = None
    names: Collection[str] = ()  # the only values allowed, in any letter case
    least: int | None = None
    parse: Callable[[str], str] | None = None  # raises ValueError with what is expected
    is_stored: bool = True  # in a model file, under the field's name. So renaming such a field changes that format


def _option(default: Any, *about: Any, **more: Any) -> Any:
    return field(default=default, metadata={"option": Option(*about, **more)})


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"'{name}' is not a text encoding. Try utf-8, cp1252 or utf-16") from None
    return codecs.lookup(name).name


def _delimiter(name: str) -> str:
    character = DELIMITER_NAMES.get(name.lower(), name)
    if len(character) != 1 or character in '"\r\n':
        raise ValueError("expected one character, or tab, comma, semicolon or space")
    return character


@dataclass(frozen=True)
class Task:
    """The classes that count as positive."""

    name: str
    members: tuple[str, ...]
    is_negated: bool = False  # the members are the negative classes, and all others are positive
    is_one_of_each: bool = False  # it comes from `positive: each`


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """All that a reader is told about a user's file. None leaves the matter to the file itself."""

    target: str | None = _option(None, MEANING, "The label column.", "COLUMN", "the last")
    labels: tuple[str, ...] = _option(
        (), ROLE, "A label column of a multi-label file, or a Mulan .xml file that lists them.", "COLUMN"
    )
    group: str | None = _option(None, ROLE, "Keep rows with the same value on one side of every split.", "COLUMN")
    use: tuple[str, ...] = _option(
        (),
        ROLE,
        "Learn from these columns only. For references, the default is title, abstract and keywords.",
        "COLUMN",
        is_stored=False,
    )
    ignore: tuple[str, ...] = _option((), ROLE, "Leave a column out.", "COLUMN")
    keep: tuple[str, ...] = _option((), ROLE, "Use a column although it looks like an id or a leak.", "COLUMN")
    nominal: tuple[str, ...] = _option((), ROLE, "Read a column as categories.", "COLUMN")
    numeric: tuple[str, ...] = _option((), ROLE, "Read a column as numbers, even with leading zeros.", "COLUMN")
    date: tuple[str, ...] = _option((), ROLE, "Read a column as dates: a trend, hour, weekday and month.", "COLUMN")
    text: tuple[str, ...] = _option((), ROLE, "Read a column as free text.", "COLUMN")
    verbatim: tuple[str, ...] = _option((), MEANING, "Keep a column's spellings apart, such as Aa and AA.", "COLUMN")
    not_missing: tuple[str, ...] = _option((), MEANING, "A real value that looks missing, such as NA.", "TEXT")
    unlabelled: Literal["refuse", "drop"] = _option("refuse", RULES, "What to do with rows without a label.")
    unplaced: Literal["refuse", "allow"] = _option(
        "refuse", ROLE, "With allow, a row without a group stands alone, and one without a time only trains."
    )

    format: str | None = _option(None, FORM, f"One of {', '.join(READERS)}.", None, "from the file", names=READERS)
    delimiter: str | None = _option(None, FORM, "A character, or tab, comma, semicolon or space.", parse=_delimiter)
    decimal: Literal[".", ","] | None = _option(None, RULES, "The decimal mark.")
    dates: str | None = _option(
        None,
        RULES,
        "day-first, month-first or year-first, for dates such as 01/02/2024.",
        names=(*DATE_ORDERS, NOT_DATES),
    )
    header: bool | None = _option(None, FORM, "Whether the first row holds names.")
    quotes: bool | None = _option(None, FORM, 'Whether " encloses cells, or is plain text.')
    skip_rows: int | None = _option(None, FORM, "Lines above the header.", least=0)
    sheet: str | None = _option(None, FORM, "The Excel sheet.")
    encoding: str = _option("utf-8", FORM, "The text encoding.", None, "utf-8", parse=_encoding)
    missing: tuple[str, ...] = _option((), RULES, "Another spelling of a missing value.", "TEXT")
    max_megabytes: int = _option(2000, RULES, "The limit on a file's expanded size.", least=1, is_stored=False)
    max_columns: int = _option(1_000_000, RULES, "The limit on a file's columns.", least=1, is_stored=False)

    # These follow from other parts of the spec.
    named_labels: tuple[str, ...] = _option((), MEANING)  # those that `positive` names, and that look missing
    time: str | None = _option(None, ROLE)
    fold: str | None = _option(None, ROLE)
    copies: str | None = _option(
        None, ROLE, is_stored=False
    )  # `together` or `apart`; None leaves it to the kind of file
    # Whether a list of references keeps all its columns, and placeholders count as text. A stored study may ask for it.
    takes_all_text: bool = _option(False, ROLE, is_stored=False)
    ids: tuple[str, ...] = _option((), ROLE)  # in a model, the columns of its training file that only name rows
    keel_partitions: bool = _option(False, ROLE, is_stored=False)
    terms: str = _option("words", ROLE, is_stored=False)  # `characters` if any setting of the study asks for them

    # These are for a later file, which must match a training file.
    training_columns: tuple[str, ...] = _option((), ROLE, is_stored=False)
    keep_empty_rows: bool = _option(False, ROLE, is_stored=False)

    @property
    def is_later_file(self) -> bool:
        """Whether a training file has settled the columns already, so that messages must not suggest changing them."""
        return bool(self.training_columns)


OPTIONS: dict[str, Option] = {entry.name: entry.metadata["option"] for entry in fields(ReadOptions)}
USER_KEYS = tuple(key for key, option in OPTIONS.items() if option.help)
STORED_KEYS = tuple(key for key, option in OPTIONS.items() if option.is_stored)


def keys_of(*concerns: str) -> tuple[str, ...]:
    return tuple(key for key, option in OPTIONS.items() if option.concern in concerns)


@dataclass(frozen=True)
class Source:
    """One data set with one task: a user's file, a generator `function`, or else a built-in set."""

    name: str
    task: Task | None = None
    path: Path | None = None
    test_path: Path | None = None
    options: ReadOptions = ReadOptions()
    parameters: tuple[tuple[str, float | str], ...] = ()  # a generator's, by their columns in the tables
    allow_simulated: bool = True
    function: "Construction | None" = None
    is_drawn: bool = False  # each split draws new rows from the generator
    test_rows: int | None = None  # of each draw, if the spec says

    def with_terms(self, terms: str) -> "Source":
        return replace(self, options=replace(self.options, terms=terms)) if self.path else self
