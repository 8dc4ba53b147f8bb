"""The generated sets: S1, S2 and S3 of the re-balancing paper, the ensemble paper's checkerboard, and `logistic`."""

import numpy as np
from scipy import sparse, special

from rebalance.core.arrays import Floats, Mask, canonical_csr, csr_of_columns, share_of
from rebalance.core.errors import RebalanceError
from rebalance.core.seeds import generator
from rebalance.data.dataset import Dataset

MOST_DIRECTIONS = 100
MOST_GENERATED_ENTRIES = 200_000_000

Generated = tuple[sparse.csr_matrix, Mask]


def one_informative_column(
    *,
    rows: int,
    positive_share: float,
    noise_columns: int,
    noise_density: float,
    noise_pos: float,
    noise_neg: float,
    seed: int,
) -> Generated:
    """S1 and S3: column 0 copies the label, then a share of its ones and of its zeros is reversed."""
    positive = _choose(np.ones(rows, bool), share_of(rows, positive_share), generator(seed, "labels"))
    lost = _choose(positive, share_of(positive.sum(), noise_pos), generator(seed, "ones"))
    gained = _choose(~positive, share_of((~positive).sum(), noise_neg), generator(seed, "zeros"))
    informative = (positive & ~lost) | gained
    return _with_noise(informative[:, None], noise_columns, noise_density, seed), positive


def hidden_half_space(
    *,
    rows: int,
    positive_share: float,
    informative_columns: int,
    informative_density: float,
    region_share: float,
    noise_columns: int,
    noise_density: float,
    seed: int,
) -> Generated:
    """S2: positives are drawn from the rows with x.v > b, for a random v and about `region_share` of rows."""
    random = generator(seed, "half space")
    informative = random.random((rows, informative_columns)) < informative_density
    # Most rows score 0, so a v with few positive entries has no threshold near the share. Draw v again then.
    for _ in range(MOST_DIRECTIONS):
        region = top_scoring(informative @ random.normal(size=informative_columns), region_share)
        if abs(region.mean() - region_share) <= 0.1 * region_share:
            break
    n_positive = share_of(rows, positive_share)
    if region.sum() < n_positive:
        raise RebalanceError(
            f"s2 needs {n_positive} positives, but its region holds {region.sum()} rows. "
            "Raise region_share or informative_density, or lower positive_share."
        )
    positive = _choose(region, n_positive, random)
    return _with_noise(informative, noise_columns, noise_density, seed), positive


def top_scoring(scores: Floats, share: float) -> Mask:
    """The rows above the threshold whose count is nearest the share. Scores tie, so it is seldom exact."""
    values, counts = np.unique(scores, return_counts=True)
    above = len(scores) - np.cumsum(counts)
    return scores > values[np.argmin(np.abs(above - share * len(scores)))]


def checkerboard(seed: int, *, majority: int, minority: int, test_rows: int) -> Generated:
    """Training rows, then `test_rows` of each class.

    The majority is uniform on [0, .5]^2 and [.5, 1]^2, the minority on the rest of [-.5, 1.5]^2.
    """
    random = generator(seed, "checkerboard")
    positive = np.repeat([False, True, False, True], [majority, minority, test_rows, test_rows])
    # The plane is 4 x 4 cells of side 0.5, of which the majority has two.
    majority_cells = [5, 10]
    minority_cells = np.setdiff1d(np.arange(16), majority_cells)
    cells = np.where(
        positive, random.choice(minority_cells, len(positive)), random.choice(majority_cells, len(positive))
    )
    corners = np.column_stack(np.divmod(cells, 4))
    return canonical_csr((corners + random.random(corners.shape)) / 2 - 0.5), positive


def logistic(*, rows: int, positive_share: float, columns: int, true_aroc: float, data_seed: int) -> Dataset:
    """Standard normal columns, each shifted by m for the positives, where d = m sqrt(columns) = sqrt(2) probit(aroc).

    By Bayes's rule, logit P(positive | x) = logit(share) + m sum(x) - d^2 / 2. No ranking beats that one's AROC.
    """
    n_pos = share_of(rows, positive_share)
    require_small("logistic", rows * columns, "rows or columns")
    if n_pos in (0, rows):
        raise RebalanceError(
            f"logistic has one class only, with {rows:,} rows at a positive_share of {positive_share:g}."
        )
    positive = generator(data_seed, "labels").permutation(rows) < n_pos
    distance = np.sqrt(2) * special.ndtri(true_aroc)
    shift = distance / np.sqrt(columns)
    x = generator(data_seed, "columns").normal(size=(rows, columns)) + shift * positive[:, None]
    log_odds = special.logit(n_pos / rows) + shift * x.sum(axis=1) - distance**2 / 2
    return Dataset(
        "logistic", "positive", csr_of_columns(list(x.T)), positive, simulated=True, truth=special.expit(log_odds)
    )


def require_small(name: str, values: float, to_lower: str) -> None:
    if values > MOST_GENERATED_ENTRIES:
        raise RebalanceError(
            f"{name} would exceed the limit of {MOST_GENERATED_ENTRIES:,} generated values. Lower {to_lower}."
        )


def _choose(eligible: Mask, count: int, random: np.random.Generator) -> Mask:
    chosen = np.zeros(len(eligible), bool)
    chosen[random.permutation(np.flatnonzero(eligible))[:count]] = True
    return chosen


def _with_noise(informative: Mask, columns: int, density: float, seed: int) -> sparse.csr_matrix:
    """Append independent Bernoulli columns, without ever holding them dense."""
    random = generator(seed, "noise")
    cells = len(informative) * columns
    ones = random.choice(cells, random.binomial(cells, density), replace=False, shuffle=False)
    noise = sparse.coo_matrix((np.ones(len(ones)), np.divmod(ones, max(columns, 1))), (len(informative), columns))
    return canonical_csr(sparse.hstack([sparse.coo_matrix(informative), noise]))
