"""One category for each meaning, however it is spelt."""

import ast
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial

from rebalance.data.cells.text import folded
from rebalance.data.readers.table import clean, unescaped

MISSING_LEVEL = ""
# In a model, this level stands for all pooled categories. No cell equals it, because cells lose their outer spaces.
POOLED_LEVEL = " pooled"
TRUTH = {"true": 1, "false": 0}
PLAIN_FLAGS = {**TRUTH, "1": 1, "0": 0, "yes": 1, "no": 0}
FLAGS = {**PLAIN_FLAGS, "y": 1, "n": 0, "t": 1, "f": 0}
PUNCTUATION = re.compile(r"[\s_]|(?<=[^\W\d])[-.,;:'!]|[.,;:'!]$")  # not within or before a number
COMMON_ROWS, COMMON_SHARE = 5, 0.02  # a spelling with fewer of its letters' rows may be a slip
SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!|SPILL!)")
GENOTYPE = re.compile(r"(?:(\w)\W?\1\W?)+")


def level_of(cell: str) -> str:
    """A code is the same category as 7 and as 7.0, which is how a column with gaps gets saved."""
    if not cell[-1:].isdigit():
        return cell
    if re.fullmatch(r"-?\d+e-\d+", cell):  # as the Excel reader writes fractions
        return repr(float(cell))
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", cell)


def are_booleans(levels: Iterable[str]) -> bool:
    """Whether the levels all mean yes or no.

    A single letter counts only beside a word such as `yes` or `true`, since f, n, t and y are common as codes.
    """
    lowered = {level.casefold() for level in levels}
    words = lowered & PLAIN_FLAGS.keys()
    letters = {letter for pair in ("yn", "tf") if any(word[0] in pair for word in words) for letter in pair}
    return lowered <= words | letters and any(map(str.isalpha, lowered))


def case_matters(counts: Mapping[str, int]) -> bool:
    """Whether two common levels differ only in case, and are codes such as AA and Aa rather than one word.

    The labels play no part, since those of the test rows must not shape the features.
    """
    if are_booleans(counts):
        return False
    alike: dict[str, list[str]] = {}
    for level in counts:
        alike.setdefault(level.casefold(), []).append(level)
    for key, levels in alike.items():
        if len(levels) > 1 and key not in PLAIN_FLAGS:
            fewest = max(COMMON_ROWS, COMMON_SHARE * sum(counts[level] for level in levels))
            common = [level for level in levels if counts[level] >= fewest]
            if len(common) > 1 and any(map(_is_code, common)):
                return True
    return False


def _is_code(level: str) -> bool:
    """A word has three letters or more, and is written in lower case, in capitals, or with a capital first."""
    is_like_words = all(word[1:] == word[1:].lower() or word.isupper() for word in re.findall(r"[^\W\d_]+", level))
    return sum(map(str.isalpha, level)) < 3 or not is_like_words or bool(GENOTYPE.fullmatch(level.casefold()))


def usual_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """For each level, the commonest spelling of its meaning."""
    meaning: Callable[[str], object] = folded
    by_use = sorted(counts, key=lambda level: (-counts[level], level))
    if are_booleans(counts):
        meaning = lambda level: FLAGS[level.casefold()]  # noqa: E731
        # Without its opposite, only a word such as `yes` shows a model that the other spellings mean the same.
        if len(set(map(meaning, counts))) == 1:
            by_use.sort(key=lambda level: not are_booleans([level]))
    usual: dict[object, str] = {}
    for level in by_use:
        usual.setdefault(meaning(level), level)
    return {level: usual[meaning(level)] for level in counts}


class KnownLevels:
    """Gives a level the spelling that training knew it by, if it did."""

    def __init__(self, known: Sequence[str], *, keeps_marks: bool = False) -> None:
        self._named = dict.fromkeys(level for level in known if level != POOLED_LEVEL)
        self._fold = partial(folded, keeps_marks=keeps_marks)

    def __call__(self, level: str) -> str:
        return level if level in self._named else self._others.get(self._fold(level), level)

    @cached_property
    def _others(self) -> dict[str, str]:
        named = list(self._named)
        others = {in_todays_reading(level).casefold(): level for level in named} | other_spellings(named)
        return {self._fold(spelling): level for spelling, level in others.items()}


def other_spellings(levels: Sequence[str]) -> dict[str, str]:
    """A lookup from other spellings, in folded case, to the known levels.

    Programs rewrite values: a spreadsheet turns False into FALSE and 007 into 7, and a database turns False into 0.
    """
    spelling = {level.casefold(): level for level in levels}
    by_truth = {FLAGS.get(lowered): level for lowered, level in spelling.items() if lowered}
    if None not in by_truth and (len(by_truth) == 2 or are_booleans(by_truth.values())):
        return {word: by_truth[truth] for word, truth in FLAGS.items() if truth in by_truth} | spelling
    unpadded = {level: level.lstrip("0") or "0" for level in levels if level.isdecimal()}
    uses = Counter(unpadded.values())
    return {number: level for level, number in unpadded.items() if uses[number] == 1} | spelling


def in_todays_reading(level: str) -> str:
    """A level without b'...' around it or Excel's escapes in it, as Parquet's bytes and a workbook's cells are read.

    A CSV export can hold such a level, and so can a model from an old release. A later file may have either spelling,
    and both must set the level's column, so the level cannot simply be renamed when the model is opened.
    """
    if re.fullmatch(r"b('.*'|\".*\")", level):
        with suppress(ValueError, SyntaxError, AttributeError):
            return level_of(clean(ast.literal_eval(level).decode()))
    return clean(unescaped(level))


def near_duplicates(levels: Iterable[str]) -> list[list[str]]:
    """Sets of levels that differ only in punctuation, spaces, leading zeros or the width of their letters."""
    alike: dict[str, list[str]] = {}
    for level in levels:
        # A final minus is a grade or a blood group, not a slip.
        narrow = unicodedata.normalize("NFKC", level)
        key = PUNCTUATION.sub("", narrow.removesuffix("-")).lstrip("0") + ("-" if narrow.endswith("-") else "")
        alike.setdefault(key.casefold(), []).append(level)
    return [similar for key, similar in alike.items() if key and len(similar) > 1]
