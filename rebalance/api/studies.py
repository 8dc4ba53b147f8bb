"""Running a study from Python."""

import os
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from rebalance.core.plugins import load_plugins
from rebalance.results.folder import SCORES, StudyFolder
from rebalance.results.frames import typed_frame
from rebalance.results.traits import MARK
from rebalance.spec.load import load_spec
from rebalance.study.planner import make_plan
from rebalance.study.runner import RunOptions, run_study


@dataclass(frozen=True)
class Results:
    """A study's tables, with the columns of runs.csv and summary.csv."""

    runs: pd.DataFrame
    summary: pd.DataFrame
    manifest: dict[str, Any]
    folder: Path | None
    scores: pd.DataFrame | None = None  # scores.parquet, if the spec has `scores: yes`


def run(
    spec: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str] | None = None,
    *,
    jobs: int | None = None,
    plot: bool = False,
    overwrite: bool = False,
    scheduler: str | None = None,
    plugins: Iterable[str | os.PathLike[str]] = (),
) -> Results:
    """Run a spec, given as a YAML file's path or as a mapping with the same keys.

    With `out`, the study is kept in `out/<name>/` and resumes like `rebalance run`. Without it, nothing
    stays on disk. `plugins` are the modules or .py files whose classes and measures the spec may name.
    Raises `RebalanceError` for a bad spec or bad data, and warns of doubtful data or fits.
    """
    loaded_plugins = load_plugins([plugins] if isinstance(plugins, str | os.PathLike) else plugins)
    plan = make_plan(load_spec(spec if isinstance(spec, Mapping) else Path(spec), loaded_plugins))
    for warning in plan.warnings:
        warnings.warn(warning, stacklevel=2)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch if out is None else out) / plan.loaded.name
        outcome = run_study(plan, folder, RunOptions(jobs, overwrite, scheduler, plot))
        for warning in outcome.warnings:
            warnings.warn(warning, stacklevel=2)
        study = StudyFolder(folder)
        kept = None if out is None else folder
        runs, summary = (
            typed_frame(rows, [c for c in rows[0] if not c.startswith(MARK)]) for rows in (study.runs, study.summary)
        )
        scores = pd.read_parquet(folder / SCORES) if plan.loaded.spec.scores else None
        return Results(runs, summary, study.manifest.model_dump(), kept, scores)
