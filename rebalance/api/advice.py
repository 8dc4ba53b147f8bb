"""Asking for advice from Python."""

import os
import tempfile
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rebalance.advisor import spec_file
from rebalance.advisor.planning import Request, plan_advice
from rebalance.advisor.verdict import verdict_object
from rebalance.api.frames import Data, label_keys, require_data, saved
from rebalance.api.models import Model
from rebalance.api.studies import plugins_of, warn_all
from rebalance.data.loading import Loader
from rebalance.model.training.choice import choose
from rebalance.model.training.thresholds import goal_of
from rebalance.model.training.train import train
from rebalance.report.study_page import write_report
from rebalance.results.folder import StudyFolder
from rebalance.study.plan.plan import Plan
from rebalance.study.run.runner import RunOptions, run_study
from rebalance.verdict.findings import examine


class Advice(dict[str, Any]):
    """The keys of `rebalance advise --json`, which are attributes too. `spec` and `report` are None without `out`."""

    def __init__(self, verdict: Mapping[str, Any], plan: Plan, loader: Loader, folder: Path) -> None:
        super().__init__(verdict)
        self._plan, self._loader, self._folder = plan, loader, folder

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"Advice has no attribute '{name}'")
        return self[name]

    def fit(
        self,
        *,
        top: str | float | None = None,
        cost_ratio: float | None = None,
        min_precision: str | float | None = None,
        min_recall: str | float | None = None,
        metric: str | None = None,
        confidence: str | float | None = None,
    ) -> Model:
        """Train the recommended setting on all rows. At most one argument sets the threshold, as in `rebalance fit`.

        These are the rows as `advise` read them, even if their file has changed since. A target that cannot be reached
        gives the best that can, with a warning; with `confidence`, it raises `RebalanceError`.
        """
        wishes = {"top": top, "cost_ratio": cost_ratio, "min_precision": min_precision, "min_recall": min_recall}
        goal = goal_of(self._plan.loaded, metric, confidence=confidence, **wishes)
        trained = train(self._plan, choose(self._plan, [], self._folder), self._loader, goal)
        warn_all(filter(None, [*trained.warnings, trained.shortfall]))
        return Model(trained.model, trained.promise.figures())


def advise(
    data: Data,
    target: str | None = None,
    *,
    positive: Any = None,
    negative: Any = None,
    metric: str = "aroc",
    effort: str = "normal",
    svm_only: bool = False,
    simplest: bool = False,
    time: str | None = None,
    test: Data | None = None,
    repeats: int | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    scheduler: str | None = None,
    plugins: Iterable[str | os.PathLike[str]] = (),
    **reading: Any,
) -> Advice:
    """Find the best model for a data frame or a file, as `rebalance advise` does.

    The arguments are that command's options. `reading` takes a spec's other `dataset` keys, such as `ignore` and
    `group`. With `out`, the study, its spec and its report are kept in a folder there, and a frame is saved beside it.
    Raises `RebalanceError` for bad data, and warns of doubtful data or fits.
    """
    require_data("advise", data, test)
    scratch = tempfile.TemporaryDirectory(prefix="rebalance-")
    root = Path(scratch.name if out is None else out)
    reading |= label_keys(target, positive, negative)
    file, test_file = Path(saved(data, root)), None if test is None else Path(saved(test, root))
    design = (metric, effort, svm_only, time, test_file, repeats, seed)
    loader = Loader()
    plan, spec_text = plan_advice(
        Request(file, saved(reading, root), *design, plugins_of(plugins), simplest), root, loader
    )
    warn_all(plan.warnings)
    folder = root / plan.loaded.name
    spec = folder / f"{plan.loaded.name}.yaml"
    options = spec_file.run_options(spec, spec_text, RunOptions(jobs, overwrite, scheduler, plot=out is not None))
    warn_all(run_study(plan, folder, options).warnings)
    findings = examine(StudyFolder(folder, overwrite))
    warn_all(findings.length_warnings)
    files = (
        {"spec": None, "report": None} if out is None else {"spec": str(spec), "report": str(write_report(findings))}
    )
    advice = Advice(verdict_object(findings) | files, plan, loader, folder)
    weakref.finalize(advice, scratch.cleanup)  # its `fit` needs the folder
    return advice
