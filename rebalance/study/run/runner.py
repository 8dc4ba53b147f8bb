"""Running a planned study into its folder, resuming whatever is already there."""

import shutil
import warnings
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from rebalance.core.errors import RebalanceError, counted
from rebalance.core.measures import SECONDS
from rebalance.results import manifest
from rebalance.results.conflict import conflict, read_differently
from rebalance.results.files import RUNS, SCORES_FILE, SUMMARY
from rebalance.results.folder import StudyFolder
from rebalance.results.record import KEPT_SCORES, FitRecord, measured_names
from rebalance.results.store import FitStore
from rebalance.study.plan.plan import Plan
from rebalance.study.run.batching import missing_units
from rebalance.study.run.describe import describe, stored_description
from rebalance.study.run.drivers import with_drivers
from rebalance.study.run.identity import fit_ids
from rebalance.study.run.journal import JOURNALS
from rebalance.study.run.local import run_here, run_in_workers
from rebalance.study.run.publish import load_drawing_libraries, publish, render
from rebalance.study.run.remeasuring import remeasured
from rebalance.study.run.unit import Unit
from rebalance.validation.memory import workers_that_fit

Progress = Callable[[int, int], None]  # fits done, fits in all
MOST_FIT_WARNINGS = 3


@dataclass(frozen=True)
class RunOptions:
    jobs: int | None = None  # None means all cores
    overwrite: bool = False
    scheduler: str | None = None
    plot: bool = True
    on_start: Callable[[], None] = lambda: None  # called once the folder is known to be free for this study
    on_warning: Callable[[str], None] = warnings.warn  # for what should be known before the run ends

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise RebalanceError("jobs must be 1 or more. Leave it out to use all cores.")


@dataclass(frozen=True)
class Outcome:
    folder: Path
    computed: int
    reused: int
    statuses: Counter[str]
    fit_warnings: Counter[str]  # warnings and causes of failure, each with its number of fits
    figures: list[Path]

    @property
    def trouble(self) -> str:
        """A sentence on the fits that cannot be trusted, or nothing."""
        counts = [f"{self.statuses[s]:,} {s}" for s in ("failed", "uncertified") if self.statuses[s]]
        if not counts:
            return ""
        return f"Of {self.statuses.total():,} fits, {' and '.join(counts)}. See `status` and `note` in {RUNS}."

    @property
    def warnings(self) -> list[str]:
        most_common = self.fit_warnings.most_common(MOST_FIT_WARNINGS)
        return [*(f"In {counted(n, 'fit')} of {text}" for text, n in most_common), *filter(None, [self.trouble])]


def run_study(plan: Plan, folder: Path, options: RunOptions, progress: Progress = lambda *_: None) -> Outcome:
    description, ids = describe(plan), {setting: fit_ids(plan, setting) for setting in plan.settings}
    wanted = {fit_id for of_setting in ids.values() for fit_id in of_setting}
    workers = 1 if options.scheduler else workers_that_fit(plan.largest_gram, options.jobs or _cores())
    study = StudyFolder(folder, options.overwrite)
    study.claim()
    with FitStore(folder, discard=options.overwrite) as store:
        if store.warning:
            options.on_warning(store.warning)
        earlier = store.finished_ids()
        previous = _prepare_folder(plan, folder, store, description, options, is_known=bool(earlier & wanted))
        options.on_start()
        for records in remeasured(plan, ids, store, store.finished_ids(_needed_measures(plan))):
            store.add(records)
        stored, retries = store.finished_ids(_needed_measures(plan)), store.has_failures()
        lacks_measure = (wanted & earlier) - stored and not options.overwrite
        if lacks_measure and not plan.loaded.spec.scores and SECONDS not in plan.measures:
            options.on_warning("A new measure needs the fits again. With `scores: yes`, a later one will not.")
        done = reused = sum(fit_id in stored for of_setting in ids.values() for fit_id in of_setting)
        if previous and done < plan.n_fits and earlier - wanted:
            _explain_recomputing(previous, description, plan.n_fits - done, options)
        progress(done, plan.n_fits)
        units = missing_units(plan, ids, stored)
        if plan.race and options.scheduler is None:
            units = [replace(unit, journal=folder.absolute() / JOURNALS / unit.jobs[0].fit_id) for unit in units]
        with closing(_execute(units, plan, description, workers, options)) as batches:
            for records in batches:
                store.add(records)
                if options.plot:
                    load_drawing_libraries()
                done += sum(fit.fit_id not in stored for fit in records)  # a race may repeat stored fits
                progress(done, plan.n_fits)
        shutil.rmtree(folder / JOURNALS, ignore_errors=True)
        description = with_drivers(description, plan)
        if retries or not manifest.is_current(folder, description):
            study.remove_derived_files()
        statuses, fit_warnings = publish(plan, ids, store, study, description)
        figures = render(plan, study, options.plot)
    return Outcome(folder, done - reused, reused, statuses, fit_warnings, figures)


