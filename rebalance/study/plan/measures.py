"""The measures that a spec asks for, wherever it names them."""

from collections.abc import Iterable

from rebalance.core.errors import RebalanceError
from rebalance.core.measures import ALWAYS_SHOWN, ALWAYS_TUNED, AROC_MATCHED, SECONDS, TUNED, Measure, find_measure
from rebalance.results.measures import MeasureEntry
from rebalance.spec.load import LoadedSpec
from rebalance.study.plan.cells import RESERVED


def study_measures(
    loaded: LoadedSpec, *, has_lone_split: bool, has_telling_length: bool
) -> dict[Measure, MeasureEntry]:
    """The measures that the study records.

    With only one split, a score's interval rests on its standard error alone, so then every measure gets one.
    Where row length alone ranks the rows, the report needs `aroc_matched` to say how much of a score is left.
    """
    spec = loaded.spec
    sections = [*spec.plot, *filter(None, [spec.table])]
    wants_tuned = [section.metric.endswith(TUNED) or section.threshold == "tuned" for section in sections]

    def found(names: Iterable[str]) -> list[Measure]:
        return [find_measure(name.removesuffix(TUNED), loaded.plugins) for name in names]

    untuned = [*ALWAYS_SHOWN, *found(spec.metrics)]
    untuned += found(section.metric for section, tuned in zip(sections, wants_tuned, strict=True) if not tuned)
    named = [*found(section.metric for section in sections), *found(filter(None, [spec.nested]))]
    named += found(block.tune.metric for block in spec.blocks() if block.tune.metric)
    untuned += named + [AROC_MATCHED] * has_telling_length
    entries, raced = {}, found([spec.nested]) if spec.race and spec.nested else []
    for measure in dict.fromkeys([*ALWAYS_SHOWN, *(ALWAYS_TUNED if spec.nested else ()), *untuned, *named]):
        if measure.name in RESERVED:
            raise RebalanceError(
                f"The measure {measure.name} has the name of another column. Write it with its module."
            )
        entries[measure] = MeasureEntry.of(
            measure,
            own=measure in untuned,
            tuned=measure.can_be_tuned and bool(spec.nested),
            has_error=measure in raced or (has_lone_split and bool(spec.nested) and measure != SECONDS),
        )
    return entries
