"""Measure the models that `advise` hands over, on rows that it never saw, and how often its verdict is clear.

    python scripts/benchmarks/advice.py [PART...]

The parts `sets` and `yeast` need their data: see docs/data.md. The other two simulate theirs.
Each prints a line per case on standard error, and its figures on standard output.
"""

import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from advised import Advised, advised, width_over_splits
from arguments import run_parts
from joblib import Parallel, delayed
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.svm import SVC
from timing import REBALANCE, measure

from rebalance import HomogeneousSVC
from rebalance.data.builtin import BUILT_IN, benchmarks, yeast
from rebalance.data.source import Source, Task

SCORERS = {"aroc": roc_auc_score, "ap": average_precision_score}
SPLITS, SCREENS, SIMULATED_SETS = 3, 10, 40
PARTS = ["ranking", "decisions_own", "decisions_tuned", "probabilities"]
PEER = """
import sys, pandas
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_score
table = pandas.read_csv(sys.argv[1])
boosting = HistGradientBoostingClassifier(max_iter=100, early_stopping=False)
cross_val_score(boosting, table.drop(columns="y"), table.y, cv=5, scoring="average_precision")
"""


def in_parallel(function: Callable[..., list[float]], cases: Iterable[tuple[Any, ...]]) -> np.ndarray:
    return np.array(Parallel(n_jobs=-1)(delayed(function)(*case) for case in cases))


def held_out(y: np.ndarray, share: float, index: int) -> tuple[np.ndarray, np.ndarray]:
    return list(StratifiedShuffleSplit(index + 1, test_size=share, random_state=5).split(y, y))[index]


def one_set(index: int, name: str) -> dict[str, Any]:
    dataset = BUILT_IN[name].load(Source(name))
    x, y = dataset.x.toarray(), dataset.positive
    train, test = held_out(y, 0.4, index)
    peer = HistGradientBoostingClassifier(random_state=0).fit(x[train], y[train]).decision_function(x[test])
    figures = {"name": name, "split": index, "positives": int(y.sum()), "peer": average_precision_score(y[test], peer)}
    variants = ("usual", "svm-only", "bagging") if index == 0 else ("usual",)
    for variant, ours in zip(variants, advised(x[train], y[train], x[test], "ap", variants), strict=True):
        figures |= {variant: average_precision_score(y[test], ours.scores), f"{variant} seconds": ours.seconds}
        if variant == "usual":
            figures |= of_verdict(ours)
    print(figures, file=sys.stderr)
    return figures


def of_verdict(ours: Advised) -> dict[str, Any]:
    (finding,), effects = ours.findings.by_context, ours.verdict["effects"]
    return {part: effects[part]["evidence"] for part in PARTS} | {
        "width": float(np.ptp(effects["ranking"]["interval"] or 0)),  # none where the two sides never differ
        "width_over_splits": float(width_over_splits(finding.advice.pairings[0], finding.context.overlap)),
        "machine": ours.verdict["recommended"]["machine"],
        "has_simpler": ours.verdict["simplest"] != ours.verdict["recommended"],
        "trouble": ours.trouble,
    }


def sets() -> Iterator[str]:
    cases = product(range(SPLITS), benchmarks.every_set()[0])
    found = pd.DataFrame(Parallel(n_jobs=-1)(delayed(one_set)(*case) for case in cases))
    by_set = found.groupby("name").mean(numeric_only=True)
    lead = by_set.usual - by_set.peer
    yield f"Mean average precision on {len(by_set)} sets, {SPLITS} held-out splits each: {by_set.usual.mean():.4f}"
    yield f"  default boosting {by_set.peer.mean():.3f}, which loses on {sum(lead > 0)}"
    worst = lead[by_set.positives >= 100].idxmin()
    yield f"  the worst set with 100 positives or more is {worst}: {lead[worst]:+.3f}"

    first = found[found.split == 0]
    yield f"On the first split: {first[['usual', 'svm-only', 'bagging', 'peer']].mean().round(4).to_dict()}"
    gains, slower = first.bagging - first.usual, first["bagging seconds"].sum() / first["usual seconds"].sum()
    yield f"  bagged boosting gains on {sum(gains > 0)} sets and loses on {sum(gains < 0)}, in {slower:.2f}x the time"

    is_graded = found[PARTS].isin(["helps", "hurts", "negligible"]).any(axis=1)
    yield f"Sets with a clear grade in some part, by split: {is_graded.groupby(found.split).sum().tolist()}"
    yield from (f"  {part}: {found[part].value_counts().to_dict()}" for part in PARTS)
    ours, over_splits = found.width.median(), found.width_over_splits.median()
    yield f"The ranking's interval has a median width of {ours:.3f}: {ours / over_splits:.0%} of the corrected t-test's"
    yield f"A simpler model than the best is within noise in {found.has_simpler.sum()} of {len(found)} runs"


