"""Checking and running a study from Python, and using its results."""

import os
import tempfile
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from rebalance.api.calling import plugins_of, texts, warned, warning_notes
from rebalance.api.frames import Data, label_keys, saved
from rebalance.commands import finished_study
from rebalance.commands.check import check_file, check_spec, is_spec
from rebalance.commands.run import no_progress, plan_all, run_plan
from rebalance.core.errors import RebalanceError, require_choice
from rebalance.core.staging import all_or_nothing
from rebalance.report.report import Report
from rebalance.results.files import SCORES_FILE
from rebalance.results.folder import StudyFolder, find_study
from rebalance.results.frames import typed_frame
from rebalance.spec.load import load_spec
from rebalance.spec.plot_section import THRESHOLDS, WIDTHS
from rebalance.study.run.runner import RunOptions
from rebalance.verdict.across_datasets import TEST_NAMES


class Results:
    """A finished study, from `run` or `load_results`.

    Attributes
    ----------
    runs, summary : DataFrame
        The columns of runs.csv and summary.csv.
    manifest : dict
    folder : Path or None
        None if the study was run without `out`.
    scores : DataFrame or None
        scores.parquet, if the spec has `scores: yes`.
    """

    def __init__(self, study: StudyFolder, *, is_kept: bool = True) -> None:
        self._study, self.folder, self.manifest = study, study.path if is_kept else None, study.manifest.model_dump()
        self.runs, self.summary = (typed_frame(rows, list(rows[0])) for rows in (study.runs, study.summary))
        self.scores = pd.read_parquet(study.path / SCORES_FILE) if study.manifest.spec.get("scores") else None

    def report(
        self, *, metric: str | None = None, threshold: str | None = None, baseline: Any = None, test: str = "wilcoxon"
    ) -> Report:
        """Test which differences are real, as `rebalance report` does. `baseline` is like {"mode": "cost"}."""
        require_choice("test", test, TEST_NAMES)
        require_choice("threshold", threshold or "own", THRESHOLDS)
        with all_or_nothing():
            return finished_study.report(
                self._study, warning_notes(), metric=metric, threshold=threshold, baseline=texts(baseline), test=test
            )

    def table(self, format: str = "md", **keys: Any) -> str:
        """The text of `rebalance table`, as md, csv or tex. `keys` are those of a spec's `table` section.

        If the spec has several tables, the text holds them all, unless `name` picks one.
        """
        require_choice("format", format, ["md", "csv", "tex"])
        return warned(finished_study.table(self._study, format, keys)).text()

    def plot(
        self,
        format: str = "png",
        *,
        metric: str | None = None,
        threshold: str | None = None,
        width: str | None = None,
        title: bool | None = None,
    ) -> list[Path]:
        """Draw the figures into the study's folder, as `rebalance plot` does, and return their paths."""
        require_choice("format", format, ["png", "pdf", "svg"])
        require_choice("threshold", threshold or "own", THRESHOLDS)
        require_choice("width", width or "page", WIDTHS)
        if self.folder is None:
            raise RebalanceError("Figures are written into the study's folder. Run the study with `out`.")
        with all_or_nothing():
            drawn = finished_study.plot(
                self._study, kind=format, metric=metric, threshold=threshold, width=width, title=title
            )
        return list(map(Path, drawn.files))


def load_results(path: str | os.PathLike[str], *, overwrite: bool = False) -> Results:
    """Open a study's folder, from this release or any earlier one."""
    return Results(find_study(Path(path), overwrite=overwrite))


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
    outlasts the result. `plugins` are the modules or .py files whose classes and measures the spec may name.
    Raises `RebalanceError` for a bad spec or bad data, and warns of doubtful data or fits.
    """
    scratch = tempfile.TemporaryDirectory(prefix="rebalance-")
    root = Path(scratch.name if out is None else out)
    spec = {"dataset": spec} if isinstance(spec, pd.DataFrame) else spec
    source = saved(spec, root) if isinstance(spec, Mapping) else Path(spec)
    (plan,) = plan_all([load_spec(source, plugins_of(plugins), saved(data, root))], root, overwrite=overwrite)
    folder = root / plan.loaded.name
    run_plan(plan, folder, RunOptions(jobs, overwrite, scheduler, plot), warning_notes(), no_progress)
    results = Results(StudyFolder(folder, overwrite), is_kept=out is not None)
    weakref.finalize(results, scratch.cleanup)  # its `report` and `table` need the folder
    return results


def check(
    data: Data | Mapping[str, Any],
    target: str | None = None,
    *,
    positive: Any = None,
    negative: Any = None,
    plugins: Iterable[str | os.PathLike[str]] = (),
    **reading: Any,
) -> Report:
    """Show how a data frame or a file is read, or validate a spec and count its fits, as `rebalance check` does."""
    reading |= label_keys(target, positive, negative)
    with tempfile.TemporaryDirectory(prefix="rebalance-") as scratch:
        source = saved(data, Path(scratch))
        source = source if isinstance(source, Mapping) else Path(source)
        if isinstance(source, Mapping) or is_spec(source):
            if reading:
                raise RebalanceError(f"In a spec, put `{next(iter(reading))}` under `dataset`.")
            return check_spec(load_spec(source, plugins_of(plugins)), None, warning_notes())
        report = check_file(source, saved(reading, Path(scratch)), None, warning_notes())
    if report.status:
        raise RebalanceError(report.notes[-1].text)
    return warned(report)
