"""The bridge to imbalanced-learn's `fit_resample`, which returns new rows instead of positions."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from rebalance.core.arrays import canonical_csr
from rebalance.core.seeds import derive_seed
from rebalance.core.training import Sample, TrainingSet
from rebalance.sampling.protocol import Sampler


def resampled(data: TrainingSet, resampler: Any) -> TrainingSet:
    # The copy protects the other fits of the split from a sampler that works in place.
    with warnings.catch_warnings(action="ignore"):
        x, labels = resampler.fit_resample(data.x.copy(), data.positive.astype(int))
    x = canonical_csr(x) if sparse.issparse(x) else np.asarray(x, float)
    positive = np.asarray(labels) == 1
    if positive.shape != x.shape[:1] or x.shape[1:] != data.x.shape[1:]:
        raise ValueError(f"{type(resampler).__name__} must return the same columns, and a label for each row")
    return TrainingSet(x, positive, derive_seed(data.seed, "resampled"))


def sample_of_new_rows(data: TrainingSet, sampler: Sampler, make: Callable[[], tuple[TrainingSet, str]]) -> Sample:
    """All the rows that `make` returns, with its note. They are kept while the same sampler asks again."""
    if data.weights is not None:
        raise ValueError(f"mode {sampler.name} makes rows of its own, so it cannot take sample_weight. Use mode cost")
    source, note = data.shared("resampled", make, sampler)
    # Thinned negatives each stand for several. A sampler that changed the positives did so in proportion to those
    # few negatives, so its positives stand for as many.
    weight, changes_positives = data.neg_weight, source.positive.sum() != data.positive.sum()
    weights = (weight if changes_positives else 1, weight)
    return Sample(data, source, np.arange(len(source.positive)), *weights, note=note, thinning=weight)
