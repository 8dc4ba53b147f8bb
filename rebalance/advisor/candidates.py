"""The settings that `advise` races, chosen from the data's shape and never from the clock."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rebalance.core.anonymity import FEWEST_PEOPLE
from rebalance.core.arrays import column_counts, is_dense_enough
from rebalance.data.cells.text import CHARACTERS
from rebalance.data.dataset import Dataset
from rebalance.features.scaling import is_binary

GridBlock = dict[str, Any]

WIDE = 500  # columns from which mostly empty data is treated as text is
MOST_BOOSTED_COLUMNS = 1000
FEWEST_ROWS_FOR_A_FOREST = 50  # of a category, where there are very many
RATIOS = (0, 1, 3, 10, 100)  # negatives per positive
LINEAR_COSTS, MIDDLE_COST = (0.001, 0.03, 1), 0.03
MOST_ENTRIES_FOR_SMOTE = 2_000_000
FEWEST_POSITIVES_FOR_ENSEMBLE = 6


@dataclass(frozen=True)
class Effort:
    folds: int
    repeats: int
    search_negatives: int  # that the race sees, or two per positive if that is more
    fit_negatives: int  # that the winners train on, or more where there are many positives
    landmarks: int
    gammas: tuple[str, ...]
    trees: int
    most_characters: int  # of free text in all, up to which character n-grams are tried
    tries_more: bool = False


EFFORTS = {
    "quick": Effort(3, 1, 1000, 5000, 150, ("scale",), 50, 2_000_000),
    "normal": Effort(5, 1, 2000, 10_000, 300, ("scale/4", "scale"), 60, 5_000_000),
    "thorough": Effort(
        5, 2, 10_000, 50_000, 800, ("scale/16", "scale/4", "scale", "scale*4"), 300, 20_000_000, tries_more=True
    ),
}


def most_fitted_negatives(dataset: Dataset, effort: Effort) -> int | None:
    """The number of negatives that the winners train on, or None for all of them.

    Twenty negatives per positive lose next to nothing. With thousands of positives, five do as well.
    """
    positive = dataset.positive[: dataset.n_train]
    n_pos, n_neg = int(positive.sum()), int((~positive).sum())
    fitted = max(effort.fit_negatives, min(20 * n_pos, 3 * effort.fit_negatives), 5 * n_pos)
    return fitted if fitted < n_neg else None


def candidate_blocks(
    dataset: Dataset, effort: Effort, positive_units: int, features: GridBlock, *, svm_only: bool
) -> list[GridBlock]:
    """The grid blocks of the race.

    Each re-balanced setting has a twin without re-balancing at the same C, so that the verdict compares like with like.
    """
    is_dense = is_dense_enough(dataset.x[: dataset.n_train])
    # A category with thousands of values makes many columns, but each row sets only one. Such data is still a table.
    further_levels = sum(field.width - 1 for field in dataset.fields if field.categories)
    rare_words = np.count_nonzero(dataset.is_term & (column_counts(dataset.x[: dataset.n_train]) < FEWEST_PEOPLE))
    is_wide = bool(dataset.x.shape[1] - further_levels - rare_words >= WIDE) and not is_dense
    scales = _scales(dataset, is_wide)
    kernels = _wide_kernels(dataset, scales, effort) if is_wide else _mapped_kernels(scales, effort)
    blocks = [*_linear_svms(dataset, scales, effort, is_wide), *kernels]
    # An exact kernel stores training rows, and those of a user's table may be people.
    may_store_rows = not dataset.is_users_table
    if effort.tries_more and may_store_rows and positive_units >= FEWEST_POSITIVES_FOR_ENSEMBLE and not is_wide:
        rbf = {"kernel": {"name": "rbf", "gamma": "scale"}, "C": [1, 10], "scale": scales[0]}
        blocks += [{"machine": ["bsvc", "hkme-avg"], "nu": 0.05, "balancing": ["none", "undersample"], **rbf}]
    if svm_only:
        return blocks
    forest = _forest(effort, features if further_levels >= WIDE else None)
    return [*blocks, *_references(scales, forest, dataset.x.shape[1] if is_dense else 0)]


def character_blocks(features: GridBlock, *, svm_only: bool) -> list[GridBlock]:
    """N-grams have about ten times the entries of words, so only the quick linear machines try them."""
    machines = ["hsvm2"] if svm_only else ["hsvm2", "logistic"]
    on_ngrams = {"features": features | {"terms": CHARACTERS}, "scale": "tfidf"}
    return [{"machine": machines, **on_ngrams, "C": [0.03, 1], "balancing": ["none", "cost"]}]


def _scales(dataset: Dataset, is_wide: bool) -> list[str]:
    """The preparations worth trying, by the kinds of column. The first is the safest."""
    has_text = any(field.terms for field in dataset.fields)
    if is_binary(dataset.x[: dataset.n_train]).all():
        return ["none", "unit", "tfidf"] if is_wide or has_text else ["none"]
    if is_wide and not dataset.fields:  # counts, or weights of words
        return ["maxabs", "unit", "tfidf"]
    return ["standard", "quantile", "tfidf"] if has_text else ["standard", "quantile"]


def _linear_svms(dataset: Dataset, scales: list[str], effort: Effort, is_wide: bool) -> list[GridBlock]:
    """Linear SVMs at ratios from positives alone towards all negatives, which the report draws as a curve.

    On words and other wide data they often win, so there every ratio tries every C.
    """
    positive = dataset.positive[: dataset.n_train]
    ratios = [ratio for ratio in RATIOS if ratio <= 1 or 1.5 * ratio * positive.sum() < (~positive).sum()]
    mixtures = {"mode": "mixture", "ratios": ratios}
    if not (effort.tries_more or is_wide or "tfidf" in scales):
        linear = {"machine": "hsvm2", "scale": scales[0]}
        return [
            linear | {"C": list(LINEAR_COSTS), "balancing": ["none", "cost"]},
            linear | {"C": MIDDLE_COST, "balancing": mixtures},
        ]
    balancing: list[Any] = ["none", "cost", mixtures]
    if effort.tries_more:
        balancing += [{"mode": "proportion", "ratios": "1:0"}]
        balancing += ["smote"] if dataset.x.nnz <= MOST_ENTRIES_FOR_SMOTE else []
    return [{"machine": "hsvm2", "scale": scales, "C": list(LINEAR_COSTS), "balancing": balancing}]


def _mapped_kernels(scales: list[str], effort: Effort) -> list[GridBlock]:
    """The smooth RBF kernel on the columns' values, and the sharper Laplacian on their ranks."""
    gammas = list(effort.gammas)
    kernels = [("rbf", [scale for scale in scales if scale != "quantile"], gammas)]
    if "quantile" in scales:  # on 0/1 columns, the two kernels are the same
        kernels += [("laplacian", ["quantile"], gammas if effort.tries_more else ["scale"])]
        if effort.tries_more:  # unscaled values suit columns that share a unit, such as pixels
            kernels += [("laplacian", ["standard"], ["scale"]), ("rbf", ["none"], ["scale"])]
    plain_costs = [0.3, 3, 30] if effort.tries_more else [0.5, 10]
    return [
        {
            "machine": "hsvm2",
            "scale": kernel_scales,
            "kernel": {"name": name, "gamma": kernel_gammas, "landmarks": effort.landmarks},
            "C": costs,
            "balancing": mode,
        }
        for name, kernel_scales, kernel_gammas in kernels
        for mode, costs in (("none", plain_costs), ("cost", plain_costs[:1]))
    ]


