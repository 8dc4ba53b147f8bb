"""Show that oversampling before cross-validation gives the 50% row of Li, Chan and Fang's Table 1.

Both orders tune the same `bsvc` on the same splits, over the same grid, and are scored on untouched test rows.
"""

from collections.abc import Iterator

import numpy as np

from rebalance.core.ranking import Ranking
from rebalance.core.training import TrainingSet
from rebalance.data.builtin import BUILT_IN
from rebalance.evaluation.fold import Fold
from rebalance.evaluation.splitters import make_split, thin
from rebalance.learners import fit_method
from rebalance.sampling.modes import draw
from rebalance.settings import AUTO, Balancing, Features, Kernel, Method, Source, Splitting

IMBALANCES = {"breast": (10, 30, 50), "blood": (5, 10, 20)}
SPLITTING = Splitting(repeats=10, train=0.5)
OVERSAMPLE = Balancing("oversample")


def both_orders(fold: Fold) -> list[float]:
    """The test BCR and gamma when copies are made before the folds, then inside them."""
    sample = draw(fold.training, OVERSAMPLE)
    copied = TrainingSet(fold.training.x[sample.rows], sample.positive, seed=fold.seed)
    results = []
    for data, balancing in ((copied, Balancing()), (fold.training, OVERSAMPLE)):
        fit = fit_method(data, Method("bsvc", Kernel("rbf", gamma=AUTO), balancing, AUTO))
        results += [100 * Ranking(fold.test_scores(fit), fold.test_positive).bcr(), fit.gamma_used]
    return results


def table() -> Iterator[str]:
    yield "| Data | Before the folds: BCR | median | median gamma | Inside the folds: BCR | median | median gamma |"
    yield "|---|--:|--:|--:|--:|--:|--:|"
    for name, imbalances in IMBALANCES.items():
        dataset = BUILT_IN[name].load(Source(name))
        splits = [make_split(dataset, SPLITTING, index) for index in range(SPLITTING.repeats)]
        for imbalance in imbalances:
            folds = (Fold(dataset, thin(s, imbalance), s.test, Features("standard"), s.seed) for s in splits)
            columns = np.array([both_orders(fold) for fold in folds]).T
            cells = [
                f"{bcr.mean():.1f} ± {bcr.std(ddof=1):.1f} | {np.median(bcr):.1f} | {np.median(gamma):.2g}"
                for bcr, gamma in columns.reshape(2, 2, -1)
            ]
            yield f"| {name} 1:{imbalance} | {' | '.join(cells)} |"


if __name__ == "__main__":
    print(*table(), sep="\n")
