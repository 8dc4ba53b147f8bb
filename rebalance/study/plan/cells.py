"""Settings as the tables show them, and the traits that a report needs beside those cells."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence

from rebalance.core.errors import RebalanceError
from rebalance.core.measures import MEASURES, SECONDS, TUNED
from rebalance.core.parameters import number_text
from rebalance.data.dataset import Dataset
from rebalance.data.source import Source
from rebalance.learners.solver_choice import STOCK
from rebalance.results import columns
from rebalance.results.columns import LABEL, RATIO_COLUMNS, Cells
from rebalance.results.naming import group_by, varying
from rebalance.results.traits import MachineEntry, SettingRow, SettingTraits
from rebalance.spec.dataset_section import PARAMETERS
from rebalance.spec.plot_section import AXES, MACHINE_AXES, PIPELINE_AXES
from rebalance.study.plan.setting import Setting

# A parameter with one of these names gets a prefix, since the column means something else.
RESERVED = {
    *(set(AXES) - {*MACHINE_AXES, "ratio"}),
    *("machine", "n_splits", "row", "label", "score", "prediction", "probability", "summary_row", "tuned_for"),
    *("own_probability", "block", "true_probability", "row_length", "method_label"),
    *columns.SIZE_COLUMNS,
    *columns.SOLVER_COLUMNS,
    *columns.SPLIT_COLUMNS,
    *columns.TEST_COLUMNS,
}


def taken_from_generators(measures: Iterable[str]) -> set[str]:
    """The columns that a generator function's parameter cannot have, since they mean something else."""
    measured = [name + form for name in (*MEASURES, SECONDS.name, *measures) for form in ("", TUNED)]
    statistics = (f"{name}_{statistic}" for name in measured for statistic in columns.STATISTICS)
    counts = (f"n_{status}" for status in (*columns.STATUSES, *columns.OCCASIONAL_STATUSES))
    others = {*RESERVED, *MACHINE_AXES, "ratio", *RATIO_COLUMNS, "train_rows", *measured, *statistics, *counts}
    return others - ({*PARAMETERS} - {"rows", "data_seed"})


def describe_settings(
    settings: Sequence[Setting], datasets: Mapping[Source, Dataset], measures: Collection[str]
) -> tuple[list[SettingRow], SettingTraits]:
    methods = list(dict.fromkeys(setting.method for setting in settings))
    reserved = {*RESERVED, *measures}
    reserved |= {column for setting in settings for column in _data_cells(setting, datasets[setting.source], {})}
    machines = {
        m: {"machine": m.learner.name} | _prefixed(m.learner.cells, "machine", {*reserved, "ratio", *RATIO_COLUMNS})
        for m in methods
    }
    if any("trains_on" in machine_cells for machine_cells in machines.values()):
        for method, machine_cells in machines.items():
            machine_cells |= {"trains_on": method.learner.traits.trains_on} if method.learner.traits.trains_on else {}
    if any(method.learner.traits.solver == STOCK for method in methods):
        for method, machine_cells in machines.items():
            machine_cells |= {"solver": method.learner.traits.solver} if method.learner.traits.solver else {}
    if len({m.tuning.measure for m in methods if m.uses_inner_folds}) > 1:
        for method, machine_cells in machines.items():
            machine_cells |= {"tuned_for": method.tuning.measure.name} if method.tuning.measure else {}
    machine_columns = _in_order(machines.values())
    reserved |= {*machine_columns, *MACHINE_AXES}
    balancings = {m.sampler: {"mode": m.sampler.name} | _prefixed(m.sampler.cells, "mode", reserved) for m in methods}
    balancing_columns = [
        c for c in dict.fromkeys(["mode", "ratio", *_in_order(balancings.values())]) if c not in RATIO_COLUMNS
    ]

    traits = SettingTraits(
        machine_columns=machine_columns,
        balancing_columns=balancing_columns,
        machines=_machine_entries(settings),
        plain_balancings=[],
        mode_words={s.name: s.candidates[0].words for s in balancings if s.candidates[0].words},
        modes_that_divide_weights=sorted({sampler.name for sampler in balancings if sampler.divides_weights}),
    )
    traits.plain_balancings = [traits.balancing_of(row) for s, row in balancings.items() if not s.rebalances]
    for method, row in machines.items():
        if method.learner.traits.rebalances and traits.machine_of(row) not in traits.rebalancing_machines:
            traits.rebalancing_machines.append(traits.machine_of(row))

    designs = [{"splits": s.splitter.kind, **s.splitter.design(datasets[s.source])} for s in settings]
    design_keys = [key for key in _in_order(designs) if _tells_apart(designs, key)]
    blank = {"kernel": "", "ratio": "", "C": ""}
    cells = [
        blank
        | _data_cells(setting, datasets[setting.source], {key: design.get(key) for key in design_keys})
        | machines[setting.method]
        | balancings[setting.method.sampler]
        | ({LABEL: setting.label} if setting.label else {})
        for setting, design in zip(settings, designs, strict=True)
    ]
    choices = [*traits.method_axes, *MACHINE_AXES, *PIPELINE_AXES]
    for rows in group_by((row for row in cells if LABEL in row), [LABEL]):
        traits.labelled_axes[rows[0][LABEL]] = [axis for axis in dict.fromkeys(choices) if not varying(rows, [axis])]
    return list(map(traits.annotated, cells)), traits


