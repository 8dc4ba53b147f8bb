"""The five-row rule: what is learnt from a user's table describes groups of rows, and never a single one."""

import numpy as np

from rebalance.core.arrays import Floats

SMALLEST_GROUP = 5


def group_means(ordered: Floats, positions: np.ndarray, size: int) -> Floats:
    """For each position in some sorted values, the mean of the `size` values around it.

    A value that so many rows share stays exactly as it is.
    """
    size = min(size, len(ordered))
    starts = np.clip(positions - size // 2, 0, len(ordered) - size)
    windows = ordered[starts[:, None] + np.arange(size)]
    return np.where(windows[:, 0] == windows[:, -1], windows[:, 0], windows.mean(axis=1))


def rounded_range(ordered: Floats, size: int) -> tuple[float, float]:
    """The least and the greatest of some sorted values, each rounded outwards unless `size` rows share it.

    An end keeps two significant digits of its distance from the median.
    """

    def end(value: float, outwards: np.ufunc) -> float:
        distance = abs(value - ordered[len(ordered) // 2]) or abs(value)
        if np.count_nonzero(ordered == value) >= size or not distance:
            return float(value)
        step = 10.0 ** (np.floor(np.log10(distance)) - 1)
        return float(outwards(value / step) * step)

    return min(end(ordered[0], np.floor), ordered[0]), max(end(ordered[-1], np.ceil), ordered[-1])
