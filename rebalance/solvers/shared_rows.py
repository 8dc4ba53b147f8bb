"""What linear fits on different samples of the same rows can share."""

from functools import cached_property

from rebalance.core.arrays import Floats, Indices, Mask, Matrix, squared_norms
from rebalance.solvers import liblinear
from rebalance.solvers.rows import NEVER_FACTORISE, ExplicitRows
from rebalance.solvers.systems import GramCache


class SharedRows:
    """Signed rows, converted for liblinear once. Samples at neighbouring ratios need mostly the same inner products."""

    def __init__(self, z: Matrix, positive: Mask) -> None:
        self.z, self._positive, self.squared_norms = z, positive, squared_norms(z)
        self.gram = GramCache(z, NEVER_FACTORISE)

    @cached_property
    def padded(self) -> liblinear.LiblinearRows:
        return liblinear.LiblinearRows(self.z, self._positive, padded=True)


class ChosenRows(ExplicitRows):
    def __init__(self, shared: SharedRows, chosen: Indices) -> None:
        def gram(left: Indices, right: Indices) -> Floats:
            return shared.gram(chosen[left], chosen[right])

        super().__init__(shared.z[chosen], gram, shared.squared_norms[chosen])
        self.shared, self.chosen = shared, chosen