def _prefixed(cells: Cells, prefix: str, taken: Collection[str]) -> Cells:
    return {f"{prefix}_{column}" if column in taken else column: text for column, text in cells.items()}


def _in_order(rows: Iterable[Mapping[str, object]]) -> list[str]:
    """The usual columns in their usual order, then the others as they first appear."""
    found = dict.fromkeys(column for row in rows for column in row)
    return [column for column in dict.fromkeys(["machine", *MACHINE_AXES, *found]) if column in found]


def _tells_apart(designs: Sequence[Mapping[str, object]], key: str) -> bool:
    return len({design[key] for design in designs if key in design}) > 1


def _data_cells(setting: Setting, dataset: Dataset, design: Mapping[str, float | str | None]) -> Cells:
    values = {
        **{"dataset": dataset.name, "task": dataset.task, "imbalance": setting.imbalance},
        "train_rows": "all" if setting.splitter.train_rows == math.inf else setting.splitter.train_rows,
        "train_positives": "all" if setting.splitter.train_positives == math.inf else setting.splitter.train_positives,
        **vars(setting.features),
        **design,
        **dict(setting.source.parameters),
    }
    return {column: number_text(value) for column, value in values.items() if value is not None}


def _machine_entries(settings: Sequence[Setting]) -> dict[str, MachineEntry]:
    entries = {}
    for learner in dict.fromkeys(setting.method.learner for setting in settings):
        traits = learner.traits
        entries[learner.name] = MachineEntry(
            family=traits.family or learner.name,
            negatives_only=bool(traits.trains_on),
            weighted_column=traits.weighted_parameter,
            certified=traits.certified,
            title=learner.title,
            reference=traits.reference,
            blends=bool(traits.blends),
            linear=traits.linear and not learner.takes("kernel"),
            has_probability=traits.has_probability,
            rebalancing_columns=list(traits.rebalancing_parameters),
        )
    return entries


def require_distinguishable(
    name: str, settings: Sequence[Setting], cells: Sequence[SettingRow], datasets: Mapping[Source, Dataset]
) -> None:
    """Two different settings must never share a row's description, nor two data sets a name."""
    rows: set[frozenset[tuple[str, str]]] = set()
    named: dict[tuple[object, ...], Dataset] = {}
    drawn: dict[tuple[object, ...], tuple[bool, int | None]] = {}
    for setting, setting_cells in zip(settings, cells, strict=True):
        dataset, row = datasets[setting.source], frozenset(setting_cells.items())
        key = (dataset.name, dataset.task, setting.source.parameters)
        first, draws = named.setdefault(key, dataset), (setting.source.is_drawn, setting.source.test_rows)
        if drawn.setdefault(key, draws) != draws:
            raise RebalanceError(
                f"{name}: the blocks of {dataset.name} differ in `test_rows`, or only some have `draws`. "
                "Give them the same `splits`, or divide them into several specs."
            )
        if (first is not dataset and first.identity != dataset.identity) or row in rows:
            raise RebalanceError(
                f"{name}: two different settings of {dataset.name}, task {dataset.task}, would look the same in the "
                "tables. Give each data set and each class its own `name`, and use one `repeats` or `draws`; "
                "for blocks that differ in `tune`, give each a `label`."
            )
        rows.add(row)
