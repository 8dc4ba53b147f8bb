"""Show that oversampling before cross-validation gives the 50% row of Li, Chan and Fang's Table 1.

Both orders tune the same `bsvc` on the same splits, over the same grid, and are scored on untouched test rows.
"""

import argparse
from collections.abc import Iterator

import numpy as np

from rebalance.core.measures import BCR
from rebalance.core.scored_labels import ScoredLabels
from rebalance.data.builtin import BUILT_IN
from rebalance.data.dataset import Dataset
from rebalance.data.source import Source
from rebalance.features.preprocessing import Features
from rebalance.learners import LEARNERS
from rebalance.sampling import NO_BALANCING, SAMPLERS
from rebalance.study.plan.setting import fold_of
from rebalance.validation.fold import Fold
from rebalance.validation.method import Method
from rebalance.validation.splitters import Holdout
from rebalance.validation.trainer import train

IMBALANCES = {"breast": (10, 30, 50), "blood": (5, 10, 20)}
SPLITTER = Holdout(repeats=10, train=0.5)
OVERSAMPLE = SAMPLERS["oversample"]


def both_orders(fold: Fold) -> list[float]:
    """The test BCR and gamma when copies are made before the folds, then inside them."""
    sample = OVERSAMPLE.draw(fold.training)
    rows = np.arange(len(sample.rows))
    copied = Fold(Dataset("copied", "", sample.x, sample.positive), rows, rows[:0], None, fold.seed)
    results = []
    for trained_on, sampler in ((copied, NO_BALANCING), (fold, OVERSAMPLE)):
        fit = train(trained_on, Method(LEARNERS["bsvc"], sampler))
        results += [100 * BCR(ScoredLabels(fold.answer(fit).scores, fold.test_positive)), fit.used["gamma"]]
    return results


def table() -> Iterator[str]:
    yield "| Data | Before the folds: BCR | median | median gamma | Inside the folds: BCR | median | median gamma |"
    yield "|---|--:|--:|--:|--:|--:|--:|"
    for name, imbalances in IMBALANCES.items():
        dataset = BUILT_IN[name].load(Source(name))
        splits = [SPLITTER.split(dataset, index) for index in range(SPLITTER.repeats)]
        for imbalance in imbalances:
            folds = (fold_of(split, imbalance, Features("standard")) for split in splits)
            columns = np.array([both_orders(fold) for fold in folds]).T
            cells = [
                f"{bcr.mean():.1f} ± {bcr.std(ddof=1):.1f} | {np.median(bcr):.1f} | {np.median(gamma):.2g}"
                for bcr, gamma in columns.reshape(2, 2, -1)
            ]
            yield f"| {name} 1:{imbalance} | {' | '.join(cells)} |"


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(*table(), sep="\n")
