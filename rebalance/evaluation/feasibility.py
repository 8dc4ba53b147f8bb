"""Refusing, before any fit, the settings that cannot work on their data."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from rebalance.core.arrays import Indices, Mask
from rebalance.core.errors import RebalanceError, counted
from rebalance.evaluation.splitters import fewest_units
from rebalance.learners import MACHINES
from rebalance.sampling.modes import Quota, quota_for
from rebalance.settings import AUTO, Method

MOST_GRAM_ROWS = 20_000
MOST_LIBSVM_ROWS = 200_000
BYTES_PER_GRAM_ENTRY = 32  # the matrix, libsvm's copy of twice its size, and a factor


@dataclass(frozen=True)
class TrainingShape:
    """What is known of a split's training rows without preparing them."""

    description: str
    n_pos: int
    n_neg: int
    fewest_units: int  # rows, or groups, in the rarer class
    distinct_rows: int


def planned_quota(method: Method, shape: TrainingShape) -> Quota:
    if not MACHINES[method.machine].balances:
        return Quota(0, shape.n_neg)
    return quota_for(method.balancing, shape.n_pos, shape.n_neg)


def tunes(method: Method) -> bool:
    return MACHINES[method.machine].cross_validates or AUTO in (method.C, method.nu, method.kernel.gamma)


def gram_rows(method: Method, shape: TrainingShape) -> int:
    """The side of the full kernel matrix that the fit holds, or 0 if it holds none."""
    if not MACHINES[method.machine].homogeneous or method.kernel.name == "linear":
        return 0
    quota = planned_quota(method, shape)
    originals = min(quota.n_pos, shape.n_pos) + min(quota.n_neg, shape.n_neg)
    return min(originals, shape.distinct_rows) + (quota.n_pos + quota.n_neg - originals) * quota.synthetic


def require_feasible(method: Method, shape: TrainingShape, *, nested: bool) -> None:
    machine, quota = MACHINES[method.machine], planned_quota(method, shape)
    what = f"{shape.description}: {method.machine} with {method.balancing}"
    if quota.n_pos + quota.n_neg == 0:
        raise RebalanceError(f"{what} rounds to no training rows at all. Use larger shares.")
    if machine.balances and not machine.homogeneous and not (quota.n_pos and quota.n_neg):
        raise RebalanceError(
            f"{what} would train on one class ({quota.n_pos:,} positives, {quota.n_neg:,} negatives), but "
            f"{method.machine} needs both. Remove that ratio, or keep it for hsvm1 and hsvm2 in a `grids` block."
        )
    units = shape.fewest_units if machine.balances or nested else shape.n_neg
    needed = 1 + tunes(method) + nested
    if units < needed:
        raise RebalanceError(
            f"{what} has too few positives or negatives for inner validation: the rarer class has "
            f"{counted(units, 'training row')} (or groups), and {needed} are needed. "
            "Raise splits.train, lower imbalance, or fix C, gamma and nu on a single machine."
        )
    rows, limit = gram_rows(method, shape), MOST_GRAM_ROWS
    if not machine.homogeneous:
        rows, limit = max(quota.n_pos + quota.n_neg, shape.n_neg * bool(machine.nu)), MOST_LIBSVM_ROWS
    if rows > limit:
        raise RebalanceError(
            f"{what} needs a kernel on {rows:,} rows, past the limit of {limit:,} set by memory and time. "
            "Use hsvm1 or hsvm2 with the linear kernel, or a ratio that keeps fewer rows."
        )


def workers_that_fit(largest_gram: int, wanted: int) -> int:
    """How many processes can each hold the study's largest kernel matrix."""
    needed, available = BYTES_PER_GRAM_ENTRY * largest_gram**2, available_memory()
    if needed > available:
        raise RebalanceError(
            f"A kernel on {largest_gram:,} rows needs {needed / 1e9:.1f} GB of memory, and {available / 1e9:.1f} GB "
            "is available. Use the linear kernel, or a ratio that keeps fewer rows."
        )
    return min(wanted, available // max(needed, 1))


def available_memory() -> int:
    available = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):  # a container's own limit, where there is one
        available = min(available, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return available


def require_trainable(
    method: Method, description: str, positive: Mask, groups: Indices | None, *, nested: bool
) -> None:
    """All of the checks, for one fit on the given rows."""
    counts = (int(positive.sum()), int((~positive).sum()), fewest_units(positive, groups), len(positive))
    shape = TrainingShape(description, *counts)
    require_feasible(method, shape, nested=nested)
    workers_that_fit(gram_rows(method, shape), 1)
