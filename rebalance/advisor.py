"""Choosing a study for a data file that comes with no spec."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from rebalance.analysis.findings import Findings
from rebalance.core.arrays import is_dense_enough
from rebalance.core.errors import RebalanceError, counted
from rebalance.core.files import write_text
from rebalance.core.plugins import Plugins
from rebalance.core.seeds import digest
from rebalance.data.dataset import Dataset
from rebalance.data.loading import Loader
from rebalance.evaluation.folds import Rows
from rebalance.results.naming import number
from rebalance.spec.load import LoadedSpec, validate
from rebalance.study.grid import expand
from rebalance.study.plan import Plan
from rebalance.study.planner import make_plan

LINEAR_C = [0.001, 0.01, 0.1, 1, 100]
KERNEL_C = [1, 10, 100]
MIXTURES = [0, 0.3, 1, 3, 10]
FEWEST_POSITIVES = 4  # three train, so that inner folds work, and one tests
FEWEST_POSITIVES_FOR_ENSEMBLE = 6
MOST_ROWS_FOR_KERNELS = 5000
MOST_ENTRIES_FOR_KERNELS = 150_000
MOST_ENTRIES_FOR_SMOTE = 2_000_000
LARGE_ENTRIES = 100_000  # from here on, 10 splits: overlap, not their number, limits the test's power
STAMP = "# Written by `rebalance advise`. Edit it freely, then use `rebalance run` and `rebalance report`. "


def plan_advice(
    file: Path, reading: Mapping[str, Any], metric: str, out: Path, *, seed: int, repeats: int | None, plugins: Plugins
) -> tuple[Plan, str]:
    """The study for `file`, read with the spec's `dataset` keys in `reading`, and its spec as YAML."""
    loader = Loader()
    probe = LoadedSpec(validate({"dataset": {"path": str(file), **reading}}), "", Path())
    source = expand(probe)[0].source
    dataset, user_file = loader.dataset(source), loader.file(source)
    assert user_file is not None
    units = Rows(dataset.positive, dataset.groups).fewest_units()
    if units < FEWEST_POSITIVES:
        unit = "row" if dataset.groups is None else f"`{source.options.group}` group"
        raise RebalanceError(
            f"{file}: too few positives for a verdict. The rarer class is in {counted(units, unit)}, "
            f"and at least {FEWEST_POSITIVES} are needed."
        )
    named = [file.name.split(".")[0], reading.get("target"), source.task and source.task.name, "advice"]
    name = re.sub(r"[^\w.+-]+", "_", "-".join(part[:30] for part in named if part)).lstrip("._-")
    is_sparse = user_file.table.matrix is not None and not is_dense_enough(dataset.x)
    grids = _grids(dataset, units)
    content = {
        "name": name,
        "description": _description(grids),
        "dataset": {"path": str(file), **reading},
        "scale": "maxabs" if is_sparse else "standard",
        "splits": {"repeats": repeats or (10 if dataset.x.nnz > LARGE_ENTRIES else 20), "train": 0.7, "seed": seed},
        "nested": metric,
        "grids": grids,
        "plot": {"where": {"machine": "hsvm2"}, "metric": metric, "threshold": "tuned"},
    }
    # Paths in the saved spec are relative to it. Both spellings lead the loader to the file it has read.
    folder = out / name
    moved = {"path": _relative(file, folder)}
    if "labels" in reading:
        moved_labels = [_relative(Path(x), folder) if x.lower().endswith(".xml") else x for x in reading["labels"]]
        moved |= {"labels": moved_labels}  # type: ignore[dict-item]
    saved = content | {"dataset": {"path": "", **reading, **moved}}
    plan = make_plan(LoadedSpec(validate(content, None, plugins), name, Path(), plugins), loader)
    plan = replace(plan, loaded=LoadedSpec(validate(saved, None, plugins), name, folder, plugins))
    return plan, yaml.safe_dump(saved, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)


