"""Asking for advice from Python, and training the model that it recommends."""

import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rebalance.advisor.request import Request
from rebalance.api.calling import plugins_of, texts, warned, warning_notes
from rebalance.api.frames import Data, label_keys, require_data, saved
from rebalance.api.models import Model
from rebalance.commands import advise as advise_command
from rebalance.commands import fit as fit_command
from rebalance.core.errors import RebalanceError
from rebalance.data.loading import Loader
from rebalance.model.trained_model import TrainedModel
from rebalance.model.training.retraining import plan_on
from rebalance.model.training.thresholds import goal_of
from rebalance.report.report import Report
from rebalance.study.plan.plan import Plan
from rebalance.study.run.runner import RunOptions


class Advice(Report):
    """The report of `rebalance advise`. Its `spec` and `report` are None without `out`."""

    def __init__(self, report: Report, plan: Plan, loader: Loader, folder: Path) -> None:
        self.update(report)
        vars(self).update(vars(report))
        self._plan, self._loader, self._folder = plan, loader, folder

    def fit(
        self,
        *,
        top: str | float | None = None,
        cost_ratio: float | None = None,
        min_precision: str | float | None = None,
        min_recall: str | float | None = None,
        metric: str | None = None,
        confidence: str | float | None = None,
        amount: str | None = None,
        review_cost: float | None = None,
        prevalence: str | float | None = None,
        data: Data | None = None,
        anyway: bool = False,
    ) -> Model:
        """Train the recommended setting on all rows. At most one argument sets the threshold, as in `rebalance fit`.

        These are the rows as `advise` read them, even if their file has changed since, unless `data` gives others.
        A model that has no skill or misses its target raises `RebalanceError`; with `anyway`, it only warns.
        """
        wishes = {"top": top, "cost_ratio": cost_ratio, "min_precision": min_precision, "min_recall": min_recall}
        wishes |= {"confidence": confidence, "amount": amount, "review_cost": review_cost, "prevalence": prevalence}
        goal = goal_of(self._plan.loaded, metric, **wishes)
        plan, loader, notes = self._plan, self._loader, warning_notes()
        with _as_file(data) as file:
            if file:
                plan = plan_on(file, plan.loaded, self._folder, loader := Loader())
                notes.of_data(plan.facts, plan.warnings)
            report, model = fit_command.fit_plan(
                plan, loader, self._folder, (), goal, notes, is_new_data=bool(file), anyway=anyway
            )
        return _model(report, model)


def _model(report: Report, trained: TrainedModel) -> Model:
    """A function has no exit status, so what the command would not save is an error here."""
    if report.status:
        raise RebalanceError(" ".join([*report.faults, "To have this model all the same, pass anyway=True."]))
    return Model(trained, warned(report))


@contextmanager
def _as_file(data: Data | None) -> Iterator[Path | None]:
    require_data("fit", data)
    with tempfile.TemporaryDirectory(prefix="rebalance-") as scratch:
        yield None if data is None else Path(saved(data, Path(scratch)))


def fit(
    source: str | os.PathLike[str],
    *,
    setting: Any = None,
    top: str | float | None = None,
    cost_ratio: float | None = None,
    min_precision: str | float | None = None,
    min_recall: str | float | None = None,
    metric: str | None = None,
    confidence: str | float | None = None,
    amount: str | None = None,
    review_cost: float | None = None,
    prevalence: str | float | None = None,
    data: Data | None = None,
    anyway: bool = False,
    results: str | os.PathLike[str] = "results",
    plugins: Iterable[str | os.PathLike[str]] = (),
) -> Model:
    """Train one setting of a spec file, or of a folder that `advise` left, as `rebalance fit` does.

    `setting` is like {"mode": "cost", "C": 10}. The default is the one that the study in `results` recommends.
    """
    wishes = {"top": top, "cost_ratio": cost_ratio, "min_precision": min_precision, "min_recall": min_recall}
    wishes |= {"confidence": confidence, "amount": amount, "review_cost": review_cost, "prevalence": prevalence}
    with _as_file(data) as file:
        report, model = fit_command.fit(
            Path(source),
            texts(setting),
            wishes | {"metric": metric},
            warning_notes(),
            results=Path(results),
            plugins=plugins_of(plugins),
            data=file,
            anyway=anyway,
        )
    return _model(report, model)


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
    split: str = "auto",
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
    request, loader = Request(file, saved(reading, root), *design, plugins_of(plugins), simplest, split), Loader()
    options = RunOptions(jobs, overwrite, scheduler, plot=out is not None)
    report, plan = advise_command.advise(request, root, options, warning_notes(), loader)
    advice = Advice(report, plan, loader, root / plan.loaded.name)
    weakref.finalize(advice, scratch.cleanup)  # its `fit` needs the folder
    return advice
