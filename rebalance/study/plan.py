"""A study made ready to run: data loaded, settings checked, and nothing fitted yet."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, field
from functools import cache, cached_property
from importlib import metadata

from rebalance.core.arrays import distinct_rows
from rebalance.core.errors import RebalanceError
from rebalance.core.seeds import digest
from rebalance.data.dataset import Dataset
from rebalance.data.loading import Loader
from rebalance.evaluation import feasibility
from rebalance.evaluation.feasibility import TrainingShape
from rebalance.evaluation.splitters import fewest_units, make_split, split_count, thin
from rebalance.learners import MACHINES
from rebalance.render.figures.layout import plan_figures
from rebalance.results.columns import Cells, setting_columns
from rebalance.sampling.modes import MODES
from rebalance.settings import Setting, Source, Splitting, number_text
from rebalance.spec.load import LoadedSpec
from rebalance.study.cautions import setting_warnings
from rebalance.study.grid import expand

# Raise this with any change that can alter a fit. Stored fits of other versions are then recomputed.
SOLVER_VERSION = 1
# So are fits from other versions of the packages that train, or draw the splits and samples.
BACKENDS = ("liblinear-official", "libsvm-official", "numpy", "imbalanced-learn")


@cache
def _backend_versions() -> list[str]:
    return [metadata.version(name) for name in BACKENDS]


@dataclass
class Plan:
    loaded: LoadedSpec
    settings: list[Setting]
    datasets: dict[Source, Dataset]
    _shapes: dict[tuple[Source, Splitting, float | None], list[TrainingShape]] = field(default_factory=dict)

    def n_splits(self, setting: Setting) -> int:
        return split_count(self.datasets[setting.source], setting.splitting)

    @property
    def n_fits(self) -> int:
        return sum(map(self.n_splits, self.settings))

    def shapes(self, setting: Setting) -> list[TrainingShape]:
        """The distinct training shapes among the splits. Only groups make them differ."""
        key = (setting.source, setting.splitting, setting.imbalance)
        if key not in self._shapes:
            self._shapes[key] = list(dict.fromkeys(self._each_shape(setting)))
        return self._shapes[key]

    def _each_shape(self, setting: Setting) -> Iterator[TrainingShape]:
        dataset = self.datasets[setting.source]
        distinct = len(distinct_rows(dataset.x, dataset.positive)[0]) if self._has_gram else len(dataset.positive)
        for index in range(1 if dataset.groups is None else self.n_splits(setting)):
            split = make_split(dataset, setting.splitting, index)
            rows = thin(split, setting.imbalance)
            positive = split.dataset.positive[rows]
            units = fewest_units(positive, None if dataset.groups is None else dataset.groups[rows])
            description = f"{dataset.name}, task {dataset.task}"
            yield TrainingShape(description, int(positive.sum()), int((~positive).sum()), units, distinct)

    @cached_property
    def _has_gram(self) -> bool:
        return any(MACHINES[s.method.machine].homogeneous and s.method.kernel.name != "linear" for s in self.settings)

    @property
    def largest_gram(self) -> int:
        return max(feasibility.gram_rows(s.method, shape) for s in self.settings for shape in self.shapes(s))

    def diagnostics(self, setting: Setting, split: int) -> tuple[str, ...]:
        """Those that the spec asks for and the setting supports. They describe the first split."""
        method = setting.method
        supported = {
            "negative_only": method.kernel.name == "linear" and not method.machine.startswith("hkme"),
            "boundary": self.datasets[setting.source].x.shape[1] == 2,
        }
        return tuple(name for name in self.loaded.spec.diagnostics if split == 0 and supported[name])

    def fit_ids(self, setting: Setting) -> list[str]:
        """A name for each split's fit, made of everything that decides its result."""
        dataset, method = self.datasets[setting.source], setting.method
        common = digest(
            SOLVER_VERSION,
            *_backend_versions(),
            dataset.fingerprint,
            setting.splitting.seed,
            setting.splitting.train if dataset.n_train is None else None,
            setting.imbalance,
            *astuple(setting.features),
            method.machine,
            *astuple(method.kernel),
            method.C,
            method.nu,
            method.balancing.mode,
            *method.balancing.values,
            self.loaded.spec.nested is not None,
        )
        return [digest(common, split, *self.diagnostics(setting, split)) for split in range(self.n_splits(setting))]

    @cached_property
    def cells(self) -> list[Cells]:
        """Each setting as the tables show it."""
        splittings = {s.splitting for s in self.settings}
        varying = [key for key in ("train", "seed") if len({getattr(s, key) for s in splittings}) > 1]
        return [self._cells(setting, varying) for setting in self.settings]

    def _cells(self, setting: Setting, split_keys: list[str]) -> Cells:
        dataset, method, features = self.datasets[setting.source], setting.method, setting.features
        balancing = method.balancing
        values = {
            **{"dataset": dataset.name, "task": dataset.task, "machine": method.machine},
            **{"kernel": method.kernel.name, "degree": method.kernel.degree, "gamma": method.kernel.gamma},
            **{"mode": balancing.mode, "ratio": balancing.ratio, "C": method.C, "nu": method.nu},
            **dict(zip(MODES[balancing.mode].twins, balancing.values, strict=True)),
            **vars(features),
            "imbalance": setting.imbalance,
            **{key: getattr(setting.splitting, key) for key in split_keys},
            **dict(setting.source.parameters),
        }
        return {column: number_text(value) for column, value in values.items() if value is not None}

    @cached_property
    def warnings(self) -> list[str]:
        found: list[str] = []
        for source, dataset in self.datasets.items():
            own = [setting for setting in self.settings if setting.source == source]
            found += dataset.notices
            found += setting_warnings(dataset, [(setting, self.shapes(setting)[0]) for setting in own])
        return list(dict.fromkeys(found))


