"""The error that a user can fix, and helpers that word it."""

from collections.abc import Collection, Iterable


class RebalanceError(Exception):
    """A bad spec, data file or request. The message names the place, the cause and the fix."""


# What a fit may raise without ending the run. An outside class can call sys.exit, which is no Exception.
FIT_ERRORS = (Exception, SystemExit)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or lists the choices when none is near."""
    import difflib

    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    return f"Choose from: {listed(by_folded.values(), 16)}."


def require_choice(argument: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise RebalanceError(f"`{argument}` is '{value}'. {did_you_mean(value, choices)}")


def listed(items: Iterable[object], most: int = 8) -> str:
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
