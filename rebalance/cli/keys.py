"""Single keys from a terminal."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

ESCAPE_SEQUENCE = re.compile(r"\x1b(\[[^@-~]*.?|O?.?)", re.DOTALL)  # such as an arrow, whose last letter is no key


@contextmanager
def pressed_keys() -> Iterator[Iterator[str]]:
    """The keys as they are pressed, until the terminal closes.

    click's own reader throws away a key that comes between two of its calls, which a quick reviewer would hit.
    """
    if sys.platform == "win32":
        yield iter(click.getchar, "")
        return
    import termios
    import tty

    terminal = sys.stdin.fileno()
    before = termios.tcgetattr(terminal)
    tty.setcbreak(terminal, termios.TCSANOW)
    try:
        chunks = iter(lambda: os.read(terminal, 1024).decode(errors="ignore"), "")
        yield (key for chunk in chunks for key in ESCAPE_SEQUENCE.sub("", chunk))
    finally:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, before)
