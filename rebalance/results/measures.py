"""A study's measures as its manifest records them, and the choice of one column to show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel

from rebalance.core.arrays import Floats
from rebalance.core.errors import RebalanceError, did_you_mean
from rebalance.core.measures import DEFAULT_MEASURE, F_BETA, MEASURES, NET_BENEFIT, SECONDS, TOP, TUNED, Measure
from rebalance.spec.plot_section import ShowsMeasure


class MeasureEntry(BaseModel):
    name: str
    title: str
    higher_is_better: bool = True
    needs_threshold: bool = False
    needs_probability: bool = False
    best_value: float | None = None
    is_share: bool = True
    chance: float | None = None
    own: bool = True  # the tables hold it as it stands: at the machine's own threshold, if it needs one
    tuned: bool = False  # they hold it at a threshold that the training rows chose
    has_error: bool = False  # runs.csv holds its standard error on each split's test rows

    @classmethod
    def of(cls, measure: Measure, **held: Any) -> "MeasureEntry":
        return cls(**{key: getattr(measure, key) for key in cls.model_fields if hasattr(measure, key)}, **held)

    @property
    def shrinks_with_positives(self) -> bool:
        """Whether it is small where positives are rare, as the Brier score, the log loss and the net benefit are."""
        return self.needs_probability and self.best_value is None

    @property
    def can_be_tuned(self) -> bool:
        return self.needs_threshold or self.needs_probability

    @property
    def is_duration(self) -> bool:
        return self.title == SECONDS.title


@dataclass(frozen=True)
class MeasureColumn:
    measure: MeasureEntry
    tuned: bool

    @property
    def name(self) -> str:
        """Its column in runs.csv."""
        return self.measure.name + (TUNED if self.tuned else "")

    @property
    def inner(self) -> str:
        return f"inner_{self.measure.name}"

    @property
    def title(self) -> str:
        if self.measure.needs_probability:
            return f"{self.measure.title} ({'recalibrated' if self.tuned else 'own probabilities'})"
        if not self.measure.needs_threshold:
            return self.measure.title
        return f"{self.measure.title} ({'tuned' if self.tuned else 'own'} threshold)"

    @property
    def sign(self) -> int:
        """1 if a higher compared value is better, and -1 if a lower one is."""
        return 1 if self.measure.higher_is_better and self.measure.best_value is None else -1

    def compared(self, values: Floats) -> Floats:
        """The values as choices and tests take them: for a measure with a best value, their distances from it."""
        return values if self.measure.best_value is None else np.abs(values - self.measure.best_value)

    @property
    def compared_title(self) -> str:
        best = self.measure.best_value
        return self.title if best is None else f"distance of the {self.title} from {best:g}"

    @property
    def direction(self) -> str:
        if self.measure.best_value is not None:
            return f"{self.measure.best_value:g} is best"
        return f"{'higher' if self.sign > 0 else 'lower'} is better"

    @property
    def digits(self) -> int:
        """The decimals to show. With few positives the Brier score and its like are small, and need more."""
        return 4 if self.measure.needs_probability and self.measure.best_value is None else 3

    @property
    def threshold_note(self) -> str:
        """A sentence on the threshold, if the measure needs one, with the way to the other if the study has both."""
        if not self.measure.can_be_tuned:
            return ""
        shown = "at a threshold tuned on the training rows" if self.tuned else "at each machine's own threshold"
        if self.measure.needs_probability:
            shown = (
                "on probabilities recalibrated on the training rows"
                if self.tuned
                else "on each machine's own probabilities"
            )
        other = f" For the other, add --threshold {'own' if self.tuned else 'tuned'}."
        return f"{self.measure.title} is taken {shown}." + (other if self.measure.own and self.measure.tuned else "")


def all_columns(measures: Sequence[MeasureEntry]) -> list[MeasureColumn]:
    as_they_stand = [MeasureColumn(measure, False) for measure in measures if measure.own]
    return as_they_stand + [MeasureColumn(measure, True) for measure in measures if measure.tuned]


def choose_column(
    measures: Sequence[MeasureEntry], name: str, threshold: str | None = None, *, prefer_tuned: bool = False
) -> MeasureColumn:
    """The column for a measure's name, which may end in `_tuned`. `threshold` is "own", "tuned" or open."""
    # A plug-in's measure also answers to its name without the module, unless another has that name.
    by_folded = {measure.name.rpartition(".")[2].casefold(): measure for measure in measures if "@" not in measure.name}
    by_folded |= {measure.name.casefold(): measure for measure in measures}
    folded = name.replace(" ", "").casefold()
    if folded not in by_folded and folded.endswith(TUNED):
        folded, threshold = folded.removesuffix(TUNED), threshold or "tuned"
    if folded not in by_folded:
        if folded in (*MEASURES, SECONDS.name) or any(form.fullmatch(folded) for form in (TOP, NET_BENEFIT, F_BETA)):
            raise RebalanceError(f"The study has no {folded}. Add `metrics: [{folded}]` to its spec and run it again.")
        raise RebalanceError(f"The study has no measure '{name}'. {did_you_mean(name, [m.name for m in measures])}")
    measure = by_folded[folded]
    if not measure.can_be_tuned:
        return MeasureColumn(measure, False)
    tuned = threshold == "tuned" if threshold else measure.tuned and (prefer_tuned or not measure.own)
    if tuned and not measure.tuned:
        raise RebalanceError(
            f"A tuned threshold or calibration needs inner folds. Add `nested: {measure.name}` and run the spec."
        )
    if not tuned and not measure.own:
        raise RebalanceError(
            f"The study has {measure.name}{TUNED} only. Add `metrics: [{measure.name}]` and run it again."
        )
    return MeasureColumn(measure, tuned)


def _listed(value: Any) -> list[Any]:
    """A spec may give one value in place of a list."""
    return value if isinstance(value, list) else [value]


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
    of_tables = (metric for table in _listed(spec.get("table", [])) for metric in _listed(table.get("metric", [])))
    in_order = [spec.get("nested", ""), *of_tables]
    for sections in (*([{"metric": metric}] for metric in in_order), spec.get("plot", []), tunings):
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
