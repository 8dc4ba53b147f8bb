"""Making a plan, and refusing before any fit the specs that cannot work."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from rebalance.core.arrays import distinct_rows
from rebalance.core.errors import RebalanceError
from rebalance.core.measures import ALWAYS_SHOWN, ALWAYS_TUNED, AROC_MATCHED, SECONDS, TUNED, Measure, find_measure
from rebalance.data.builtin.draws import TRIAL_DRAWS, OneClassError
from rebalance.data.checks.row_length import telling_length_aroc
from rebalance.data.dataset import Dataset
from rebalance.data.loading import Loader
from rebalance.data.remarks import Remarks
from rebalance.data.source import Source
from rebalance.learners.protocol import Workload
from rebalance.report.figures.layout import plan_figures
from rebalance.report.table_layout import TablePlanner
from rebalance.results.columns import setting_columns
from rebalance.results.measures import MeasureEntry, section_column
from rebalance.spec.load import LoadedSpec
from rebalance.spec.plot_section import PIPELINE_AXES, ShowsMeasure
from rebalance.spec.schema import Spec
from rebalance.study.plan.calendar import calendar_periods
from rebalance.study.plan.cells import RESERVED, describe_settings, require_distinguishable
from rebalance.study.plan.diagnostics import DIAGNOSTICS
from rebalance.study.plan.each_label import for_each_label
from rebalance.study.plan.grid import expand
from rebalance.study.plan.plan import Plan
from rebalance.study.plan.setting import Setting
from rebalance.study.plan.split_doubts import split_doubts
from rebalance.study.plan.study_warnings import study_warnings
from rebalance.study.plan.table_defaults import default_notes, with_defaults
from rebalance.validation import feasibility
from rebalance.validation.feasibility import TrainingShape
from rebalance.validation.method import INNER_FOLDS
from rebalance.validation.race import kind_of
from rebalance.verdict.maps import plan_map

T = TypeVar("T")


def make_plan(loaded: LoadedSpec, loader: Loader | None = None, *, is_probed: bool = False) -> Plan:
    """`is_probed` says that the caller has tested already whether random splits suit the data."""
    loader, inner_folds = loader or Loader(), INNER_FOLDS if loaded.spec.nested else 0

    def check(of_task: Sequence[Setting], dataset: Dataset) -> None:
        only = {of_task[0].source: dataset}
        _feasible_shapes(with_defaults(of_task, only, loaded.defaults), only, inner_folds)

    settings, left_out = for_each_label(expand(loaded), loader, check)
    for setting in settings:
        setting.method.learner.require_libraries()
    datasets = {source: loader.dataset(source) for source in dict.fromkeys(s.source for s in settings)}
    remarks = {source: loader.remarks(source) for source in datasets}
    for source, note in default_notes(settings, datasets, loaded.defaults):
        remarks[source] += Remarks(facts=(f"{datasets[source].name}: {note}",))
    settings = with_defaults(settings, datasets, loaded.defaults)
    has_lone_split = any(setting.splitter.count(datasets[setting.source]) == 1 for setting in settings)
    has_telling_length = any(telling_length_aroc(dataset) is not None for dataset in datasets.values())
    measures = _study_measures(loaded, has_lone_split=has_lone_split, has_telling_length=has_telling_length)
    shapes = _feasible_shapes(settings, datasets, inner_folds)
    _require_usable_columns(shapes, datasets)
    cells, traits = describe_settings(settings, datasets, [measure.name for measure in measures])
    require_distinguishable(loaded.name, settings, cells, datasets)
    for source, first in {setting.source: setting for setting in reversed(settings)}.items():
        of_splits = split_doubts(first, datasets[source], loader.file(source), is_probed=is_probed)
        remarks[source] += Remarks(doubts=tuple(of_splits))
    warnings = [*left_out, *study_warnings(loaded, shapes, datasets, remarks, measures.values())]
    checksums = {source: loader.checksum(source) for source in datasets}
    plan = Plan(loaded, settings, datasets, remarks, shapes, cells, traits, measures, warnings, checksums)
    _require_members(plan)
    _require_drawable(plan)
    estimated = datasets if loaded.spec.nested and loaded.spec.scores else {}
    return replace(
        plan, periods={source: calendar_periods(loader.file(source), datasets[source]) for source in estimated}
    )


def _shown_measures(spec: Spec) -> list[ShowsMeasure]:
    return [*spec.plot, *(measure for table in spec.table for measure in table.measures)]


def _study_measures(
    loaded: LoadedSpec, *, has_lone_split: bool, has_telling_length: bool
) -> dict[Measure, MeasureEntry]:
    """The measures that the study records.

    With only one split, a score's interval rests on its standard error alone, so then every measure gets one.
    Where row length alone ranks the rows, the report needs `aroc_matched` to say how much of a score is left.
    """
    spec = loaded.spec
    sections = _shown_measures(spec)
    # Among the columns, a measure that is shown only when tuned comes after the others.
    sections.sort(key=lambda section: section.metric.endswith(TUNED) or section.threshold == "tuned")

    def found(names: Iterable[str]) -> list[Measure]:
        return [find_measure(name.removesuffix(TUNED), loaded.plugins) for name in names]

    named = found([*spec.metrics, *(section.metric for section in sections), *filter(None, [spec.nested])])
    named += found(block.tune.metric for block in spec.blocks() if block.tune.metric)
    named += [AROC_MATCHED] if has_telling_length else []
    entries, raced = {}, found([spec.nested]) if spec.race and spec.nested else []
    for measure in dict.fromkeys([*ALWAYS_SHOWN, *(ALWAYS_TUNED if spec.nested else ()), *named]):
        if measure.name in RESERVED:
            raise RebalanceError(
                f"The measure {measure.name} has the name of another column. Write it with its module."
            )
        entries[measure] = MeasureEntry.of(
            measure,
            own=measure in (*ALWAYS_SHOWN, *named),
            tuned=measure.can_be_tuned and bool(spec.nested),
            has_error=measure in raced or (has_lone_split and bool(spec.nested) and measure != SECONDS),
        )
    return entries


def _feasible_shapes(
    settings: Sequence[Setting], datasets: Mapping[Source, Dataset], inner_folds: int
) -> dict[Setting, list[TrainingShape]]:
    # Counting distinct rows takes a pass over the data, and only the size of a kernel matrix depends on it.
    holds_gram = any(setting.method.learner.cost(Workload(2, 2, 2, 1)).gram_rows for setting in settings)
    distinct = {s: len(distinct_rows(d.x, d.positive)[0]) if holds_gram else None for s, d in datasets.items()}

    def each_shape(setting: Setting, first: int) -> Iterator[TrainingShape]:
        dataset = datasets[setting.source]
        description = f"{dataset.name}, task {dataset.task}"
        for index in range(setting.splitter.count(dataset)) if setting.splitter.sizes_vary(dataset) else [first]:
            yield feasibility.shape_of(setting.fold(dataset, index), description, inner_folds, distinct[setting.source])

    by_rows: dict[tuple[object, ...], list[TrainingShape]] = {}

    def checked_shapes(setting: Setting, first: int) -> list[TrainingShape]:
        if (key := (setting.rows_key, first)) not in by_rows:
            by_rows[key] = list(dict.fromkeys(each_shape(setting, first)))
        for shape in by_rows[key]:
            feasibility.require_feasible(setting.method, shape)
        return by_rows[key]

    return {setting: _on_first_usable_split(setting.source, partial(checked_shapes, setting)) for setting in settings}


def _on_first_usable_split(source: Source, attempt: Callable[[int], T]) -> T:
    """The result for the first split; or, for a function's draws, for the first one that is not refused.

    A function's class sizes vary by chance, and a draw that has too few of a class fails alone when the study runs.
    """
    errors = []
    for index in range(TRIAL_DRAWS if source.function and source.is_drawn else 1):
        try:
            return attempt(index)
        except RebalanceError as error:
            errors.append(error.with_traceback(None))  # which would keep the draw's rows alive
    raise next((error for error in errors if not isinstance(error, OneClassError)), errors[0])


def _require_usable_columns(shapes: Mapping[Setting, list[TrainingShape]], datasets: Mapping[Source, Dataset]) -> None:
    """Refuse settings that cannot use the prepared columns. The first split is prepared once to find out."""
    families: dict[tuple[object, ...], list[Setting]] = {}
    for setting in shapes:
        families.setdefault(setting.fold_key, []).append(setting)
    for family in families.values():
        source = family[0].source
        fold = _on_first_usable_split(source, partial(family[0].fold, datasets[source]))
        for setting in family:
            if feasibility.needs_look_at_columns(setting.method, fold):
                feasibility.require_usable_columns(setting.method, fold, shapes[setting][0])


def _require_members(plan: Plan) -> None:
    for setting in (setting for setting in plan.settings if setting.method.learner.traits.blends):
        name, wanted = plan.loaded.name, setting.method.learner.traits.blends
        kinds = {kind_of(rival.method) for rival in plan.rivals[setting] if not rival.method.learner.traits.blends}
        if plan.race is None:
            raise RebalanceError(f"{name}: a race picks the members of a blend. Add `nested` and `race: yes`.")
        if len(kinds) < wanted:
            raise RebalanceError(
                f"{name}: a blend of {wanted} needs as many other kinds of machine on the same rows, "
                f"and has {len(kinds)}. Add machines, or lower its `members`."
            )


def _require_drawable(plan: Plan) -> None:
    """A fault in what the spec asks to see should not wait until after the fits."""
    name, spec, columns = plan.loaded.name, plan.loaded.spec, setting_columns(plan.cells)
    for section in _shown_measures(spec):
        section_column(section, spec.resolved(), list(plan.measures.values()))
    if sweeps := [section for section in spec.plot if not section.difference]:
        plan_figures(plan.cells, sweeps, name, columns)
    choices = [*plan.traits.method_axes, *PIPELINE_AXES]
    for section in (section for section in spec.plot if section.difference):
        plan_map(plan.cells, section, columns, choices)
    for table in spec.table:
        tables = TablePlanner(plan.cells, columns, plan.traits, table)
        tables.check()
        plan.warnings.extend(tables.warnings())
    for diagnostic in spec.diagnostics:
        if not any(diagnostic in plan.diagnostics(setting, 0) for setting in plan.settings):
            raise RebalanceError(f"{name}: the diagnostic {diagnostic} needs {DIAGNOSTICS[diagnostic].needs}.")
