"""A study made ready to run: data loaded, settings checked, and nothing fitted yet."""

from dataclasses import dataclass, field
from functools import cached_property

from rebalance.core.arrays import Indices
from rebalance.core.measures import Measure, find_measure
from rebalance.data.dataset import Dataset
from rebalance.data.remarks import Remarks
from rebalance.data.source import Source
from rebalance.results.measures import MeasureEntry
from rebalance.results.traits import SettingRow, SettingTraits
from rebalance.spec.load import LoadedSpec
from rebalance.study.plan.diagnostics import DIAGNOSTICS
from rebalance.study.plan.setting import Setting, by_source
from rebalance.validation.feasibility import TrainingShape, planned_cost
from rebalance.validation.race import Race, kind_of


@dataclass(frozen=True)
class Plan:
    loaded: LoadedSpec
    settings: list[Setting]
    datasets: dict[Source, Dataset]
    remarks: dict[Source, Remarks]
    shapes: dict[Setting, list[TrainingShape]]  # the distinct ones among each setting's splits
    cells: list[SettingRow]  # each setting as the tables show it
    traits: SettingTraits
    measures: dict[Measure, MeasureEntry]
    warnings: list[str]
    checksums: dict[Source, str]  # of the files, when they were read
    split_reason: str = ""  # why `advise` chose its group or time
    periods: dict[Source, Indices | None] = field(default_factory=dict)  # of tables that are not split by their time

    @property
    def nested(self) -> bool:
        return self.loaded.spec.nested is not None

    @cached_property
    def race(self) -> Race | None:
        spec = self.loaded.spec
        if spec.race is None:
            return None
        measure = find_measure(spec.nested or "", self.loaded.plugins)
        return Race(measure, spec.race.most_negatives, spec.race.lanes == "balancings", spec.race.stop_after)

    @cached_property
    def rivals(self) -> dict[Setting, list[Setting]]:
        """The settings whose race decides a setting's result: those of its kind, and for a blend all of them."""
        rivals: dict[tuple[object, ...], list[Setting]] = {}
        for setting in self.settings:
            rivals.setdefault(setting.rows_key, []).append(setting)
            rivals.setdefault((setting.rows_key, kind_of(setting.method)), []).append(setting)
        return {
            s: rivals[s.rows_key if s.method.learner.traits.blends else (s.rows_key, kind_of(s.method))]
            for s in self.settings
        }

    @cached_property
    def settings_of(self) -> dict[Source, list[Setting]]:
        return by_source(self.settings)

    @property
    def facts(self) -> list[str]:
        return list(dict.fromkeys(fact for remarks in self.remarks.values() for fact in remarks.facts))

    def n_splits(self, setting: Setting) -> int:
        return setting.splitter.count(self.datasets[setting.source])

    @cached_property
    def n_fits(self) -> int:
        return sum(map(self.n_splits, self.settings))

    @property
    def largest_gram(self) -> int:
        return max(planned_cost(s.method, shape).gram_rows for s, shapes in self.shapes.items() for shape in shapes)

    def diagnostics(self, setting: Setting, split: int) -> tuple[str, ...]:
        """The diagnostics that the spec asks for and the setting supports. Only the first split has any."""
        asked = self.loaded.spec.diagnostics if split == 0 else ()
        return tuple(
            name for name in asked if DIAGNOSTICS[name].supports(setting.method, self.datasets[setting.source])
        )
