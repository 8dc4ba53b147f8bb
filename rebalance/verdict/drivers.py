"""What the verdict says of the columns that a model leans on. Only the user can know whether one is hindsight."""

from collections.abc import Iterator, Sequence

from rebalance.results.manifest import DriversEntry
from rebalance.verdict.wording import clipped

NEARLY_ALL = 0.9  # of the AROC above guessing
LEAST_FALL = 0.05  # of AROC. Where other columns do as well, the score does not rest on this one
MOST_NAME_WORDS = 3


def drivers_words(columns: Sequence[str]) -> str:
    if not columns:
        return ""
    *others, last = map(_quoted, columns)
    return f"A quick stand-in model leans most on {', '.join(others)}{' and ' * bool(others)}{last}."


def one_column_doubt(found: DriversEntry | None) -> Iterator[str]:
    if found is None or found.aroc is None or found.first_alone is None or found.without_first is None:
        return
    if found.first_alone - 0.5 >= NEARLY_ALL * (found.aroc - 0.5) and found.aroc - found.without_first >= LEAST_FALL:
        yield (
            f"Column {_quoted(found.columns[0])} alone gives nearly all of the score: without it, a stand-in model's "
            f"AROC falls from {found.aroc:.2f} to {found.without_first:.2f}. Is it known before the outcome?"
        )


def _quoted(name: str) -> str:
    return f"'{clipped(name, MOST_NAME_WORDS)}'"
