"""The measure that a spec is about, which every command shows unless it is told otherwise."""

from collections.abc import Mapping, Sequence
from typing import Any

from rebalance.core.measures import DEFAULT_MEASURE
from rebalance.results.measures import MeasureColumn, MeasureEntry, choose_column
from rebalance.spec.plot_section import ShowsMeasure


def main_column(
    spec: Mapping[str, Any], measures: Sequence[MeasureEntry], threshold: str | None = None
) -> MeasureColumn:
    """The first measure that the resolved spec states under `nested`, `table`, `plot` or `tune`, or else AROC.

    Several figures or grids state a measure only if they all agree. A run time is never the main measure, since `fit`
    would then choose by the clock. Nor is a measure that the folder's tables do not hold.
    """
    tunings = [grid.get("tune", spec.get("tune", {})) for grid in spec.get("grids") or [{}]]
    usable = {measure.name for measure in measures if not measure.is_duration}
    name = DEFAULT_MEASURE.name
    for sections in ([{"metric": spec.get("nested", "")}], [spec.get("table") or {}], spec.get("plot", []), tunings):
        stated = {section.get("metric", "") for section in sections}
        if len(stated) == 1 and stated <= usable:
            (name,) = stated
            break
    return choose_column(measures, name, threshold, prefer_tuned=True)


def section_column(section: ShowsMeasure, spec: Mapping[str, Any], measures: Sequence[MeasureEntry]) -> MeasureColumn:
    """What a figure or a table shows: its own `metric`, or else the spec's main measure."""
    if "metric" in section.model_fields_set:
        return choose_column(measures, section.metric, section.threshold)
    return main_column(spec, measures, section.threshold)
