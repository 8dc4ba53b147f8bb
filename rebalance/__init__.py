"""Experiments with SVMs on heavily imbalanced data.

The names in `__all__` are the whole public interface. They load on first use, so the command starts fast.
"""

import importlib
from typing import TYPE_CHECKING, Any

from rebalance._version import __version__
from rebalance.core.errors import RebalanceError

if TYPE_CHECKING:
    from rebalance.api.advice import Advice, advise
    from rebalance.api.models import Model, load_model
    from rebalance.api.ranking import rank
    from rebalance.api.studies import Results, run
    from rebalance.estimators import HomogeneousSVC, HybridEnsembleClassifier

__all__ = [
    "Advice",
    "HomogeneousSVC",
    "HybridEnsembleClassifier",
    "Model",
    "RebalanceError",
    "Results",
    "__version__",
    "advise",
    "load_model",
    "rank",
    "run",
]

_HOMES = {
    "rank": "api.ranking",
    **dict.fromkeys(("run", "Results"), "api.studies"),
    **dict.fromkeys(("advise", "Advice"), "api.advice"),
    **dict.fromkeys(("load_model", "Model"), "api.models"),
    **dict.fromkeys(("HomogeneousSVC", "HybridEnsembleClassifier"), "estimators"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rebalance' has no attribute '{name}'")
    return getattr(importlib.import_module(f"rebalance.{_HOMES[name]}"), name)
