"""Writing runs.csv, summary.csv and the figure tables, one setting at a time."""

import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from rebalance.results import columns
from rebalance.results.columns import CURVE_POINTS, OCCASIONAL_STATUSES, STATUSES, Cells, csv_file, write_csv
from rebalance.results.files import CURVES, RUNS, SUMMARY, figure_table
from rebalance.results.folder import StudyFolder
from rebalance.results.manifest import DRAWS, Manifest
from rebalance.results.measures import all_columns
from rebalance.results.record import FitRecord
from rebalance.results.traits import SettingRow

CURVE_NAMES = ("roc", "precision")


def write_tables(
    study: StudyFolder,
    manifest: Manifest,
    results: Iterable[tuple[SettingRow, list[FitRecord]]],
    tuned: Iterable[str],
    *,
    has_stock: bool,
) -> Counter[str]:
    """Returns the count of each status. runs.csv appears last, as the mark of a whole study.

    `tuned` names the parameters whose value can differ from fit to fit.
    """
    measured = all_columns(manifest.measures)
    metrics = [column.name for column in measured]
    is_raced = "race" in manifest.spec
    run_columns = [
        *columns.SIZE_COLUMNS,
        *(column.name for column in measured if not column.tuned),
        *columns.SOLVER_COLUMNS,
        *dict.fromkeys([*columns.USED_COLUMNS, *(name + columns.USED for name in tuned)]),
        *columns.SPLIT_COLUMNS,
        *(column.name for column in measured if column.tuned),
        *(
            f"inner_{measure.name}"
            for measure in manifest.measures
            if "nested" in manifest.spec and not measure.is_duration
        ),
        *(
            f"threshold_{column.measure.name}"
            for column in measured
            if column.tuned and column.measure.needs_threshold and manifest.spec.get("scores")
        ),
        *(f"error_{c.name}" for c in measured if c.measure.has_error and c.tuned == c.measure.can_be_tuned),
        *([columns.INNER_LEFT_OUT] if is_raced else []),
    ]
    has_draws = any(split.design == DRAWS for entry in manifest.datasets for split in entry.splits)
    summary_columns = [
        "n_splits",
        *(f"{metric}_{statistic}" for metric in metrics for statistic in ("mean", "std")),
        *(f"n_{status}" for status in STATUSES),
        *(["n_stock"] if has_stock else []),
        *(["n_dropped"] if is_raced else []),
        *(f"{metric}_median" for metric in metrics),
        *(f"{metric}_se" for metric in metrics if has_draws),
    ]
    statuses: Counter[str] = Counter()
    points: dict[str, list[dict[str, Any]]] = {}
    with (
        csv_file(study.output(RUNS), [*manifest.setting_columns, *run_columns]) as runs,
        csv_file(study.output(SUMMARY), [*manifest.setting_columns, *summary_columns]) as summary,
        csv_file(study.output(CURVES), ["summary_row", "curve", *CURVE_POINTS]) as curves,
    ):
        for number, (cells, records) in enumerate(results, 1):
            for split, record in enumerate(records):
                runs.write({**cells, **record.values, "split": split})
            summary.write({**cells, **summarise(records, metrics, has_draws=manifest.has_draws(cells))})
            statuses.update(record.values["status"] for record in records)
            drawn = [record.curves for record in records if record.curves is not None]
            for name, curve in zip(CURVE_NAMES, np.mean(drawn, axis=0).round(3) if drawn else (), strict=False):
                curves.write(
                    {"summary_row": number, "curve": name, **dict(zip(CURVE_POINTS, curve.tolist(), strict=True))}
                )
            for name, series in records[0].diagnostics.items():
                points.setdefault(name, []).extend(_point_row(number, *point) for point in series)
        for name, rows in points.items():
            write_csv(study.output(figure_table(name)), ["summary_row", "series", "x", "y", "value"], rows)
    return statuses


def summarise(records: Sequence[FitRecord], metrics: Sequence[str], *, has_draws: bool) -> Cells:
    """The Monte Carlo error of a mean is std / sqrt(n) over the n fits with a value, if their draws are independent."""
    counts = Counter(record.values["status"] for record in records)
    cells = {
        "n_splits": str(len(records)),
        **{f"n_{status}": str(counts[status]) for status in (*STATUSES, *OCCASIONAL_STATUSES)},
    }
    for metric in metrics:
        # A failed or dropped fit has no value, nor has a machine without probabilities for a measure of them.
        values = [value for record in records if (value := record.values.get(metric)) is not None]
        cells[f"{metric}_mean"] = f"{statistics.fmean(values):.6f}" if values else ""
        cells[f"{metric}_std"] = f"{np.std(values, ddof=1):.6f}" if len(values) > 1 else ""
        cells[f"{metric}_median"] = f"{statistics.median(values):.6f}" if values else ""
        if has_draws and len(values) > 1:
            cells[f"{metric}_se"] = f"{np.std(values, ddof=1) / np.sqrt(len(values)):.6g}"
    return cells


def _point_row(number: int, series: str, x: float, y: float, value: float | None) -> dict[str, Any]:
    rounded = None if value is None else f"{value:.4g}"
    return {"summary_row": number, "series": series, "x": f"{x:.7g}", "y": f"{y:.7g}", "value": rounded}
