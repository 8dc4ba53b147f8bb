"""What a command has to say beside its result: remarks, facts, warnings and failures."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from rebalance.core.errors import RebalanceError
from rebalance.core.quoting import Quoting, without_cells

Level = Literal["remark", "fact", "warning", "failure", "error"]
PREFIXES = {"remark": "", "fact": "Note: ", "warning": "Warning: ", "failure": "Failed: ", "error": "Error: "}
# A message marks a spec's key with backticks, alone or with a value, as in `header: no`.
MARKED_KEY = re.compile(r"`(?:splits\.)?(?P<key>[a-z_]+)(?:: \[?(?P<value>[^`]*?)\]?)?`")


@dataclass(frozen=True)
class Note:
    """A `fact` says what was understood, a `failure` is a missed limit, and an `error` an unmet request."""

    level: Level
    text: str

    def __str__(self) -> str:
        return PREFIXES[self.level] + self.text


class Notes(list[Note]):
    """Collects a command's notes, and passes each to `tell` at once, since the work that follows may take hours.

    `options` are the command-line options that stand for a spec's keys, where the user has no spec.
    """

    def __init__(self, tell: Callable[[Note], None] = lambda _: None, options: Collection[str] = ()) -> None:
        super().__init__()
        self._tell, self._options = tell, options

    def add(self, level: Level, *texts: str) -> None:
        for new in (self.spelt(level, text) for text in texts if text):
            # A study's folder gives a warning back without its cells, and that is no new warning.
            if not any(new.text in (note.text, without_cells(note.text)) for note in self):
                self.append(new)
                self._tell(new)

    def spelt(self, level: Level, text: str) -> Note:
        """A note in the user's own terms. As a block of a report, it is told in its place among the others."""
        return Note(level, Quoting(*(with_options(form, self._options) for form in (text, without_cells(text)))))

    @contextmanager
    def spelling_errors(self) -> Iterator[None]:
        """Give an error in the user's own terms too."""
        try:
            yield
        except RebalanceError as error:
            raise RebalanceError(with_options(str(error), self._options)) from error

    def of_data(self, facts: Iterable[str], warnings: Iterable[str]) -> None:
        self.add("fact", *facts)
        self.add("warning", *warnings)


def with_options(text: str, options: Collection[str]) -> str:
    """The message with each marked key as its option, if there is one: `header: no` becomes --header no."""

    def spelt(marked: re.Match[str]) -> str:
        option = "--" + marked["key"].replace("_", "-")
        return f"{option} {marked['value'] or ''}".rstrip() if option in options else marked[0]

    return MARKED_KEY.sub(spelt, text)
