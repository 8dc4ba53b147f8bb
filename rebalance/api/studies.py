"""Running a study from Python."""

import os
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from rebalance.api.frames import saved
from rebalance.core.plugins import Plugins, load_plugins
from rebalance.results.files import SCORES_FILE
from rebalance.results.folder import StudyFolder
from rebalance.results.frames import typed_frame
from rebalance.spec.load import load_spec
from rebalance.study.plan.planner import make_plan
from rebalance.study.run.runner import RunOptions, run_study


@dataclass(frozen=True)
class Results:
    """A study's tables, with the columns of runs.csv and summary.csv."""

    runs: pd.DataFrame
    summary: pd.DataFrame
    manifest: dict[str, Any]
    folder: Path | None
    scores: pd.DataFrame | None = None  # scores.parquet, if the spec has `scores: yes`


def run(
    spec: str | os.PathLike[str] | Mapping[str, Any] | pd.DataFrame,
    out: str | os.PathLike[str] | None = None,
    *,
    data: pd.DataFrame | None = None,
    jobs: int | None = None,
    plot: bool = False,
    overwrite: bool = False,
    scheduler: str | None = None,
    plugins: Iterable[str | os.PathLike[str]] = (),
) -> Results:
    """Run a spec, given as a YAML file's path or as a mapping with the same keys.

    In a mapping, a data frame can stand wherever a file's path can. `data` is a frame that takes the place of the
    spec's `dataset.path`, and a frame in place of the spec runs the default study on it.

    With `out`, the study is kept in `out/<name>/` and resumes like `rebalance run`. Without it, nothing
    stays on disk. `plugins` are the modules or .py files whose classes and measures the spec may name.
    Raises `RebalanceError` for a bad spec or bad data, and warns of doubtful data or fits.
    """
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch if out is None else out)
        spec = {"dataset": spec} if isinstance(spec, pd.DataFrame) else spec
        source = saved(spec, root) if isinstance(spec, Mapping) else Path(spec)
        plan = make_plan(load_spec(source, plugins_of(plugins), saved(data, root)))
        warn_all(plan.warnings)
        folder = root / plan.loaded.name
        warn_all(run_study(plan, folder, RunOptions(jobs, overwrite, scheduler, plot)).warnings)
        study = StudyFolder(folder)
        runs, summary = (typed_frame(rows, list(rows[0])) for rows in (study.runs, study.summary))
        scores = pd.read_parquet(folder / SCORES_FILE) if plan.loaded.spec.scores else None
        return Results(runs, summary, study.manifest.model_dump(), None if out is None else folder, scores)


def plugins_of(named: Iterable[str | os.PathLike[str]]) -> Plugins:
    return load_plugins([named] if isinstance(named, str | os.PathLike) else named)


def warn_all(texts: Iterable[str]) -> None:
    """Give each warning as if it came from the user's line that called the public function."""
    for text in texts:
        warnings.warn(text, stacklevel=3)