def _relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path.absolute().parent.resolve() / path.name, folder.resolve())).as_posix()


def _grids(dataset: Dataset, units: int) -> list[dict[str, Any]]:
    """Every machine that re-balances also runs without, on the same C, so the baseline loses nothing else."""
    rows, entries = len(dataset.positive), dataset.x.nnz
    available = (~dataset.positive).sum() / dataset.positive.sum()
    fixed = ["cost", "smote"] if entries <= MOST_ENTRIES_FOR_SMOTE else ["cost"]
    balancing = [
        {"mode": "none"},
        {"mode": "mixture", "ratios": [*(ratio for ratio in MIXTURES if ratio < available), "all"]},
        {"mode": "proportion", "ratios": ["1:0.3", "1:0"]},
        {"mode": fixed},
    ]
    grids: list[dict[str, Any]] = [{"machine": "hsvm2", "C": list(LINEAR_C), "balancing": balancing}]
    if rows <= MOST_ROWS_FOR_KERNELS and entries <= MOST_ENTRIES_FOR_KERNELS:
        kernel_machines = [{"machine": "bsvc", "balancing": ["none", "undersample", "cost"]}]
        if units >= FEWEST_POSITIVES_FOR_ENSEMBLE:
            kernel_machines.append({"machine": "hkme-avg", "balancing": "undersample", "nu": 0.05})  # type: ignore[dict-item]
        grids += [
            block | {"kernel": {"name": "rbf", "gamma": "scale"}, "C": list(KERNEL_C)} for block in kernel_machines
        ]
    return grids


def _description(grids: list[dict[str, Any]]) -> str:
    machines = [grid["machine"] for grid in grids]
    left_out = " Kernel machines are left out because of the data's size." * (len(machines) == 1)
    return f"Re-balancing against none, for {', '.join(machines)}.{left_out}"


def require_unedited(path: Path) -> None:
    """The stamp holds a hash of the text below it, which shows whether the user has made it their own."""
    if path.exists():
        stamp, _, body = path.read_text("utf-8", errors="replace").partition("\n")
        if stamp != STAMP + digest(body)[:8]:
            raise RebalanceError(
                f"{path} has been edited. Run it with `rebalance run {path} --out {path.parent.parent}`, "
                "or replace it with --overwrite."
            )


def write_spec(path: Path, body: str) -> None:
    write_text(path, f"{STAMP}{digest(body)[:8]}\n{body}")


def verdict_object(findings: Findings) -> dict[str, Any]:
    """The verdict for programs."""
    finding, study = findings.by_context[0], findings.study
    advice, settings = finding.advice, finding.context.settings
    if advice is None or advice.contest is None:
        raise RebalanceError(f"Too many fits failed for a verdict. See the notes in {study.path / 'runs.csv'}.")

    def setting(index: int) -> dict[str, Any]:
        cells = {axis: settings[index][axis] for axis in study.axes if axis not in ("dataset", "task")}
        return {a: v if a == "ratio" or math.isnan(number(v)) else number(v) for a, v in cells.items() if v}

    entry, contest, test = study.manifest.datasets[0], advice.contest, advice.contest.test
    return {
        "beats_baseline": contest.beats_baseline,
        "verdict": finding.headline,
        "recommended": setting(advice.recommended.favourite),
        "metric": findings.column.measure.name,
        "estimate": advice.recommended.estimate,
        "baseline": setting(contest.baseline.favourite),
        "baseline_estimate": contest.baseline.estimate,
        "best_rebalanced": setting(contest.rebalanced.favourite),
        "rebalanced_estimate": contest.rebalanced.estimate,
        "difference": contest.difference,
        "interval": test and [test.low, test.high],
        "p_value": test and test.p,
        **{"dataset": entry.dataset, "positive": entry.task, "rows": entry.rows, "positives": entry.positives},
        "warnings": findings.warnings,
    }
