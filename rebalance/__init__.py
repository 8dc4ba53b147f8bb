"""Experiments with SVMs on heavily imbalanced data.

The names in `__all__` are the whole public interface. They load on first use, so the command starts fast.
"""

import importlib
from typing import TYPE_CHECKING, Any

from rebalance._version import __version__
from rebalance.core.errors import RebalanceError

if TYPE_CHECKING:
    from rebalance.api.studies import Results, run
    from rebalance.estimators import HomogeneousSVC, HybridEnsembleClassifier

__all__ = ["HomogeneousSVC", "HybridEnsembleClassifier", "RebalanceError", "Results", "__version__", "run"]

_HOMES = {
    "run": "api.studies",
    "Results": "api.studies",
    "HomogeneousSVC": "estimators",
    "HybridEnsembleClassifier": "estimators",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rebalance' has no attribute '{name}'")
    return getattr(importlib.import_module(f"rebalance.{_HOMES[name]}"), name)
