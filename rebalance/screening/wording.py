"""A review's progress in words."""

import math

from rebalance._version import __version__
from rebalance.core.errors import counted
from rebalance.screening.review import Progress, Target

WHY_UNREADABLE = "in another language, nearly empty, or with few words in common with the included records"


def status(progress: Progress, target: Target) -> str:
    records, least = counted(progress.read + progress.unread, "record"), _rounded_down(progress.recall_at_least)
    recall = f"Recall is at least {least}%, at {_percent(target.confidence)} confidence."
    unreadable = (
        f"Before you can stop, read {counted(progress.unreadable, 'record')} that the ranking cannot judge "
        f"({WHY_UNREADABLE}). Such records come next, since any of them could be one to include."
    )
    read = f"Read {progress.read:,} of {records}, and included {progress.found:,}."
    return read + f" {recall}" * (least > 0) + f" {unreadable}" * progress.only_unreadable_left


def advice(progress: Progress, target: Target) -> str:
    if not progress.unread:
        return "Every record has been read."
    if progress.can_stop:
        return f"You can stop: the target of {_percent(target.recall)} recall is met."
    if progress.only_unreadable_left:
        return f"Read on: the target of {_percent(target.recall)} recall is met only for the other records."
    return f"Read on: the target is {_percent(target.recall)} recall (the share found, of all records to include)."


def loose_ends(progress: Progress) -> list[str]:
    counts = {
        "Duplicates, each shown once as its fullest record": progress.duplicates,
        "Known beforehand, and so no evidence for stopping": progress.known,
        "Labelled maybe, and not among those included; change each to yes or no in the log": progress.maybe,
        "In the log, and waiting for a label": progress.waiting,
        f"To be read before you stop, since the ranking cannot judge them ({WHY_UNREADABLE})": (
            0 if progress.only_unreadable_left else progress.unreadable
        ),
    }
    return [f"{words}: {count:,}." for words, count in counts.items() if count]


def methods_sentence(progress: Progress, target: Target) -> str:
    """For the methods section of a review that has reached its target."""
    unique = progress.read + progress.unread
    removed = (
        f"After the removal of {counted(progress.duplicates, 'duplicate')}, records"
        if progress.duplicates
        else "Records"
    )
    undecided = f" ({progress.maybe:,} more were undecided)" if progress.maybe else ""
    start = f"{removed} were screened in an order set by active learning (rebalance {__version__})"
    if not progress.unread:
        return f"{start}; all {unique:,} were read, and {progress.found:,} were included{undecided}."
    return (
        f"{start}, and screening stopped after {progress.read:,} of {unique:,} ({progress.read / unique:.0%}), with "
        f"{progress.found:,} included{undecided}, when the hypergeometric test of Callaghan and Müller-Hansen (2020) "
        f"showed a recall of at least {_percent(target.recall)} at {_percent(target.confidence)} confidence, "
        "on the assumption that every decision was right and that the ranking placed the remaining relevant records "
        "earlier than chance would. Any records that the ranking could not judge, such as those in another language "
        "or with almost no text, were all read and were left out of the test."
    )


def _percent(share: float) -> str:
    return f"{100 * share:g}%"


def _rounded_down(share: float) -> int:
    """In percent. A lower bound must not be shown as higher than it is."""
    return math.floor(100 * share + 1e-9)
