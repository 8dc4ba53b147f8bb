"""A command that fails replaces nothing: its outputs wait beside their targets, and take their places together.

Every exception to that rule is listed here.

- A study resumes from its folder, so the commands in `RESUMING` write as they go.
- A review's log is a journal, and a download is a cache. Neither is an `Output`, so neither waits.
- For the commands in `JUDGING`, status 1 is a finding about work that is complete. An older file would hide it.
- `report` treats each study of a folder as a command of its own.
- A pipe or a device holds nothing that could be replaced, so it is written to at once.
- A reader that closes the pipe, as `head` does, undoes nothing that was already in place.
"""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from rebalance.core.files import naming_faults, partial_path

RESUMING = ("run", "advise")
JUDGING = ("predict", "evaluate")

# It raises an error to keep what is at the path. Else it gives the paths whose partial files go in, in that order.
LastCheck = Callable[[], Sequence[Path]]


class Staging:
    """The outputs of one command. `ending` unwinds when that command ends, with its exception if it has one."""

    def __init__(self, ending: ExitStack, good_statuses: Sequence[int] = (0,)) -> None:
        self.ending, self._good_statuses = ending, good_statuses
        self._waiting: dict[Path, LastCheck] = {}
        self._announcements: list[Callable[[], None]] = []

    def add(self, path: Path, last_check: LastCheck) -> None:
        self._waiting[path] = last_check

    def announce(self, say: Callable[[], None]) -> None:
        """Call `say` once the waiting files are in place, and never if they are discarded."""
        self._announcements.append(say)

    def settle(self, status: int) -> list[Path]:
        """Put the waiting files in place if the status allows it. Returns those that it did not allow."""
        waiting, announcements, self._waiting, self._announcements = self._waiting, self._announcements, {}, []
        if status not in self._good_statuses:
            return list(waiting)
        for path in [path for last_check in waiting.values() for path in last_check()]:
            self.ending.enter_context(_replaced(path))
        for say in announcements:
            say()
        return []


_current: ContextVar[Staging | None] = ContextVar("staging", default=None)


@contextmanager
def joined_staging() -> Iterator[Staging]:
    """That of the command under way. Without one, or in a study, the block is all or nothing by itself."""
    if staging := _current.get():
        yield staging
    else:
        with all_or_nothing() as staging:
            yield staging


@contextmanager
def all_or_nothing(command: str = "") -> Iterator[Staging]:
    """Run a command, so that its outputs stand only if it succeeds. A block within another ends by itself."""
    good_statuses = (0, 1) if command in JUDGING else (0,)
    leaving = None
    with ExitStack() as ending:
        staging = Staging(ending, good_statuses)
        ending.callback(_current.reset, _current.set(None if command in RESUMING else staging))
        try:
            yield staging
        except SystemExit as error:
            if (error.code or 0) not in good_statuses:
                raise
            leaving = error
        staging.settle(0)
    if leaving:
        raise leaving


@contextmanager
def _replaced(path: Path) -> Iterator[None]:
    """Rename the path's partial file into place, and bring back what was there if an exception follows."""
    partial, earlier = partial_path(path), partial_path(path.with_name(f"{path.name}.earlier"))
    try:
        with naming_faults(path):
            earlier.unlink(missing_ok=True)
            if existed := path.exists():
                _duplicate(path, earlier)
        try:
            with naming_faults(path):
                partial.replace(path)
            yield
        except BrokenPipeError:
            raise
        except BaseException:
            if not partial.exists():
                with suppress(OSError):  # the first fault is the one to report
                    if existed:
                        earlier.replace(path)
                    else:
                        path.unlink()
            raise
    finally:
        with suppress(OSError):  # a later command removes what is left
            earlier.unlink()


def _duplicate(path: Path, copy: Path) -> None:
    """The file itself stays where it is, since a service may open it at any moment."""
    try:
        os.link(path, copy)
    except OSError:  # some file systems have no hard links
        shutil.copy2(path, copy)
