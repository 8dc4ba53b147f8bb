"""What a review must report, in words: its counts, its reviewers' agreement, and any gap in its evidence."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from textwrap import shorten

from rebalance.core.errors import counted
from rebalance.screening.agreement import Agreement
from rebalance.screening.log import MAYBE, NO
from rebalance.screening.records import Records
from rebalance.screening.review import Progress

LONGEST_TITLE = 70


def gaps(progress: Progress) -> Iterator[str]:
    if progress.without_order and progress.unread:
        yield (
            f"The order of reading is lost for {counted(progress.without_order, 'label')}: the log's `order` column "
            "was removed, emptied or left out of a sort. Without it they give no bound on recall, and no stop. "
            "Go back to a copy of the log that has it, or read on."
        )
    if progress.before_update and progress.unread:
        yield (
            "Unread records may have been added since the review began, and earlier reading says nothing about them. "
            f"So the stopping test leaves out the first {counted(progress.before_update, 'record')} that you read."
        )
    if progress.absent:
        yield f"Labelled in the log, but in none of the files, and so in no count: {progress.absent:,}."


def prisma_counts(progress: Progress, sources: Mapping[str, int], labels: Mapping[int, str]) -> list[str]:
    given = Counter(labels.values())
    files = ", ".join(f"{count:,} in {name}" for name, count in sources.items())
    undecided = f", {given[MAYBE]:,} undecided" * bool(given[MAYBE])
    return [
        f"Records identified: {progress.records:,}" + f" ({files})" * (len(sources) > 1) + ".",
        f"Duplicates removed: {progress.duplicates:,}.",
        f"Records screened: {progress.read:,} ({given[NO]:,} excluded, {progress.found:,} included{undecided}).",
        f"Records not read: {progress.unread:,}.",
    ]


def agreement_with(other: Path, found: Agreement) -> str:
    if not found.both:
        return f"No record has a label both here and in {other}."
    kappa = "is not defined, since all have one label" if found.kappa is None else f"is {found.kappa:.2f}"
    return (
        f"You and {other} both labelled {counted(found.both, 'record')}, with "
        f"{counted(len(found.conflicts), 'conflict')}. Cohen's kappa {kappa}."
    )


def conflict(records: Records, row: int, ours: str, theirs: str) -> str:
    title = next(filter(None, records.cells(records.position_of[row]).values()), "")
    return f"Record {row}: {ours} from you, {theirs} from them. {shorten(title, LONGEST_TITLE, placeholder='…')}"
