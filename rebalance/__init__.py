"""Experiments with SVMs on heavily imbalanced data.

The names in `__all__` are the whole public interface. They load on first use, so the command starts fast.
"""

import importlib
from typing import TYPE_CHECKING, Any

from rebalance._version import __version__
from rebalance.core.errors import RebalanceError

if TYPE_CHECKING:
    from rebalance.api.advice import Advice, advise, fit
    from rebalance.api.models import Model, load_model
    from rebalance.api.ranking import rank, screen
    from rebalance.api.studies import Results, check, load_results, run
    from rebalance.estimators import HomogeneousSVC, HybridEnsembleClassifier
    from rebalance.report.report import Report

__all__ = [
    "Advice",
    "HomogeneousSVC",
    "HybridEnsembleClassifier",
    "Model",
    "RebalanceError",
    "Report",
    "Results",
    "__version__",
    "advise",
    "check",
    "fit",
    "load_model",
    "load_results",
    "rank",
    "run",
    "screen",
]

_HOMES = {
    **dict.fromkeys(("rank", "screen"), "api.ranking"),
    "Report": "report.report",
    **dict.fromkeys(("run", "check", "load_results", "Results"), "api.studies"),
    **dict.fromkeys(("advise", "fit", "Advice"), "api.advice"),
    **dict.fromkeys(("load_model", "Model"), "api.models"),
    **dict.fromkeys(("HomogeneousSVC", "HybridEnsembleClassifier"), "estimators"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rebalance' has no attribute '{name}'")
    return getattr(importlib.import_module(f"rebalance.{_HOMES[name]}"), name)
