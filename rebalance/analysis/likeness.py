"""Which settings differ in their balancing alone, so that a difference between them is the balancing's."""

from rebalance.analysis.evidence import Context
from rebalance.results.columns import Cells
from rebalance.results.naming import PIPELINE_AXES, value_of
from rebalance.results.traits import DIVIDES_WEIGHTS, FAMILY, REBALANCING_COLUMNS, WEIGHTED_COLUMN


def _differences(context: Context, setting_cells: Cells, other: Cells) -> set[str]:
    """The columns in which two settings differ. Related machines are compared only on parameters that both have."""
    same_machine = setting_cells["machine"] == other["machine"]
    balancing = f"{setting_cells[REBALANCING_COLUMNS]} {other[REBALANCING_COLUMNS]}".split()
    return {
        axis
        for axis in context.machine_axes
        if setting_cells[axis] != other[axis]
        and axis not in balancing
        and (same_machine or axis in PIPELINE_AXES or (setting_cells[axis] and other[axis]))
    }


def same_kind(context: Context, first: int, second: int) -> bool:
    """Whether two settings share their family of machine, parameters and preparation. C may differ."""
    first_cells, other = context.settings[first], context.settings[second]
    return first_cells[FAMILY] == other[FAMILY] and _differences(context, first_cells, other) <= {
        first_cells[WEIGHTED_COLUMN]
    }


def are_twins(context: Context, first: int, second: int) -> bool:
    """Whether two settings differ in their balancing alone.

    Mode `weight` divides C by the class sizes, so no C means the same with and without it. There, C may differ too.
    """
    first_cells, other = context.settings[first], context.settings[second]
    any_cost = bool(first_cells[DIVIDES_WEIGHTS] or other[DIVIDES_WEIGHTS])
    return same_kind(context, first, second) and (any_cost or not _differences(context, first_cells, other))


def resemblance(context: Context, setting: int, baseline: int) -> list[bool]:
    """A key that sorts the baseline most like the setting last."""
    compared, other = context.settings[setting], context.settings[baseline]
    axes = (*PIPELINE_AXES, "machine", *context.machine_axes, "mode", "balancing")
    same = (value_of(compared, axis) == value_of(other, axis) for axis in axes)
    return [are_twins(context, setting, baseline), compared[FAMILY] == other[FAMILY], *same]
