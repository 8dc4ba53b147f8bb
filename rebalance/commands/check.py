"""`check`: what was understood of a spec or a data file, before any fit."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rebalance.core.errors import RebalanceError, counted
from rebalance.core.parameters import number_text
from rebalance.data.columns.references import TO_SCREEN, lacks_labels
from rebalance.data.dataset import Dataset
from rebalance.data.loading import Loader
from rebalance.data.overview import HEADER, overview
from rebalance.data.source import Source
from rebalance.data.user_file import UserFile
from rebalance.report.blocks import Block, Paragraph, Section, TableBlock
from rebalance.report.notes import Notes
from rebalance.report.report import Report
from rebalance.results.naming import label
from rebalance.spec.load import LoadedSpec
from rebalance.spec.open_file import OpenFile, open_files
from rebalance.study.plan.plan import Plan
from rebalance.study.plan.planner import make_plan
from rebalance.validation.feasibility import planned_quota
from rebalance.validation.memory import workers_that_fit

SPEC_KEY = re.compile(rb"""^(\xef\xbb\xbf)?[\s{"']*(dataset|grids)["']?\s*:|^\s*\{.*dataset["']?\s*:""", re.MULTILINE)


def is_spec(path: Path) -> bool:
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return path.suffix.lower() not in (".csv", ".tsv") and bool(SPEC_KEY.search(stream.read(20_000)))


def check_file(path: Path, reading: dict[str, Any], most_columns: int | None, notes: Notes) -> Report:
    """If the labels are refused, the report still holds the columns, since they often show why."""
    blocks, sizes = list[Block](), []
    for opened in open_files(path, reading):
        if _is_unlabelled_list(opened):
            file = opened.loader.user_file(opened.source, has_labels=False)
            blocks += [*_columns(file, most_columns), *(notes.spelt("fact", fact) for fact in file.facts)]
            blocks += [notes.spelt("warning", warning) for warning in (*file.table.warnings, *file.warnings)]
            name, (rows, columns) = opened.source.name, file.x.shape
            sizes.append({"dataset": name, "positive": None, "rows": rows, "columns": columns, "positives": None})
            blocks.append(Paragraph(f"{name}: {counted(rows, 'record')}, and no label column. {TO_SCREEN}"))
            continue
        blocks += _columns(opened.file, most_columns)
        try:
            dataset = opened.dataset()
        except RebalanceError as error:
            return Report([*blocks, notes.spelt("error", str(error))], {"datasets": []}, notes, status=2)
        blocks += [notes.spelt("fact", fact) for fact in opened.remarks().facts]
        warnings = opened.remarks().all_warnings(dataset.name)
        blocks += [notes.spelt("warning", warning) for warning in warnings]
        sizes.append(_size(opened.source, dataset))
        blocks.append(Paragraph(_in_words(sizes[-1])))
    return Report(blocks, {"datasets": sizes}, notes)


def _is_unlabelled_list(opened: OpenFile) -> bool:
    source, options = opened.source, opened.source.options
    if source.path is None or source.task or options.target or options.labels:
        return False
    return lacks_labels(opened.loader.table(source.path, options))


def check_spec(loaded: LoadedSpec, most_columns: int | None, notes: Notes) -> Report:
    loader = Loader()
    plan = make_plan(loaded, loader)
    workers_that_fit(plan.largest_gram, 1)
    notes.of_data(plan.facts, plan.warnings)
    sizes, shown, blocks = [], set(), list[Block]()
    for source, dataset in plan.datasets.items():
        file = loader.file(source)
        columns = [] if file in shown else _columns(file, most_columns)
        shown.add(file)
        rows = TableBlock.of(["training rows", "positives", "negatives"], dict.fromkeys(_training_rows(plan, source)))
        sizes.append(_size(source, dataset))
        blocks.append(Section(_in_words(sizes[-1]), [*columns, rows]))
    blocks.append(Paragraph(f"{loaded.name}: {counted(len(plan.settings), 'setting')}, {plan.n_fits} fits"))
    return Report(blocks, {"datasets": sizes, "settings": len(plan.settings), "fits": plan.n_fits}, notes)


def _size(source: Source, dataset: Dataset) -> dict[str, Any]:
    title = f"{dataset.name} (simulated)" if dataset.simulated else dataset.name
    positive = dataset.positive[: dataset.own_rows]
    return {
        "dataset": ", ".join([title, *(f"{key} {number_text(value)}" for key, value in source.parameters)]),
        "positive": dataset.task,
        "rows": len(positive),
        "columns": dataset.x.shape[1],
        "positives": int(positive.sum()),
    }


def _in_words(size: dict[str, Any]) -> str:
    return "{dataset}, task {positive}: {rows:,} rows, {columns:,} columns, {positives:,} positives".format(**size)


def _columns(file: UserFile | None, most: int | None) -> list[Block]:
    if not file:
        return []
    found = overview(file, most)
    sorts = ", ".join(f"{sort} {count:,}" for sort, count in found.left_out.items())
    more = [Paragraph(f"More columns, which --all-columns shows: {sorts}.")] if sorts else []
    return [TableBlock.of(HEADER, found.rows), *more]


def _training_rows(plan: Plan, source: Source) -> Iterator[tuple[str, str, str]]:
    for setting, cells in zip(plan.settings, plan.cells, strict=True):
        if setting.source == source:
            method, quota = setting.method, planned_quota(setting.method, plan.shapes[setting][0])
            balancing = method.learner.name if method.learner.traits.trains_on else str(method.sampler)
            sizes = (str(quota.n_pos), str(quota.n_neg)) if quota.exact else ("varies", "varies")
            yield f"{balancing}  {label(cells, ['train', 'train_rows', 'train_positives', 'imbalance'])}", *sizes
