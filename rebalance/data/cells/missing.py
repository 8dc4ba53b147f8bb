"""The spellings of a missing value."""

from collections.abc import Iterable
from functools import lru_cache

NEVER_VALUES = frozenset({"", "?", "<null>"})
NAN = frozenset({"nan", "-nan", "+nan"})
USUAL = NEVER_VALUES | NAN | {"na", "n/a", "#n/a", "null", "<na>", "\\n"}


@lru_cache(maxsize=64)
def gap_words(added: tuple[str, ...], spared: frozenset[str]) -> frozenset[str]:
    """The spellings of a missing value, in folded case.

    A spelling that the user adds counts as missing, even if the file or a model knows it as a real value.
    """
    return (USUAL - spared) | NEVER_VALUES | {word.casefold() for word in added}


def spared_by(values: Iterable[str]) -> frozenset[str]:
    """The usual spellings of a gap that are real values here, such as NA where it stands for Namibia."""
    return USUAL.intersection(value.casefold() for value in values)


def is_missing(cell: str, words: frozenset[str] = USUAL) -> bool:
    return cell.casefold() in words