def _wide_kernels(dataset: Dataset, scales: list[str], effort: Effort) -> list[GridBlock]:
    """A few hundred landmarks cannot span thousands of sparse columns, so those get libsvm's exact kernel.

    Its time grows with the square of the rows. On very many it would take longer than all other machines together.
    It also stores training rows, so a user's table gets landmarks all the same.
    """
    if dataset.is_users_table:
        mapped = {"name": "rbf", "gamma": "scale", "landmarks": effort.landmarks}
        return [{"machine": "hsvm2", "scale": scales, "kernel": mapped, "C": [0.3, 3], "balancing": ["none", "cost"]}]
    negatives = most_fitted_negatives(dataset, effort) or (~dataset.positive[: dataset.n_train]).sum()
    if negatives > 2 * effort.fit_negatives:
        return []
    kernel = {"name": "rbf", "gamma": "scale"}
    return [{"machine": "bsvc", "scale": scales, "kernel": kernel, "C": 1, "balancing": ["none", "cost"]}]


def _forest(effort: Effort, with_many_levels: GridBlock | None) -> GridBlock:
    """`with_many_levels` holds the study's `features`, if its categories have hundreds of values.

    A fully grown tree splits off rare categories one at a time, and so grows thousands of levels deep. There the
    forest pools more of them than the other machines do.
    """
    block = {"machine": {"name": "forest", "params": {"trees": effort.trees}}, "balancing": ["none", "undersample"]}
    if with_many_levels is None:
        return block
    return block | {"features": with_many_levels | {"pool_below": FEWEST_ROWS_FOR_A_FOREST}}


def _references(scales: list[str], forest: GridBlock, dense_columns: int) -> list[GridBlock]:
    """The machines that an SVM has to beat, and the blends.

    Boosting's time grows with the dense columns that a tree may use, so each tree draws at most a thousand of them.
    """
    share = max(0.01, round(min(0.7, MOST_BOOSTED_COLUMNS / max(dense_columns, 1)), 2))
    boosting = {"name": "boosting", "params": {"ridge": 1, "column_share": share, "leaf_rows": 10, "bins": 63}}
    return [
        {"machine": "logistic", "scale": scales[0], "C": [0.03, 1], "balancing": ["none", "cost"]},
        forest,
        {"machine": boosting, "balancing": ["none", "cost"]},
        {"machine": {"name": "blend", "params": {"members": [2, 3]}}},
    ]