def make_plan(loaded: LoadedSpec, loader: Loader | None = None) -> Plan:
    settings, loader = expand(loaded), loader or Loader()
    datasets = {source: loader.dataset(source) for source in dict.fromkeys(s.source for s in settings)}
    plan = Plan(loaded, settings, datasets)
    for setting in settings:
        for shape in plan.shapes(setting):
            feasibility.require_feasible(setting.method, shape, nested=loaded.spec.nested is not None)
    _require_distinguishable(plan)
    _require_drawable(plan)
    return plan


def _require_drawable(plan: Plan) -> None:
    """A fault in what the spec asks to see should not wait until after the fits."""
    loaded, settings = plan.loaded, plan.settings
    if loaded.spec.plot:
        plan_figures(plan.cells, loaded.spec.plot, loaded.name, setting_columns(plan.cells))
    across = loaded.spec.table.across if loaded.spec.table else None
    if across and across not in setting_columns(plan.cells):
        raise RebalanceError(f"{loaded.name}: table.across is `{across}`, which no setting has.")
    needs = {"negative_only": "a machine with the linear kernel", "boundary": "data with exactly two columns"}
    for name in loaded.spec.diagnostics:
        if not any(name in plan.diagnostics(setting, 0) for setting in settings):
            raise RebalanceError(f"{loaded.name}: the diagnostic {name} needs {needs[name]}.")


def _require_distinguishable(plan: Plan) -> None:
    """Two different settings must never share a row's description, nor two data sets a name."""
    rows: set[tuple[tuple[str, str], ...]] = set()
    content: dict[tuple[object, ...], str] = {}
    for setting, cells in zip(plan.settings, plan.cells, strict=True):
        dataset = plan.datasets[setting.source]
        name = (dataset.name, dataset.task, setting.source.parameters)
        if content.setdefault(name, dataset.fingerprint) != dataset.fingerprint or tuple(cells.items()) in rows:
            raise RebalanceError(
                f"{plan.loaded.name}: two different settings of {dataset.name}, task {dataset.task}, would look "
                "the same in the tables. Give each data set its own `name`, and the same `repeats` throughout."
            )
        rows.add(tuple(cells.items()))
