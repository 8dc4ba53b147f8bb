"""Balancing modes. Each decides how many rows of each class train, and what an error on each costs."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Mask, canonical_csr, share_of
from rebalance.core.seeds import derive_seed
from rebalance.core.training import TrainingSet
from rebalance.settings import Balancing

SMOTE_NEIGHBOURS = 5


@dataclass(frozen=True)
class Quota:
    """Rows per class and the factor on each class's C. More rows than a class has means repeats."""

    n_pos: int
    n_neg: int
    pos_weight: float = 1.0
    neg_weight: float = 1.0
    synthetic: bool = False  # extra rows are SMOTE's, not repeats


def proportion(n_pos: int, n_neg: int, neg_share: float, pos_share: float) -> Quota:
    """round(neg_share m-) negatives and round(pos_share m+) positives."""
    return Quota(share_of(n_pos, pos_share), share_of(n_neg, neg_share))


def mixture(n_pos: int, n_neg: int, ratio: float) -> Quota:
    """All m+ positives and min(m-, round(ratio m+)) negatives."""
    return Quota(n_pos, n_neg if math.isinf(ratio) else min(n_neg, share_of(n_pos, ratio)))


def weight(n_pos: int, n_neg: int, balance: float) -> Quota:
    """C+ = (1 + B) C / (2 m+) and C- = (1 - B) C / (2 m-). A class of weight 0 is dropped."""
    pos_weight, neg_weight = (1 + balance) / (2 * n_pos), (1 - balance) / (2 * n_neg)
    return Quota(n_pos if pos_weight else 0, n_neg if neg_weight else 0, pos_weight, neg_weight)


def cost(n_pos: int, n_neg: int) -> Quota:
    """C+ = C m- / m+."""
    return Quota(n_pos, n_neg, pos_weight=n_neg / n_pos)


def undersample(n_pos: int, n_neg: int) -> Quota:
    """min(m+, m-) rows of each class."""
    return Quota(min(n_pos, n_neg), min(n_pos, n_neg))


def oversample(n_pos: int, n_neg: int) -> Quota:
    """max(m+, m-) rows of each class, repeating the smaller one's rows as evenly as possible."""
    return Quota(max(n_pos, n_neg), max(n_pos, n_neg))


def smote(n_pos: int, n_neg: int) -> Quota:
    """As `oversample`, but each new row is x + u (x' - x) for a near neighbour x' and u uniform on [0, 1]."""
    return Quota(max(n_pos, n_neg), max(n_pos, n_neg), synthetic=n_pos != n_neg)


def _parse_proportion(text: str) -> tuple[float, ...]:
    shares = tuple(_number(part) for part in text.split(":"))
    if len(shares) != 2 or not all(0 <= share <= 1 for share in shares):
        raise ValueError(
            f"proportion ratio '{text}' is out of range. Write share of negatives : share of positives, "
            "each from 0 to 1, such as 0.2:1. For negatives per positive, use mode mixture"
        )
    if not any(shares):
        raise ValueError(f"proportion ratio '{text}' leaves no rows to train on. Use 0:1 or 1:0 for one class")
    return shares


def _parse_mixture(text: str) -> tuple[float, ...]:
    ratio = math.inf if text.lower() == "all" else _number(text)
    if not ratio >= 0:
        raise ValueError(f"mixture ratio '{text}' is out of range. Write negatives per positive: 0 or more, or 'all'")
    return (ratio,)


def _parse_balance(text: str) -> tuple[float, ...]:
    if not -1 <= _number(text) <= 1:
        raise ValueError(f"weight ratio '{text}' is out of range. The balance factor runs from -1 to 1")
    return (_number(text),)


def _number(text: str) -> float:
    try:
        return float(text) + 0.0
    except ValueError:
        return math.nan


@dataclass(frozen=True)
class Mode:
    quota: Callable[..., Quota]
    parse: Callable[[str], tuple[float, ...]] | None = None  # None for a mode without ratios
    twins: tuple[str, ...] = ()  # the table columns that hold the ratio's numbers


MODES = {
    "none": Mode(Quota),
    "proportion": Mode(proportion, _parse_proportion, ("neg_share", "pos_share")),
    "mixture": Mode(mixture, _parse_mixture, ("mixture",)),
    "weight": Mode(weight, _parse_balance, ("balance",)),
    "cost": Mode(cost),
    "undersample": Mode(undersample),
    "oversample": Mode(oversample),
    "smote": Mode(smote),
}


def parse_balancing(mode: str, ratio: str = "") -> Balancing:
    parse = MODES[mode].parse
    if parse is None and ratio:
        raise ValueError(f"mode {mode} takes no ratios")
    if parse is not None and not ratio:
        raise ValueError(f"mode {mode} needs ratios")
    return Balancing(mode, parse(ratio) if parse else (), ratio)


def quota_for(balancing: Balancing, n_pos: int, n_neg: int) -> Quota:
    return MODES[balancing.mode].quota(n_pos, n_neg, *balancing.values)


@dataclass(frozen=True)
class Sample:
    """The rows that a machine trains on."""

    source: TrainingSet
    rows: Indices  # sorted, perhaps with repeats
    quota: Quota
    note: str = ""

    @property
    def positive(self) -> Mask:
        return self.source.positive[self.rows]

    def costs(self, C: float, positive: Mask) -> Floats:
        return C * np.where(positive, self.quota.pos_weight, self.quota.neg_weight)


def draw(data: TrainingSet, balancing: Balancing) -> Sample:
    positives, negatives = data.sampling_order
    quota = quota_for(balancing, len(positives), len(negatives))
    rarest = min(len(positives), len(negatives))
    if quota.synthetic and rarest > 1:
        neighbours = min(SMOTE_NEIGHBOURS, rarest - 1)
        enlarged = data.shared("smote", lambda: _with_smote_rows(data, neighbours))
        note = f"SMOTE lowered k to {neighbours}" if neighbours < SMOTE_NEIGHBOURS else ""
        return Sample(enlarged, np.arange(len(enlarged.positive)), quota, note)
    rows = np.concatenate([_first(positives, quota.n_pos), _first(negatives, quota.n_neg)])
    return Sample(data, np.sort(rows), quota, "SMOTE repeated the only minority row" * quota.synthetic)


def _first(rows: Indices, count: int) -> Indices:
    """Starting over where the rows run out."""
    return rows[:count] if count <= len(rows) else np.resize(rows, count)


def _with_smote_rows(data: TrainingSet, neighbours: int) -> TrainingSet:
    from imblearn.over_sampling import SMOTE

    sampler = SMOTE(k_neighbors=neighbours, random_state=derive_seed(data.seed, "smote") % 2**32)
    x, labels = sampler.fit_resample(data.x, data.positive.astype(int))
    return TrainingSet(canonical_csr(x) if sparse.issparse(x) else x, labels == 1)
