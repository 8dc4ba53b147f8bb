"""Measure the order and the stopping rule of `screen` on twelve real reviews, against ASReview's default recipe.

    python scripts/benchmarks/screen.py [PART...]

`reviews` needs the files in REBALANCE_DATA that docs/performance.md names. `chance` needs no data: it tries the
stopping rule on simulated orders that are random, or only a little better.
"""

import math
import os
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from arguments import run_parts
from joblib import Parallel, delayed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from rebalance.screening.known import NEGATIVE, POSITIVE, UNKNOWN
from rebalance.screening.pool import PoolRequest
from rebalance.screening.simulation import LabelledPool
from rebalance.screening.stopping import has_reached

STARTS, RECALL, CONFIDENCE = 3, 0.95, 0.95
CHOSEN_ON = ("ACEInhibitors", "Bannach", "Kitchenham_2010", "NSAIDS", "ProtonPumpInhibitors", "virus")
RANDOM_ORDERS, SIMULATED_RECORDS = 400, 2000
# With these many positives, one miss too many leaves recall just under 95%, so they are the hardest counts.
HARDEST_COUNTS = (19, 59, 199)


def asreview(x: Any, seed: int) -> Callable[[np.ndarray], np.ndarray]:
    """Its SVM learns from the labelled rows alone, so it reads at random until it has a negative."""

    def score(states: np.ndarray) -> np.ndarray:
        if not (states == NEGATIVE).any():
            return np.random.default_rng(seed).random(len(states))
        is_read = states != UNKNOWN
        positive = states[is_read] == POSITIVE
        weights = np.where(positive, 9.8 / positive.sum(), 1 / (~positive).sum())
        machine = LinearSVC(C=0.11, random_state=0).fit(x[is_read], positive, weights / weights.mean())
        return np.asarray(machine.decision_function(x))

    return score


def one_review(file: Path) -> list[dict[str, Any]]:
    reading = {"target": "included", "text": ["title", "abstract"]}
    labelled = LabelledPool.read(PoolRequest(file, None, reading, is_screening=True))
    table = labelled.pool.table
    x = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), max_df=0.95).fit_transform(
        table.column("title") + " " + table.column("abstract")
    )
    runs = []
    for seed in range(STARTS):
        ours, peer = labelled.screened(seed), labelled.replay(asreview(x, seed), labelled.random_start(seed))
        stop = ours.stop(RECALL, CONFIDENCE)
        runs.append(
            {
                "review": file.name.removesuffix(".csv.gz"),
                "wss95": ours.wss95,
                "asreview": peer.wss95,
                "lead": ours.wss95 - peer.wss95,
                "recall_at_10": ours.recall_at_10,
                "asreview_at_10": peer.recall_at_10,
                "stopped_at": stop / len(ours.hits),
                "met": ours.recalls[stop] >= RECALL,
            }
        )
    return runs


def reviews() -> Iterator[str]:
    data = Path(os.environ["REBALANCE_DATA"])
    files = [*sorted(data.glob("reviews/*.csv.gz")), data / "text/virus.csv.gz", data / "text/wilson.csv.gz"]
    runs = pd.DataFrame(run for found in Parallel(n_jobs=-1)(map(delayed(one_review), files)) for run in found)
    means = runs.groupby("review").mean()
    is_chosen_on = means.index.isin(CHOSEN_ON)
    summary = {"chosen on": means[is_chosen_on].mean(), "held out": means[~is_chosen_on].mean(), "all": means.mean()}
    yield pd.concat([means, pd.DataFrame(summary).T]).round(3).to_string()
    yield f"The lead's standard error over reviews is {means.lead.sem():.3f}."
    yield f"The target was met in {runs.met.sum()} of {len(runs)} runs."


def share_met(positives: int, odds: float, obvious: float) -> str:
    """The share `obvious` of the positives comes first. Any other has `odds` times the chance of a negative."""
    rates = np.where(np.arange(SIMULATED_RECORDS) < positives, odds, 1)
    rates[: round(obvious * positives)] = 1e9
    met = 0
    for seed in range(RANDOM_ORDERS):
        hits = np.argsort(np.random.default_rng(seed).exponential(1 / rates)) < positives
        # Each negative adds to the evidence, so a stop that is too early also holds just before the next positive.
        places = np.flatnonzero(hits)[: math.ceil(RECALL * positives)].tolist()
        met += not any(
            has_reached(RECALL, hits[:read], found, len(hits) - read, CONFIDENCE) for found, read in enumerate(places)
        )
    return f"{positives} simulated positives, {obvious:.0%} obvious, odds {odds:g}: met in {met / RANDOM_ORDERS:.1%}"


def chance() -> Iterator[str]:
    orders = ((1.0, 0), (1.5, 0), (1.0, 0.75), (1.5, 0.75))
    yield from Parallel(n_jobs=-1)(
        delayed(share_met)(count, *order) for count, order in product(HARDEST_COUNTS, orders)
    )


if __name__ == "__main__":
    run_parts({"reviews": reviews, "chance": chance}, __doc__)
