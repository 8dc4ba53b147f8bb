"""The loop in a real pseudo-terminal."""

import os
import re
import select
import subprocess
import threading
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from helpers import COMMAND, cli

from rebalance.screening.learner import BackgroundLearner

pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")


class Terminal:
    def __init__(self, process, end):
        self.process, self.end, self.shown = process, end, ""

    def record(self):
        """Wait for the prompt, and give the number of the record above it."""
        text = b""
        while b"quit" not in text:
            assert select.select([self.end], [], [], 120)[0], text
            text += os.read(self.end, 65536)
        self.shown = text.decode(errors="ignore")
        return int(re.findall(r"── Record (\d+)", self.shown)[-1])

    def press(self, keys):
        os.write(self.end, keys.encode())


@contextmanager
def terminal(*flags):
    ours, theirs = pty.openpty()
    command = [*COMMAND, "screen", "papers.csv", "--log", "log.csv", *flags]
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    with subprocess.Popen(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, env=environment) as process:
        try:
            yield Terminal(process, ours)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def labels():
    table = pd.read_csv("log.csv", keep_default_na=False)
    return list(zip(table.row, table.label, strict=True))


def test_each_label_is_on_disk_before_the_next_record_and_survives_a_kill(included):
    given = []
    with terminal("--search", "aspirin") as screen:
        row = screen.record()
        assert re.search(r"\x1b\[1;4;33maspirin", screen.shown)
        assert "Read 0 of 200 records, and included 0.\r" in screen.shown
        for key, label in (("y", "yes"), ("\x1bOQxN", "no"), ("m", "maybe")):
            given.append((row, label))
            screen.press(key)
            row = screen.record()
            assert labels() == given
        assert (
            "Another `rebalance screen`"
            in cli("screen", "papers.csv", "--log", "log.csv", "--next", 1, status=2).stderr
        )
        screen.press("u")
        assert screen.record() == given[2][0]
        screen.press("u")
        assert screen.record() == given[1][0]
        screen.press("y")
        assert screen.record() == given[2][0]
    assert labels() == [given[0], (given[1][0], "yes"), (given[2][0], "")]

    with terminal() as screen:
        assert screen.record() == given[2][0]
        # A spreadsheet saves the log while the record is shown.
        table = pd.read_csv("log.csv", keep_default_na=False)
        table.assign(label=["no", "yes", ""], notes="mine").to_csv("log.csv", index=False)
        screen.press("yq")
        assert "Read 3 of 200 records, and included 2." in screen.process.stdout.read().decode()
        assert screen.process.wait() == 0
        assert termios.tcgetattr(screen.end)[3] & termios.ECHO
    assert [label for _, label in labels()] == ["no", "yes", "yes"]
    assert set(pd.read_csv("log.csv").notes) == {"mine"}


def test_the_order_is_there_while_a_fit_is_under_way_and_then_holds_the_newest_labels():
    may_finish, has_newest = threading.Event(), threading.Event()

    class Slow:
        def order(self, states):
            if states.any():
                may_finish.wait()
            if states.all():
                has_newest.set()
            return states.tolist()

    with BackgroundLearner(Slow(), np.array([0, 0])) as learner:
        learner.learn(np.array([1, 0]))
        learner.learn(np.array([1, -1]))
        assert learner.order == [0, 0]
        may_finish.set()
        assert has_newest.wait(60)
    assert learner.order == [1, -1]


def test_the_title_of_a_long_record_is_on_the_screen(included, monkeypatch):
    table = pd.read_csv("papers.csv")
    table = table.assign(title=[f"Heading {row}." for row in included], abstract=(table.abstract + " ") * 12)
    table.to_csv("papers.csv", index=False)
    monkeypatch.setenv("LINES", "24")
    with terminal("--search", "aspirin") as screen:
        row = screen.record()
        assert f"Heading {row}." in "".join(screen.shown.splitlines()[-24:])


def test_a_likely_duplicate_comes_next_and_is_marked(included):
    table = pd.read_csv("papers.csv")
    pd.concat([table, table.assign(abstract="")]).to_csv("papers.csv", index=False)
    with terminal("--search", "aspirin") as screen:
        first = screen.record()
        assert "duplicate of" not in screen.shown
        screen.press("y")
        assert abs(screen.record() - first) == 200
        assert f"Likely a duplicate of record {first}." in screen.shown
