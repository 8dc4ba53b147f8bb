"""Timing a fit so that methods compare fairly."""

import sys
import time

from rebalance.learners.models import Fit
from rebalance.validation.fold import Fold
from rebalance.validation.method import Method
from rebalance.validation.trainer import train


def train_timed(fold: Fold, method: Method) -> tuple[Fit, float]:
    """The fit, and the processor seconds that its sampling, tuning and training take if nothing is shared with it.

    Fits on one fold otherwise share samples, kernel matrices and starts, so the first would pay for the rest.
    """
    _ = fold.training  # the split's own preparation comes before any method, so it is done before the clock starts
    fit, seconds, imported = _from_nothing(fold, method)
    # Importing a library can take longer than a fit, and only the first fit in a process does it.
    return _from_nothing(fold, method)[:2] if imported else (fit, seconds)


def _from_nothing(fold: Fold, method: Method) -> tuple[Fit, float, bool]:
    fold.release()
    modules, start = len(sys.modules), time.process_time()
    fit = train(fold, method)
    return fit, time.process_time() - start, len(sys.modules) > modules
