"""The draws of a simulation: new training rows and new test rows for each seed."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rebalance.core.arrays import Indices, Mask, share_of
from rebalance.core.errors import RebalanceError
from rebalance.core.seeds import derive_seed, generator
from rebalance.data.dataset import Dataset

TEST_ROWS = 5000  # of a draw, unless the spec says otherwise
TRIAL_DRAWS = 200  # a scenario is refused only if none of this many draws can be used


class OneClassError(RebalanceError):
    """The rows lack a class, as happens by chance where one is rare."""


@dataclass(frozen=True)
class Scenario:
    """One call of the generator gives a draw's rows, which are then dealt at random to training and test.

    So both sides come from one population, even if the generator picks a new population in each call.
    """

    generate: Callable[[int, int], Dataset]  # from a number of rows and a seed
    rows: int
    test_rows: int
    data_seed: int
    positive_share: float | None = None  # if the generator fixes it, every training set has it too

    def draw(self, seed: int) -> Dataset:
        seed = derive_seed(self.data_seed, "draw", seed)
        pool = self.generate(self.rows + self.test_rows, seed)
        order = self._training_rows_first(pool.positive, generator(seed, "deal"))
        positive, truth = pool.positive[order], None if pool.truth is None else pool.truth[order]
        require_both_classes(positive[: self.rows], f"the training rows of a draw of {pool.name}", "`rows`")
        require_both_classes(positive[self.rows :], f"the test rows of a draw of {pool.name}", "`test_rows`")
        return replace(pool, x=pool.x[order], positive=positive, truth=truth, n_train=self.rows, redraw=self.draw)

    def _training_rows_first(self, positive: Mask, random: np.random.Generator) -> Indices:
        order = random.permutation(len(positive))
        if self.positive_share is None:
            return order
        n_pos, shuffled = share_of(self.rows, self.positive_share), positive[order]
        trains = np.where(shuffled, np.cumsum(shuffled) <= n_pos, np.cumsum(~shuffled) <= self.rows - n_pos)
        return np.append(order[trains], order[~trains])

    def example(self) -> Dataset:
        """A draw with both classes, which stands for the scenario in a plan. No study tests it."""
        for seed in range(TRIAL_DRAWS if self.positive_share is None else 1):
            try:
                return self.draw(seed)
            except OneClassError as error:
                cause = error
        raise RebalanceError(f"No trial draw had both classes: {cause}")


def require_both_classes(positive: Mask, rows: str, key: str) -> None:
    if positive.all() or not positive.any():
        absent = "negative" if positive.any() else "positive"
        raise OneClassError(f"{rows} hold no {absent}. Raise {key}, or that class's share.")
