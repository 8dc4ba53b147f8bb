"""From a study's stored fits to its manifest, tables, scores and figures."""

import importlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from rebalance.core.arrays import Indices
from rebalance.core.outputs import Output
from rebalance.data.source import Source
from rebalance.learners.sigmoid import Sigmoid
from rebalance.learners.solver_choice import STOCK
from rebalance.report.tables import write_exports
from rebalance.results import manifest
from rebalance.results.files import SCORES_FILE
from rebalance.results.folder import StudyFolder
from rebalance.results.record import FitRecord
from rebalance.results.store import FitStore
from rebalance.results.tables import write_tables
from rebalance.results.traits import SettingRow
from rebalance.sampling.outside import UNCHANGED
from rebalance.study.plan.plan import Plan
from rebalance.study.run.identity import FitIds
from rebalance.validation.partition import row_blocks
from rebalance.validation.splitters import Split, Splitter
from rebalance.verdict.maps import write_maps

MOST_KEPT_SPLITS = 10  # the settings share their splits, and one that keeps groups whole is slow to make


def publish(
    plan: Plan, ids: FitIds, store: FitStore, study: StudyFolder, description: manifest.Manifest
) -> tuple[Counter[str], Counter[str]]:
    """Write the manifest and the tables. Returns the counts of the fits' statuses and warnings."""
    warnings: Counter[str] = Counter()

    def results() -> Iterator[tuple[SettingRow, list[FitRecord]]]:
        for setting, cells in zip(plan.settings, plan.cells, strict=True):
            records = store.get(ids[setting])
            warnings.update(f"{cells['machine']}: {r.values['warning']}" for r in records if "warning" in r.values)
            warnings.update(
                f"{cells['machine']}: {r.values['note']}" for r in records if r.values["status"] == "failed"
            )
            warnings.update(f"mode {cells['mode']}: {UNCHANGED}" for r in records if UNCHANGED in r.values["note"])
            yield cells, records

    manifest.write_manifest(study.output(manifest.FILE_NAME), description)
    if plan.loaded.spec.scores:
        _write_scores(plan, ids, store, study.output(SCORES_FILE), description.setting_columns)
    methods = (setting.method for setting in plan.settings)
    tuned = (name for m in methods for name in (*m.learner.automatic, *m.tuned_balancing_columns.values()))
    has_stock = any(setting.method.learner.traits.solver == STOCK for setting in plan.settings)
    statuses = write_tables(study, description, results(), tuned, has_stock=has_stock)
    store.mark_published()
    return statuses, warnings


def _write_scores(plan: Plan, ids: FitIds, store: FitStore, output: Output, columns: Sequence[str]) -> None:
    from rebalance.results.scores import FitScores, write_scores

    blocks = {source: row_blocks(dataset) for source, dataset in plan.datasets.items()}

    @lru_cache(maxsize=MOST_KEPT_SPLITS)
    def split_of(splitter: Splitter, source: Source, index: int) -> Split:
        return splitter.split(plan.datasets[source], index)

    def fits() -> Iterator[FitScores]:
        for position, setting in enumerate(plan.settings):
            for index, fit_id in enumerate(ids[setting]):
                if answer := store.answer(fit_id):
                    split = split_of(setting.splitter, setting.source, index)
                    numbers = split.dataset.row_numbers
                    rows = split.test + 1 if numbers is None else numbers[split.test]
                    sigmoid = store.get([fit_id])[0].values.get("sigmoid")
                    probabilities = Sigmoid(*sigmoid)(answer.scores) if sigmoid else np.full(len(rows), np.nan)
                    block, truth = (_at(split.test, values) for values in (blocks[setting.source], split.dataset.truth))
                    period = _at(split.test, plan.periods.get(setting.source))
                    positive, lengths = split.dataset.positive[split.test], split.dataset.lengths[split.test]
                    yield FitScores(
                        position, index, rows, positive, answer, probabilities, block, truth, lengths, period
                    )

    write_scores(output, plan.cells, columns, fits())


def _at(rows: Indices, values: np.ndarray | None) -> np.ndarray | None:
    return None if values is None else values[rows]


def load_drawing_libraries() -> None:
    """Import what `render` needs while the workers fit. Afterwards, every other core would stand idle meanwhile."""
    for module in ("rebalance.report.figures.sweep", "matplotlib.backends.backend_pdf", "fontTools.subset"):
        importlib.import_module(module)


def render(plan: Plan, study: StudyFolder, plot: bool) -> list[Path]:
    """Write the maps, the exported tables and any figures. Returns the figures' files."""
    write_maps(study)
    for table in plan.loaded.spec.table:
        write_exports(study, table)
    if not plot:
        return []
    from rebalance.report.figures import draw_study

    return draw_study(study)
