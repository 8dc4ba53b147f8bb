"""The table of machines. A new one is a fit function and one entry here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from rebalance.core.training import TrainingSet
from rebalance.learners.bsvc import fit_bsvc
from rebalance.learners.ensemble import fit_ensemble
from rebalance.learners.fusion import RULES
from rebalance.learners.homogeneous import DEFAULT_C, fit_homogeneous
from rebalance.learners.kernels import PER_COLUMN
from rebalance.learners.models import Fit
from rebalance.learners.nusvc import fit_nusvc
from rebalance.settings import AUTO, Method


@dataclass(frozen=True)
class Machine:
    """A fit function and its defaults. A default of None means that the machine ignores that axis."""

    fit: Callable[[TrainingSet, Method], Fit]
    kernel: str = "rbf"
    gamma: str = AUTO
    C: float | str | None = AUTO
    nu: str | None = None
    balances: bool = True
    homogeneous: bool = False  # trains on one class, has a certificate, and does not tune
    cross_validates: bool = False  # needs inner folds even with every parameter set


def _homogeneous(power: int) -> Machine:
    return Machine(partial(fit_homogeneous, power=power), "linear", PER_COLUMN, DEFAULT_C, homogeneous=True)


MACHINES = {
    "hsvm1": _homogeneous(1),
    "hsvm2": _homogeneous(2),
    "bsvc": Machine(fit_bsvc),
    "nusvc": Machine(fit_nusvc, C=None, nu=AUTO, balances=False),
    **{f"hkme-{rule}": Machine(partial(fit_ensemble, rule=rule), nu=AUTO, cross_validates=True) for rule in RULES},
}


def fit_method(data: TrainingSet, method: Method) -> Fit:
    return MACHINES[method.machine].fit(data, method)
