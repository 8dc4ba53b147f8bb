"""Running a planned study into its folder, resuming whatever is already there."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from rebalance.core.errors import RebalanceError
from rebalance.core.files import PARTIAL_SUFFIX
from rebalance.evaluation.feasibility import workers_that_fit
from rebalance.render.tables import write_exports
from rebalance.results import manifest
from rebalance.results.columns import Cells
from rebalance.results.folder import RUNS, SUMMARY, StudyFolder, remove_derived_files
from rebalance.results.record import FitRecord
from rebalance.results.store import FitStore
from rebalance.results.tables import write_tables
from rebalance.study.describe import describe
from rebalance.study.local import run_here, run_in_workers
from rebalance.study.plan import Plan
from rebalance.study.units import missing_units
from rebalance.study.worker import Unit

Progress = Callable[[int, int], None]  # fits done, fits in all


@dataclass(frozen=True)
class RunOptions:
    jobs: int | None = None  # None means all cores
    overwrite: bool = False
    scheduler: str | None = None
    plot: bool = True

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise RebalanceError("jobs must be 1 or more. Leave it out to use all cores.")


@dataclass(frozen=True)
class Outcome:
    folder: Path
    computed: int
    reused: int
    outside_grid: int  # stored fits that this spec no longer asks for
    statuses: Counter[str]

    @property
    def trouble(self) -> str:
        """A sentence on the fits that cannot be trusted, or nothing."""
        counts = [f"{self.statuses[s]:,} {s}" for s in ("failed", "uncertified") if self.statuses[s]]
        if not counts:
            return ""
        return f"Of {self.statuses.total():,} fits, {' and '.join(counts)}. See `status` and `note` in {RUNS}."


def run_study(plan: Plan, folder: Path, options: RunOptions, progress: Progress = lambda *_: None) -> Outcome:
    description = describe(plan)
    workers = 1 if options.scheduler else workers_that_fit(plan.largest_gram, options.jobs or _cores())
    with FitStore(folder) as store:
        _prepare_folder(folder, store, description, options.overwrite)
        wanted = {fit_id for setting in plan.settings for fit_id in plan.fit_ids(setting)}
        stored, retries = store.finished_ids(), store.has_failures()
        units = missing_units(plan, stored)
        done = reused = plan.n_fits - len(wanted - stored)
        progress(done, plan.n_fits)
        with closing(_execute(units, plan, workers, options)) as batches:
            for records in batches:
                store.add(records)
                done += len(records)
                progress(done, plan.n_fits)

        def results() -> Iterator[tuple[Cells, list[FitRecord]]]:
            for setting, cells in zip(plan.settings, plan.cells, strict=True):
                yield cells, store.get(plan.fit_ids(setting))

        if retries or not manifest.is_current(folder, description):
            remove_derived_files(folder)
        manifest.write_manifest(folder, description)
        statuses = write_tables(folder, description, results())
        store.mark_published()
        if table := plan.loaded.spec.table:
            write_exports(StudyFolder(folder), table.metric, table.across)
        if options.plot:
            from rebalance.render.figures import draw_study

            draw_study(folder)
    return Outcome(folder, done - reused, reused, len(stored - wanted), statuses)


def _cores() -> int:
    from joblib import cpu_count  # it knows of container and scheduler limits

    return int(cpu_count())


def _prepare_folder(folder: Path, store: FitStore, description: manifest.Manifest, overwrite: bool) -> None:
    _remove(folder, [f".*{PARTIAL_SUFFIX}"])  # left by a killed run; the lock says that none is under way
    if overwrite:
        _remove(folder, [RUNS, SUMMARY])
    elif (folder / RUNS).exists():
        try:
            conflict = manifest.conflict(manifest.read_manifest(folder), description)
        except RebalanceError as error:
            conflict = str(error).rstrip(".")
        if conflict:
            raise RebalanceError(
                f"{folder} holds the results of a different study: {conflict}. "
                "Use --overwrite to replace them, or give this study another `name`."
            )
    # Unpublished fits come from an interrupted run. Published ones go when the user removes runs.csv.
    if overwrite or (store.published and not (folder / RUNS).exists()):
        store.clear()


def _remove(folder: Path, patterns: list[str]) -> None:
    for pattern in patterns:
        for path in folder.glob(pattern):
            path.unlink()


def _execute(
    units: list[Unit], plan: Plan, workers: int, options: RunOptions
) -> Generator[list[FitRecord], None, None]:
    needed = {unit.dataset for unit in units}
    datasets = {d.fingerprint: d for d in plan.datasets.values() if d.fingerprint in needed}
    if options.scheduler is None or not units:
        # Even a lone worker is a process of its own unless asked otherwise, so that the run outlives a crash.
        return run_here(units, datasets) if options.jobs == 1 else run_in_workers(units, datasets, workers)
    try:
        from rebalance.study.cluster import run_on_cluster
    except ImportError as error:
        raise RebalanceError(
            '--scheduler needs Dask. In a clone of rebalance, run `pip install ".[cluster]"`.'
        ) from error
    return run_on_cluster(units, datasets, options.scheduler)
