"""What every command returns. Text, JSON and HTML only print it, so they cannot disagree."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from rebalance.report.blocks import Block
from rebalance.report.notes import Note
from rebalance.report.text import as_text


class Report(dict[str, Any]):
    """A command's result. As a dictionary it has the keys of the command's `--json`, which are attributes too.

    Attributes
    ----------
    notes : list of Note
        Every message, each with a `level` and a `text`.
    status : int
        The command's exit status.
    """

    def __init__(
        self,
        blocks: Iterable[Block] = (),
        values: Mapping[str, Any] | None = None,
        notes: Iterable[Note] = (),
        *,
        status: int = 0,
        title: str = "",
        page: Callable[[], Sequence[Block]] | None = None,
    ) -> None:
        """`page` gives a page's blocks, where it has more than the text. It runs on demand, since it draws figures."""
        self.blocks, self.status, self.title, self._page = list(blocks), status, title, page
        self.notes = [*notes, *(block for block in self.blocks if isinstance(block, Note))]
        warnings = [str(note.text) for note in self.notes if note.level in ("warning", "error")]
        super().__init__(values or {}, warnings=warnings)

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"{type(self).__name__} has no attribute '{name}'")
        return self[name]

    def __str__(self) -> str:
        return self.text()

    def text(self) -> str:
        """What the command prints, without its notes."""
        return "\n".join(as_text(block) for block in self.blocks if not isinstance(block, Note))

    def json(self) -> str:
        return json.dumps(self, indent=1)

    def html(self) -> str:
        """One self-contained page. Its warnings leave out the cells and paths that they quote on the terminal."""
        from rebalance.report.html import as_html

        return as_html(self.title, self._page() if self._page else self.blocks)
