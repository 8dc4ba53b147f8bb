"""Rankings as bytes, for the store of fits."""

import io
from collections.abc import Sequence

import numpy as np

from rebalance.core.scored_labels import ScoredLabels

ARRAYS = ("scores", "positive", "part", "groups", "lengths", "neg_weight")


def packed(rankings: Sequence[ScoredLabels]) -> bytes:
    """Arrays in NumPy's own format, one after another. An empty one stands for None."""
    stream = io.BytesIO()
    for array in (getattr(ranking, name) for ranking in rankings for name in ARRAYS):
        np.save(stream, np.empty(0) if array is None else array, allow_pickle=False)
    return stream.getvalue()


def unpacked(content: bytes) -> list[ScoredLabels]:
    stream, rankings = io.BytesIO(content), []
    while stream.tell() < len(content):
        arrays = {name: np.load(stream, allow_pickle=False) for name in ARRAYS}
        neg_weight = arrays.pop("neg_weight").item()
        rankings.append(
            ScoredLabels(**{name: array for name, array in arrays.items() if array.size}, neg_weight=neg_weight)
        )
    return rankings
