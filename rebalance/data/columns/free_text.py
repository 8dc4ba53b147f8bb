"""Telling free text from categories, names and addresses, and lists of options from numbers."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from statistics import fmean

from rebalance.data import headers
from rebalance.data.cells.text import word_count, words

PROSE_WORDS = 4  # mostly distinct cells of this many words on average are free text, whatever their words
SHORT_WORDS, SHORT_UNSPACED_WORDS = 1.5, 3  # the fewest on average in short text
COMMON_CATEGORY = 5  # rows
RECURRING_CELLS, FEWEST_RECURRING_WORDS = 3, 5
NEARLY_ALL = 0.8
ROAMING_SHARE = 0.3  # of the cells start with a word that ends another. Few first names are surnames too
CELLS_TRIED_AS_TEXT = 2000

STREET = re.compile(
    r"^\d+\w?,? (\S+ ){1,3}(?i:street|st|road|rd|avenue|ave|lane|ln|drive|dr|way|court|ct|place|boulevard|blvd)\b"
)
OPTION_LIST = re.compile(r"(?:0|[1-9]\d?)(?:, ?[1-9]\d?)*")
FEWEST_LISTS = 3


def is_free_text(name: str, counts: Mapping[str, int]) -> bool:
    """Whether cells with these numbers of rows say more by their words than as categories."""
    rows = sum(counts.values())
    if 2 * sum(count for count in counts.values() if count < COMMON_CATEGORY) <= rows and 2 * len(counts) <= rows:
        return False
    sample = list(counts)[:: 1 + len(counts) // CELLS_TRIED_AS_TEXT]
    if _are_addresses(name, sample):
        return False
    length = sum(counts[cell] * word_count(cell) for cell in sample) / sum(counts[cell] for cell in sample)
    if 2 * len(counts) > rows and length >= PROSE_WORDS:
        return True
    has_several_words = fmean(len(cell.split()) for cell in sample) >= SHORT_WORDS or length > SHORT_UNSPACED_WORDS
    return has_several_words and _words_recur(sample) and not _are_names(name, sample)


def _nearly_all(test: Callable[[str], object], cells: Sequence[str]) -> bool:
    return sum(bool(test(cell)) for cell in cells) >= NEARLY_ALL * len(cells)


def _words_recur(cells: Sequence[str]) -> bool:
    """Whether most words stand in several cells. One that stands in nearly all, as in `order 17`, tells nothing."""
    holders = Counter(word for cell in cells for word in set(words(cell)))
    telling = [count for count in holders.values() if count < NEARLY_ALL * len(cells)]
    recurring = [count for count in telling if count >= RECURRING_CELLS]
    return len(recurring) >= FEWEST_RECURRING_WORDS and 2 * sum(recurring) >= max(sum(telling), len(cells))


def _are_names(name: str, cells: Sequence[str]) -> bool:
    """People's names recur too. But they have capitals, and each word keeps to the front or to the back."""
    if headers.TEXT.fits(name):
        return False
    parts = [found for cell in cells if len(found := words(cell)) > 1]
    last_words = {found[-1] for found in parts}
    if sum(found[0] in last_words for found in parts) > ROAMING_SHARE * len(parts) and not headers.NAME.fits(name):
        return False
    return headers.NAME.fits(name) or _nearly_all(_has_capitals, cells)


def _has_capitals(cell: str) -> bool:
    initials = [part[0] for part in cell.split() if part[0].isalpha()]
    return bool(initials) and initials[0].isupper() and initials[-1].isupper()


def _are_addresses(name: str, cells: Sequence[str]) -> bool:
    """A number before capitals may be an address or a product, and there the header settles it."""
    if not _nearly_all(re.compile(r"\d").search, cells):
        return False
    if headers.TEXT.fits(name):
        return _nearly_all(STREET.match, cells)
    return headers.ADDRESS.fits(name) or _nearly_all(
        lambda cell: STREET.match(cell) or (cell.split()[0].isdecimal() and _has_capitals(cell)), cells
    )


def are_option_lists(cells: Collection[str]) -> bool:
    """Whether these distinct cells may be the numbers of the options that each person ticked, such as 3,6.

    Where none has three numbers, each could be one decimal number. But decimals would not always rise from the
    first part to the second, nor would most of their parts also stand alone.
    """
    if not all(map(OPTION_LIST.fullmatch, cells)):
        return False
    ticked = [list(map(int, cell.split(","))) for cell in cells]
    lists, alone = [numbers for numbers in ticked if len(numbers) > 1], {one[0] for one in ticked if len(one) == 1}
    if len(lists) < FEWEST_LISTS or any(len(set(numbers)) < len(numbers) for numbers in lists):
        return False
    if sum(len(numbers) > 2 for numbers in lists) > 1:
        return True
    options = {number for numbers in lists for number in numbers}
    are_halves = len({numbers[-1] for numbers in lists}) == 1
    rise = all(numbers == sorted(numbers) for numbers in lists)
    return rise and not are_halves and 2 * len(options & alone) >= len(options)
