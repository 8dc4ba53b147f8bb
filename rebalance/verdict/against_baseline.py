"""Each method against its baseline, on every data set and over all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from rebalance.core.errors import RebalanceError, counted
from rebalance.results.columns import LABEL
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import group_by, key_of, parts_of
from rebalance.results.traits import SettingRow, SettingTraits
from rebalance.spec.plot_section import PIPELINE_AXES
from rebalance.stats.paired import ALPHA
from rebalance.verdict.across_datasets import ScoreTable, compare_over_datasets
from rebalance.verdict.comparisons import NO_TEST, compare_pairs
from rebalance.verdict.differences import beats_guessing
from rebalance.verdict.evidence import Context, locate_settings, select


class Outcome(Enum):
    """What became of the comparison of a score with its baseline's."""

    BETTER = "better"
    WORSE = "worse"
    ALIKE = "no clear difference"
    UNTESTED = NO_TEST
    UNSKILLED = "better, but no better than guessing"


def _named_rows(rows: Sequence[SettingRow], names: Sequence[str], axes: Sequence[str]) -> tuple[list[int], set[str]]:
    """The positions of the rows with that label, mode or machine, or that meet axis=value; and the axes named."""
    positions, deciding = list(range(len(rows))), set()
    for name in names:
        for axis in (LABEL, "mode", "machine"):
            if named := [i for i in positions if rows[i].get(axis, "").casefold() == name.casefold()]:
                positions = named
                deciding.add(axis)
                break
        else:
            kept = select([rows[i] for i in positions], [name], axes) if "=" in name else []
            positions = [positions[i] for i in kept]
            deciding |= {condition.partition("=")[0].strip() for condition in name.split(",")}
    return positions, deciding


def _not_one(names: Sequence[str], count: int) -> RebalanceError:
    return RebalanceError(
        f"The baseline '{', '.join(names)}' fits {counted(count, 'method')}, and must fit one. "
        "Give its label, or conditions such as machine=hsvm2,mode=none."
    )


def baseline_rows(
    rows: Sequence[SettingRow], names: Sequence[str], axes: Sequence[str], choices: Sequence[str]
) -> list[int]:
    """The positions of one method's rows."""
    positions, _ = _named_rows(rows, names, axes)
    if (count := len(group_by((rows[i] for i in positions), choices))) != 1:
        raise _not_one(names, count)
    return positions


def own_baselines(
    rows: Sequence[SettingRow], names: Sequence[str], shown: Sequence[str], axes: Sequence[str], traits: SettingTraits
) -> list[int | None]:
    """For each row, the position of the baseline that agrees with it on the `shown` axes that `names` leave open.

    So under mode=none each machine has its own, and under machine=logistic each balancing has.
    """
    if not names:
        return []
    positions, deciding = _named_rows(rows, names, axes)
    if not positions:
        raise _not_one(names, 0)
    settled = parts_of(deciding, rows[0])
    if of_data := settled - {*traits.method_axes, *PIPELINE_AXES, "kernel", "C"}:
        raise RebalanceError(
            f"A baseline is a method on the same data, so it cannot go by {min(of_data)}. Give one such as mode=none."
        )
    settled |= {*traits.machine_columns} if settled & {"machine", LABEL} else set()
    settled |= {*traits.balancing_columns} if settled & {"mode", LABEL} else set()
    left_open = [part for part in parts_of(shown, rows[0]) if part not in (*settled, LABEL)]
    candidates: dict[tuple[str, ...], list[int]] = {}
    for position in positions:
        candidates.setdefault(key_of(rows[position], left_open), []).append(position)
    others = [axis for axis in axes if axis not in (*settled, LABEL)]

    def of_row(row: SettingRow) -> int | None:
        found = candidates.get(key_of(row, left_open), [])
        if len(found) > 1:  # labels tell them apart, and hide the axes on which they differ
            found = [i for i in found if key_of(rows[i], others) == key_of(row, others)]
        if len(found) > 1:
            raise _not_one(names, len(found))
        return next(iter(found), None)

    return [of_row(row) for row in rows]


def baseline_column(study: StudyFolder, table: ScoreTable, names: Sequence[str]) -> int:
    """The table column of the baseline: the named method, else the first without re-balancing, else the first."""
    firsts = [rows[0] for rows in table.rows[0]]
    if names:
        return baseline_rows(firsts, names, study.axes, study.choice_axes)[0]
    return next((position for position, row in enumerate(firsts) if row.is_plain), 0)


@dataclass(frozen=True)
class PairedTests:
    """The tests of `report`, for settings whose baselines a table has chosen."""

    study: StudyFolder

    @cached_property
    def _places(self) -> dict[tuple[str, ...], tuple[Context, int]]:
        return locate_settings(self.study)

    def outcomes(
        self, column: MeasureColumn, pairs: Sequence[tuple[SettingRow, SettingRow | None]]
    ) -> dict[int, Outcome]:
        """By summary row, for each setting that has a score and is not its own baseline.

        Holm's correction runs over the pairs on one data set. A race kept each setting's score only on the splits
        where it won, so those are not tested.
        """
        found: dict[int, Outcome] = {}
        families: dict[int, list[tuple[Context, int, int]]] = {}
        for row, baseline in pairs:
            if row is not baseline and row[f"{column.name}_mean"]:
                found[row.summary_row] = Outcome.UNTESTED
                context, position = self._places[key_of(row, self.study.axes)]
                if baseline and not context.is_raced:
                    pair = context, position, self._places[key_of(baseline, self.study.axes)][1]
                    families.setdefault(id(context), []).append(pair)
        for family in families.values():
            for (context, position, _), comparison in zip(family, compare_pairs(column, family), strict=True):
                outcome = Outcome(comparison.verdict)
                if outcome is Outcome.BETTER and not beats_guessing(context, [position] * len(context.runs[position])):
                    outcome = Outcome.UNSKILLED
                found[context.settings[position].summary_row] = outcome
        return found


def outcomes_by_dataset(
    study: StudyFolder, table: ScoreTable, column: MeasureColumn, baseline: int
) -> list[list[Outcome | None]]:
    """A cell that averages several seeds or imbalances has no test. The baseline's own cell has no outcome."""
    pairs = [
        (cell[0], line[baseline][0] if len(cell) == 1 or cell is line[baseline] else None)
        for line in table.rows
        for cell in line
    ]
    found = PairedTests(study).outcomes(column, pairs)
    return [[found.get(cell[0].summary_row) for cell in line] for line in table.rows]


def outcomes_over_datasets(table: ScoreTable, column: MeasureColumn, baseline: int) -> list[Outcome | None]:
    """Wilcoxon's test of each method against the baseline, with Holm's correction.

    On n data sets its p is at least 2 / 2^n. Where no result could be significant, that counts as no test.
    """
    others = [(other, baseline) for other in range(len(table.settings)) if other != baseline]
    outcomes: list[Outcome | None] = [Outcome.UNTESTED] * len(others)
    if len(others) * 2.0 ** (1 - len(table.datasets)) < ALPHA:
        outcomes = [
            Outcome.ALIKE if not pair.differs else Outcome.BETTER if pair.wins > pair.losses else Outcome.WORSE
            for pair in compare_over_datasets(table, column, others)
        ]
    return [*outcomes[:baseline], None, *outcomes[baseline:]]
