"""Screening at a terminal: one record at a time, and one key for each."""

from collections.abc import Collection

import regex
from rich.console import Console
from rich.text import Text

from rebalance.cli.console import plain
from rebalance.cli.keys import pressed_keys
from rebalance.data.cells.text import stems, words
from rebalance.screening import reporting, wording
from rebalance.screening.learner import BackgroundLearner
from rebalance.screening.log import MAYBE, NO, YES
from rebalance.screening.ranker import Ranker
from rebalance.screening.review import Review

LABELS = {"y": YES, "n": NO, "m": MAYBE}
UNDO, QUIT = "u", ("q", "\x04")  # the second is Ctrl-D
PROMPT = "[y] yes   [n] no   [m] maybe   [u] undo   [q] quit"
WIDEST, LONGEST_TEXT, LONGEST_DETAIL = 100, 6000, 300  # a detail is such as the list of authors
LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]*")
MARK = "bold underline yellow"


def converse(review: Review, ranker: Ranker) -> None:
    console = Console(stderr=True, highlight=False, markup=False, emoji=False)
    with BackgroundLearner(ranker, review.training_states()) as learner, pressed_keys() as keys:
        answers = (key for key in map(str.lower, keys) if key in (*LABELS, UNDO, *QUIT))
        undone: int | None = None
        while True:
            order = learner.order
            upcoming = [undone] if undone is not None else review.waiting() or review.best_unread(order.scores, 1)
            if not upcoming:
                return
            _show(console, review, upcoming[0], order.telling_stems)
            learner.learn(review.training_states())  # only now, so that the fit does not slow the showing
            key, undone = next(answers, QUIT[0]), None
            console.print()
            if key in QUIT:
                return
            if key == UNDO:
                undone = review.undo()
                console.print("Nothing to undo." if undone is None else "Undone.", style="dim")
            else:
                review.label(upcoming[0], LABELS[key])
                console.print(f"Record {review.records.row(upcoming[0])}: {LABELS[key]}.", style="dim")


def _show(console: Console, review: Review, position: int, telling: Collection[str]) -> None:
    width, progress = min(console.width, WIDEST), review.progress()
    lines, title = [Text(f"\n── Record {review.records.row(position)} ".ljust(width, "─"), style="dim")], None
    for index, (name, cell) in enumerate(review.records.cells(position).items()):
        longest = LONGEST_TEXT if name in review.records.text_columns or index < 2 else LONGEST_DETAIL
        text = Text(plain(cell[:longest]) + "…" * (len(cell) > longest))
        if name in review.records.text_columns:
            _mark(text, telling)
        if cell and index == 0 and name in review.records.text_columns:
            text.stylize_before("bold")
            lines += [title := text, Text()]
        elif cell:
            lines.append(Text.assemble((f"{plain(name)}: ", "dim"), text))
    closing = [Text(), Text(wording.status(progress, review.target))]
    if twin := review.earlier_twin(position):
        closing.insert(1, Text(f"Likely a duplicate of record {twin}. It may still be another paper.", style="bold"))
    closing += [Text(gap, style="dim") for gap in reporting.gaps(progress)]
    if progress.can_stop:
        closing.append(Text(wording.advice(progress, review.target), style="bold green"))
    closing.append(Text(PROMPT, style="bold"))
    # A long abstract pushes the title off the screen, so it is then shown again below.
    if title and len(title) <= LONGEST_DETAIL and len(lines) > 3:
        height = sum(len(line.wrap(console, width)) for line in (*lines[1:], *closing))
        lines += [Text(), title] * (height > console.height)
    console.print(Text("\n").join([*lines, *closing]), width=width, end=" ")


def _mark(text: Text, telling: Collection[str]) -> None:
    matches = list(LETTERS.finditer(text.plain))
    pieces = [(match, word) for match in matches for word in words(match[0])]
    for (match, word), found in zip(pieces, stems([word for _, word in pieces]), strict=True):
        if any(stem in telling for stem in found):
            # In a script without spaces, a word is only a piece of a run of letters.
            offset = 0 if match[0].isascii() else match[0].find(word)
            start, end = match.span() if offset < 0 else (match.start() + offset, match.start() + offset + len(word))
            text.stylize(MARK, start, end)
