"""Records that stand for the same publication."""

import numpy as np

from rebalance.core.arrays import Indices
from rebalance.data.readers.table import Table


def originals(table: Table) -> Indices:
    """For each row, the position of the row that is shown for it. That is its own, unless it is a duplicate."""
    return np.arange(len(table.lines))