def _needed_measures(plan: Plan) -> set[str]:
    needed = (
        measured_names([measure], own=entry.own, tuned=entry.tuned, error=entry.has_error)
        for measure, entry in plan.measures.items()
    )
    return set().union(*needed, [KEPT_SCORES] if plan.loaded.spec.scores else [])


def _cores() -> int:
    from joblib import cpu_count  # it knows of container and scheduler limits

    return int(cpu_count())


def _prepare_folder(
    plan: Plan, folder: Path, store: FitStore, description: manifest.Manifest, options: RunOptions, *, is_known: bool
) -> manifest.Manifest | None:
    """The manifest of the results that this run will replace, if any.

    `is_known` says that the store holds some of this very study's fits.
    """
    overwrite, previous = options.overwrite, None
    if overwrite:
        for name in (RUNS, SUMMARY, SCORES_FILE):
            (folder / name).unlink(missing_ok=True)
    elif (folder / RUNS).exists():
        try:
            previous = stored_description(plan, description, folder)
            reason = conflict(previous, description)
        except manifest.DamagedManifestError as error:
            if not is_known:
                raise RebalanceError(
                    f"{folder / manifest.FILE_NAME} is damaged or missing, and no fit there is of this study. "
                    "Use --overwrite to replace the results, or another --out."
                ) from error
            reason = None
            options.on_warning(f"{folder / manifest.FILE_NAME} was damaged or missing, and is written again.")
        except RebalanceError as error:
            reason = str(error).rstrip(".")
        if reason:
            raise RebalanceError(
                f"{folder} holds the results of a different study: {reason}. "
                "Use --overwrite to replace them; or keep both, with another --out or a spec's `name`."
            )
    # Unpublished fits come from an interrupted run. Published ones go when the user removes runs.csv.
    if overwrite or (store.published and not (folder / RUNS).exists()):
        store.clear()
        shutil.rmtree(folder / JOURNALS, ignore_errors=True)
    return previous


def _explain_recomputing(old: manifest.Manifest, new: manifest.Manifest, count: int, options: RunOptions) -> None:
    """Tell the user why stored fits are computed again, unless the cause is their own edit of the spec."""
    causes = read_differently(old, new)
    if not causes and old.solver_version != new.solver_version:
        causes = ["These results are from another release, whose stored fits cannot be reused."]
    if not causes and old.spec == new.spec:
        causes = ["rebalance, a library or a plug-in has changed since these results were written."]
    if causes:
        options.on_warning(
            f"{' '.join(causes)} So this run computes {counted(count, 'fit')} afresh, and figures may move."
        )


def _execute(
    units: list[Unit], plan: Plan, description: manifest.Manifest, workers: int, options: RunOptions
) -> Generator[list[FitRecord], None, None]:
    """Batches of finished fits, and an empty one for each second without any."""
    needed = {unit.dataset for unit in units}
    datasets = {d.identity: d for d in plan.datasets.values() if d.identity in needed}
    if options.scheduler is None or not units:
        # Even a lone worker is a process of its own unless asked otherwise, so that the run outlives a crash.
        return run_here(units, datasets) if options.jobs == 1 else run_in_workers(units, datasets, workers)
    try:
        from rebalance.study.run.cluster import run_on_cluster
    except ImportError as error:
        raise RebalanceError(
            '--scheduler needs Dask. In a clone of rebalance, run `pip install ".[cluster]"`.'
        ) from error
    samplers = {name for setting in plan.settings for name in setting.method.sampler.candidates[0].libraries}
    libraries = sorted((description.versions.keys() | samplers) - {"rebalance", "python"})
    return run_on_cluster(units, datasets, options.scheduler, libraries, options.on_warning)
