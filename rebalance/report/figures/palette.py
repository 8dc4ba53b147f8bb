"""One look for each method, the same in every figure of a study."""

from collections.abc import Sequence
from typing import Any

from rebalance.report.figures import style
from rebalance.results.folder import StudyFolder
from rebalance.results.naming import group_by, key_of
from rebalance.results.traits import SettingRow


class Palette:
    """Looks are assigned in the order of the whole summary, so they do not depend on what one figure shows."""

    def __init__(self, study: StudyFolder) -> None:
        self._study = study
        self._positions: dict[tuple[str, ...], dict[tuple[str, ...], int]] = {}

    def look(self, row: SettingRow, axes: Sequence[str], **changes: Any) -> dict[str, Any]:
        """The look of that row's value on those axes."""
        if tuple(axes) not in self._positions:
            groups = group_by(self._study.summary, axes)
            self._positions[tuple(axes)] = {key_of(rows[0], axes): i for i, rows in enumerate(groups)}
        positions = self._positions[tuple(axes)]
        return style.line_style(positions.setdefault(key_of(row, axes), len(positions)), **changes)

    def of_method(self, row: SettingRow) -> dict[str, Any]:
        return self.look(row, self._study.choice_axes)
