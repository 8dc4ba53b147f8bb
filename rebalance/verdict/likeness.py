"""Which settings differ in their balancing alone, so that a difference between them is the balancing's."""

from rebalance.results.naming import value_of
from rebalance.results.traits import SettingRow
from rebalance.spec.plot_section import PIPELINE_AXES
from rebalance.verdict.evidence import Context


def _differences(context: Context, row: SettingRow, other: SettingRow) -> set[str]:
    """The columns in which two settings differ. Related machines are compared only on parameters that both have."""
    same_machine = row["machine"] == other["machine"]
    balancing = (*row.rebalancing_columns, *other.rebalancing_columns)
    return {
        axis
        for axis in context.machine_axes
        if row[axis] != other[axis]
        and axis not in balancing
        and (same_machine or axis in PIPELINE_AXES or (row[axis] and other[axis]))
    }


def same_kind(context: Context, first: int, second: int) -> bool:
    """Whether two settings share their family of machine, parameters and preparation. C may differ."""
    row, other = context.settings[first], context.settings[second]
    return row.family == other.family and _differences(context, row, other) <= {row.weighted_column}


def are_twins(context: Context, first: int, second: int) -> bool:
    """Whether two settings differ in their balancing alone.

    Mode `weight` divides C by the class sizes, so no C means the same with and without it. There, C may differ too.
    """
    row, other = context.settings[first], context.settings[second]
    any_cost = row.divides_weights or other.divides_weights
    return same_kind(context, first, second) and (any_cost or not _differences(context, row, other))


def resemblance(context: Context, setting: int, baseline: int) -> list[bool]:
    """A key that sorts the baseline most like the setting last."""
    compared, other = context.settings[setting], context.settings[baseline]
    axes = (*PIPELINE_AXES, "machine", *context.machine_axes, "mode", "balancing")
    same = (value_of(compared, axis) == value_of(other, axis) for axis in axes)
    return [are_twins(context, setting, baseline), compared.family == other.family, *same]
