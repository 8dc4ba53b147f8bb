"""`boosting`: LightGBM's gradient-boosted trees on the logistic loss. The score is the log odds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Matrix
from rebalance.core.errors import RebalanceError
from rebalance.core.parameters import AUTO, Number
from rebalance.core.seeds import derive_seed
from rebalance.core.training import Sample
from rebalance.learners.models import Fit, ScoringModel, from_log_odds
from rebalance.learners.protocol import FitCost, Inner, Learner, Traits, Workload

ROUNDS, RATE, LEAVES, LEAF_ROWS, BINS = 100, 0.1, 31, 20, 255  # LightGBM's own defaults
NO_SPLIT = "no tree could split the training rows, so every row gets the same score. Lower `leaf_rows`"
FIXED = {"objective": "binary", "num_threads": 1, "deterministic": True, "force_col_wise": True, "verbosity": -1}
# LightGBM looks for columns that are never filled together, and clears a histogram of every column for every
# possible leaf. Among thousands of dense columns, these two take most of its time. The pool's size is in MB.
FOR_MANY_DENSE_COLUMNS = {"enable_bundle": False, "is_enable_sparse": False, "histogram_pool_size": 64}
MANY_COLUMNS = 1000
COLUMN_RANGES = re.compile(r"^feature_infos=.*$", re.MULTILINE)


def _import_lightgbm() -> Any:
    """LightGBM's wheels do not include the OpenMP runtime, and the import raises OSError without it."""
    try:
        import lightgbm
    except OSError as error:
        raise RebalanceError(
            "Gradient boosting needs LightGBM, which cannot load. Install the OpenMP runtime: `brew install libomp` "
            "on macOS, `apt install libgomp1` on Debian or Ubuntu, or the Visual C++ Redistributable on Windows. "
            f"The system said: {error}"
        ) from error
    return lightgbm


@dataclass(frozen=True)
class BoostedModel:
    text: str  # LightGBM's model format, which holds numbers and no code

    def __post_init__(self) -> None:
        # LightGBM jumps to each tree by these sizes, and aborts the whole process if one is not there.
        sizes, start = re.search(r"^tree_sizes=([\d ]*)$", self.text, re.MULTILINE), self.text.find("Tree=0\n")
        if not sizes or not self.text.startswith("end of trees", start + sum(map(int, sizes[1].split()))):
            raise ValueError("the trees do not have the sizes that their header gives")

    @cached_property
    def booster(self) -> Any:
        lightgbm = _import_lightgbm()
        try:
            return lightgbm.Booster(model_str=self.text)
        except lightgbm.basic.LightGBMError as error:
            raise ValueError(str(error)) from error

    def scores(self, x: Matrix) -> Floats:
        return np.asarray(self.booster.predict(x, raw_score=True, num_threads=1))


@dataclass(frozen=True)
class Boosting(Learner):
    rounds: int | str | None = None
    rate: float | str | None = None
    leaves: int | str | None = None
    leaf_rows: int | str | None = None  # roughly the fewest training rows in a leaf, which LightGBM only estimates
    ridge: float | None = None  # shrinks the values of leaves with few rows, which can otherwise run away
    column_share: float | None = None  # that each tree may use
    bins: int | None = None  # the most ranges that a column's values are sorted into, between which a tree may split

    parameters: ClassVar = {
        "rounds": Number(1, 1e5, (AUTO,), whole=True),
        "rate": Number(1e-4, 1, (AUTO,)),
        "leaves": Number(2, 1e5, (AUTO,), whole=True),
        "leaf_rows": Number(1, 1e6, (AUTO,), whole=True),
        "ridge": Number(0, 1e6),
        "column_share": Number(0.01, 1),
        "bins": Number(2, 65_535, whole=True),
    }
    libraries = ("lightgbm",)
    title = "gradient boosting"
    version = 2

    @property
    def traits(self) -> Traits:
        return Traits(has_probability=True, steady_scores=True, reference=True)

    def cost(self, workload: Workload) -> FitCost:
        return FitCost(500_000 + 15 * workload.rows * workload.entries_per_row)

    def grid(self, sample: Sample) -> Mapping[str, Sequence[Any]]:
        return {"rounds": (100, 300, 30), "rate": (0.1, 0.03), "leaves": (31, 7), "leaf_rows": (20, 5)}

    def as_arrays(self, model: ScoringModel) -> ScoringModel:
        """LightGBM notes each column's exact least and greatest value, which scoring never reads."""
        assert isinstance(model, BoostedModel)
        return BoostedModel(COLUMN_RANGES.sub(lambda line: re.sub(r"\[\S*\]", "none", line[0]), model.text))

    def require_libraries(self) -> None:
        _import_lightgbm()

    def fit(self, sample: Sample, inner: Inner) -> Fit:
        lightgbm = _import_lightgbm()
        settings = FIXED | {
            "learning_rate": self.rate or RATE,
            "num_leaves": self.leaves or LEAVES,
            "min_data_in_leaf": self.leaf_rows or LEAF_ROWS,
            "lambda_l2": self.ridge or 0,
            "feature_fraction": self.column_share or 1,
            "max_bin": self.bins or BINS,
            "seed": derive_seed(sample.data.seed, "learner") % 2**31,
        }
        if sample.data.x.shape[1] > MANY_COLUMNS and not sparse.issparse(sample.data.x):
            settings |= FOR_MANY_DENSE_COLUMNS
        # A leaf needs a least total weight, which weights that sum to 1 would seldom reach.
        weights = sample.cost_unit * sample.row_weights if sample.is_weighted else None
        rows = lightgbm.Dataset(sample.x, sample.positive.astype(int), weight=weights, params=settings)
        # Without the last argument, LightGBM writes the model as text and reads it back, which is done here anyway.
        booster = lightgbm.train(settings, rows, int(self.rounds or ROUNDS), keep_training_booster=True)
        fit = Fit(BoostedModel(booster.model_to_string()), probability=from_log_odds)
        return fit if booster.feature_importance().any() else replace(fit, status="flat", warning=NO_SPLIT)
