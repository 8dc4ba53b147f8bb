"""The table of built-in data sets."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from rebalance.core.errors import RebalanceError
from rebalance.data.builtin import ahr, benchmarks, clinical, reuters, synthetic, yeast
from rebalance.data.builtin.draws import TEST_ROWS, Scenario
from rebalance.data.dataset import Dataset
from rebalance.data.source import Source


@dataclass(frozen=True)
class BuiltIn:
    summary: str
    load: Callable[[Source], Dataset]
    parameters: Mapping[str, float] = field(default_factory=dict)  # a generator's, with their defaults
    options: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # any one of these serves
    default_tasks: Callable[[], Iterable[str]] = tuple  # a data set each, where the spec names no task
    warnings: Callable[[Dataset], tuple[str, ...]] = field(default=lambda _: ())
    is_generator: bool = False  # it can make new rows for each draw

    @property
    def keys(self) -> tuple[str, ...]:
        return (*self.parameters, *self.options)


def _arguments(source: Source) -> dict[str, Any]:
    return {**BUILT_IN[source.name].parameters, **dict(source.parameters)}


def _generator(summary: str, generate: Callable[..., Dataset], parameters: Mapping[str, float]) -> BuiltIn:
    """`generate` takes a source, a number of rows and a seed."""

    def load(source: Source) -> Dataset:
        rows, seed, share = (_arguments(source)[key] for key in ("rows", "data_seed", "positive_share"))
        if not source.is_drawn:
            return generate(source, rows, seed)
        return Scenario(partial(generate, source), rows, source.test_rows or TEST_ROWS, seed, share).example()

    return BuiltIn(summary, load, parameters, is_generator=True)


def _logistic(source: Source, rows: int, seed: int) -> Dataset:
    return synthetic.logistic(**_arguments(source) | {"rows": rows, "data_seed": seed})


def _binary(generate: Callable[..., synthetic.Generated], source: Source, rows: int, seed: int) -> Dataset:
    arguments = _arguments(source) | {"rows": rows, "data_seed": seed}
    per_row = arguments["noise_columns"] * arguments["noise_density"] + arguments.get("informative_columns", 1)
    synthetic.require_small(source.name, arguments["rows"] * per_row, "rows, the column counts or noise_density")
    x, positive = generate(seed=arguments.pop("data_seed"), **arguments)
    return Dataset(source.name, "positive", x, positive, simulated=True)


def _checkerboard(source: Source, seed: int = 0) -> Dataset:
    sizes = _arguments(source)
    n_train, n_test = sizes["majority"] + sizes["minority"], source.test_rows or 2 * sizes["test_rows"]
    # An odd number of test rows leaves the positives, which come last, one short.
    x, positive = synthetic.checkerboard(seed, **sizes | {"test_rows": (n_test + 1) // 2})
    rows, redraw = slice(n_train + n_test), partial(_checkerboard, source)
    return Dataset(source.name, "outside", x[rows], positive[rows], n_train=n_train, redraw=redraw, simulated=True)


def _reuters(source: Source) -> Dataset:
    if source.task is None:
        raise RebalanceError("reuters needs a topic. Add one, as in `dataset: {name: reuters, task: earn}`.")
    corpus = reuters.load_corpus()
    return Dataset(source.name, source.task.name, corpus.x, corpus.rows_in(source.task.members))


_SHARED = {"rows": 9000, "positive_share": 0.03, "noise_density": 0.02, "data_seed": 0}

BUILT_IN = {
    "s1": _generator(
        "simulated: 1 informative and 999 noise columns",
        partial(_binary, synthetic.one_informative_column),
        {**_SHARED, "noise_columns": 999, "noise_pos": 0.0, "noise_neg": 0.2},
    ),
    "s2": _generator(
        "simulated: positives from a half space of 10 columns",
        partial(_binary, synthetic.hidden_half_space),
        {
            **_SHARED,
            "noise_columns": 990,
            "informative_columns": 10,
            "informative_density": 0.05,
            "region_share": 2004 / 9000,
        },
    ),
    "s3": _generator(
        "simulated: 1 informative and 19 noise columns",
        partial(_binary, synthetic.one_informative_column),
        {**_SHARED, "noise_columns": 19, "noise_pos": 0.2, "noise_neg": 0.2},
    ),
    "checkerboard": BuiltIn(
        "simulated: two squares inside a larger one",
        _checkerboard,
        {"majority": 256, "minority": 256, "test_rows": 1000},
        is_generator=True,
    ),
    "logistic": _generator(
        "simulated: normal columns, with known probabilities",
        _logistic,
        {"rows": 10_000, "positive_share": 0.03, "columns": 8, "true_aroc": 0.8, "data_seed": 0},
    ),
    "reuters": BuiltIn(
        "Reuters-21578, 12,902 ModApte documents",
        _reuters,
        options=("task",),
        files=(reuters.FOLDER, reuters.ARCHIVE.filename),
    ),
    "breast": BuiltIn("Wisconsin breast cancer, 683 rows", clinical.breast, files=(clinical.BREAST.filename,)),
    "blood": BuiltIn("StatLib biomed carriers, 194 rows", clinical.blood, files=(clinical.BLOOD.filename,)),
    "ahr": BuiltIn(
        "KDD Cup 2002 task 2, 4,507 yeast genes",
        ahr.load,
        {"data_seed": 0},
        options=("task", "allow_simulated"),
        warnings=ahr.warnings,
    ),
    "yeast": BuiltIn(
        "37 screens of 4,553 yeast deletion strains",
        yeast.load,
        options=("task",),
        files=(yeast.FOLDER,),
        default_tasks=yeast.screens,
        warnings=lambda _: (yeast.WARNING,),
    ),
    **{
        benchmarks.PREFIX + name: BuiltIn(
            "imbalanced-learn's benchmark sets", benchmarks.load, files=(benchmarks.FOLDER,)
        )
        for name in benchmarks.NAMES
    },
}
