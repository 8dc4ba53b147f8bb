"""Each method against one baseline, on every data set and over all of them."""

from collections.abc import Sequence

from rebalance.core.errors import RebalanceError, counted
from rebalance.results.columns import LABEL
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import group_by, key_of
from rebalance.results.traits import SettingRow
from rebalance.verdict.across_datasets import ScoreTable, compare_over_datasets
from rebalance.verdict.comparisons import compare
from rebalance.verdict.evidence import locate_settings, select

BETTER, WORSE = "+", "-"


def baseline_rows(
    rows: Sequence[SettingRow], names: Sequence[str], axes: Sequence[str], choices: Sequence[str]
) -> list[int]:
    """The positions of one method's rows. It is named by its label, its mode or its machine, or as axis=value."""
    positions = list(range(len(rows)))
    for name in names:
        for axis in (LABEL, "mode", "machine"):
            if named := [i for i in positions if rows[i].get(axis, "").casefold() == name.casefold()]:
                positions = named
                break
        else:
            kept = select([rows[i] for i in positions], [name], axes) if "=" in name else []
            positions = [positions[i] for i in kept]
    count = len(group_by((rows[i] for i in positions), choices))
    if count != 1:
        raise RebalanceError(
            f"The baseline '{', '.join(names)}' fits {counted(count, 'method')}, and must fit one. "
            "Give its label, or conditions such as machine=hsvm2,mode=none."
        )
    return positions


def baseline_column(study: StudyFolder, table: ScoreTable, names: Sequence[str]) -> int:
    """The table column of the baseline: the named method, else the first without re-balancing, else the first."""
    firsts = [rows[0] for rows in table.rows[0]]
    if names:
        return baseline_rows(firsts, names, study.axes, study.choice_axes)[0]
    return next((position for position, row in enumerate(firsts) if row.is_plain), 0)


def marks_by_dataset(study: StudyFolder, table: ScoreTable, column: MeasureColumn, baseline: int) -> list[list[str]]:
    """Each cell's mark of significance, from the tests of `report --baseline`.

    A cell that averages several seeds or imbalances has no such test, and so no mark.
    """
    places = locate_settings(study)
    marks = []
    for line in table.rows:
        context, position = places[key_of(line[baseline][0], study.axes)]
        tested = compare(context, column, [position]) if len(line[baseline]) == 1 else []
        found = {c.setting: {"better": BETTER, "worse": WORSE}.get(c.verdict, "") for c in tested}
        marks.append([found.get(places[key_of(rows[0], study.axes)][1], "") for rows in line])
    return marks


def marks_over_datasets(table: ScoreTable, column: MeasureColumn, baseline: int) -> list[str]:
    """The mean row's marks: Wilcoxon's test of each method against the baseline, with Holm's correction."""
    others = [(other, baseline) for other in range(len(table.settings)) if other != baseline]
    pairs = compare_over_datasets(table, column, others)
    marks = ["" if not pair.differs else BETTER if pair.wins > pair.losses else WORSE for pair in pairs]
    return [*marks[:baseline], "", *marks[baseline:]]