def one_screen(screen: str) -> list[float]:
    dataset = BUILT_IN["yeast"].load(Source("yeast", Task(screen, (screen,))))
    x, y = dataset.x, dataset.positive
    train, test = held_out(y, 0.3, 0)
    (ours,) = advised(x[train], y[train], x[test], "aroc")
    peers = (HomogeneousSVC(C=0.001, mode="cost"), SVC(C=1, gamma="scale"))
    scores = (ours.scores, *(peer.fit(x[train], y[train]).decision_function(x[test]) for peer in peers))
    figures = [roc_auc_score(y[test], of_model) for of_model in scores]
    print(screen, np.round(figures, 3), ours.verdict["recommended"]["machine"], ours.trouble, file=sys.stderr)
    return figures


def screens() -> Iterator[str]:
    ours, linear, kernel = in_parallel(one_screen, product(list(yeast.screens())[:SCREENS])).mean(axis=0)
    yield f"Mean AROC on the first {SCREENS} yeast screens: {ours:.3f}"
    yield f"  hsvm2 with cost at C = 0.001 {linear:.3f}; the plain RBF SVM at C = 1 {kernel:.3f}"


def simulated(random: np.random.Generator, positive: np.ndarray, columns: int, signal: float) -> np.ndarray:
    """Normal columns. Positives are shifted in the first two and more spread in the third."""
    x = random.normal(size=(len(positive), columns))
    x[positive, :2] += signal
    x[positive, 2] *= 1 + signal
    return x


def small_problem(seed: int, signal: float) -> tuple[np.ndarray, np.ndarray, np.random.Generator]:
    random = np.random.default_rng(seed)
    rows, columns = int(random.choice([300, 500, 800])), int(random.choice([3, 10, 30]))
    y = random.permutation(rows) < max(12, round(rows * random.choice([0.03, 0.05, 0.1])))
    return simulated(random, y, columns, signal), y, random


def one_interval(seed: int) -> list[float]:
    metric, signal = list(SCORERS)[seed % 2], (0.5, 1.0, 1.5)[seed % 3]
    x, y, random = small_problem(1000 + seed, signal)
    fresh_y = random.random(30_000) < y.mean()
    (ours,) = advised(x, y, simulated(random, fresh_y, x.shape[1], signal), metric)
    truth, (low, high) = SCORERS[metric](fresh_y, ours.scores), ours.verdict["estimate_interval"]
    print(metric, np.round([low, truth, high], 3), file=sys.stderr)
    return [low <= truth <= high, high - low]


def coverage() -> Iterator[str]:
    covered, widths = in_parallel(one_interval, product(range(SIMULATED_SETS))).T
    yield f"The interval covers the score on 30,000 fresh simulated rows in {covered.sum():.0f} of {len(covered)} sets"
    yield f"  half by AROC and half by average precision; its median width is {np.median(widths):.2f}"


def large() -> Iterator[str]:
    random = np.random.default_rng(0)
    y = random.permutation(284_807) < 492
    with tempfile.TemporaryDirectory() as scratch:
        file, header = Path(scratch, "large.csv"), ",".join([*(f"v{i}" for i in range(30)), "y"])
        np.savetxt(file, np.column_stack([simulated(random, y, 30, 2.0), y]), "%.6g", ",", header=header, comments="")
        peer = measure([sys.executable, "-c", PEER, file]).seconds
        ours = measure([*REBALANCE, "advise", file, "--metric", "ap", "--out", scratch]).seconds
    yield f"On 284,807 x 30 simulated rows: {ours:.0f} s, or {ours / peer:.1f}x one 5-fold run of 100 boosting rounds"


if __name__ == "__main__":
    run_parts({"sets": sets, "yeast": screens, "coverage": coverage, "large": large}, __doc__)
