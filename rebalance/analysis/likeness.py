"""Which settings differ in their balancing alone, so that a difference between them is the balancing's."""

from rebalance.analysis.evidence import Context
from rebalance.results.columns import Cells
from rebalance.results.naming import PIPELINE_AXES, value_of
from rebalance.results.traits import DIVIDES_WEIGHTS, FAMILY, REBALANCING_COLUMNS, WEIGHTED_COLUMN


def _differences(context: Context, own: Cells, other: Cells) -> set[str]:
    """Two machines of a family are compared on the parameters that both have."""
    same_machine = own["machine"] == other["machine"]
    balancing = f"{own[REBALANCING_COLUMNS]} {other[REBALANCING_COLUMNS]}".split()
    return {
        axis
        for axis in context.machine_axes
        if own[axis] != other[axis]
        and axis not in balancing
        and (same_machine or axis in PIPELINE_AXES or (own[axis] and other[axis]))
    }


def same_kind(context: Context, first: int, second: int) -> bool:
    """The same family, parameters and preparation, at any C."""
    own, other = context.settings[first], context.settings[second]
    return own[FAMILY] == other[FAMILY] and _differences(context, own, other) <= {own[WEIGHTED_COLUMN]}


def are_twins(context: Context, first: int, second: int) -> bool:
    """The same kind at the same C. Where a mode divides the weights, no C is the same, so any will do."""
    own, other = context.settings[first], context.settings[second]
    any_cost = bool(own[DIVIDES_WEIGHTS] or other[DIVIDES_WEIGHTS])
    return same_kind(context, first, second) and (any_cost or not _differences(context, own, other))


def resemblance(context: Context, setting: int, baseline: int) -> list[bool]:
    """A key that sorts the baseline most like the setting last."""
    own, other = context.settings[setting], context.settings[baseline]
    axes = (*PIPELINE_AXES, "machine", *context.machine_axes, "mode", "balancing")
    same = (value_of(own, axis) == value_of(other, axis) for axis in axes)
    return [are_twins(context, setting, baseline), own[FAMILY] == other[FAMILY], *same]
