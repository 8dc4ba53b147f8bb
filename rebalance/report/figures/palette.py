"""One look for each method, the same in every figure of a study."""

from collections.abc import Sequence
from typing import Any

from rebalance.report.figures import style
from rebalance.results.naming import group_by, key_of
from rebalance.results.traits import SettingRow


class Palette:
    """Looks are dealt in the order of the whole summary, so they do not depend on what one figure shows."""

    def __init__(self, summary: Sequence[SettingRow], method_axes: Sequence[str]) -> None:
        self._summary, self.method_axes = summary, method_axes
        self._turns: dict[tuple[str, ...], dict[tuple[str, ...], int]] = {}

    def look(self, row: SettingRow, axes: Sequence[str], **changes: Any) -> dict[str, Any]:
        """The look of that row's value on those axes."""
        if tuple(axes) not in self._turns:
            self._turns[tuple(axes)] = {
                key_of(rows[0], axes): i for i, rows in enumerate(group_by(self._summary, axes))
            }
        turns = self._turns[tuple(axes)]
        return style.line_style(turns.setdefault(key_of(row, axes), len(turns)), **changes)
