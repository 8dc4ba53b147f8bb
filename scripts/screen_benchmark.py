"""Measure the order and the stopping rule of `screen` on twelve real reviews, against ASReview's default recipe.

    python scripts/screen_benchmark.py [PART...]

`reviews` needs the files in REBALANCE_DATA that docs/performance.md names. `chance` needs no data: it tries the
stopping rule on simulated orders that are random, or only a little better.
"""

import os
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from advice_benchmark import run_parts
from joblib import Parallel, delayed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from rebalance.screening.known import NEGATIVE, POSITIVE, UNKNOWN
from rebalance.screening.pool import PoolRequest
from rebalance.screening.simulation import LabelledPool, Replay

STARTS, RECALL, CONFIDENCE = 3, 0.95, 0.95
CHOSEN_ON = ("ACEInhibitors", "Bannach", "Kitchenham_2010", "NSAIDS", "ProtonPumpInhibitors", "virus")
RANDOM_ORDERS = 200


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


def share_met(records: int, positives: int, odds: float) -> str:
    """A positive is `odds` times as likely as a negative to be read next."""
    met, is_positive = 0, np.arange(records) < positives
    for seed in range(RANDOM_ORDERS):
        waits = np.random.default_rng(seed).exponential(np.where(is_positive, 1 / odds, 1))
        replay = Replay(is_positive[np.argsort(waits)])
        met += replay.recalls[replay.stop(RECALL, CONFIDENCE)] >= RECALL
    return f"{positives} positives in {records} simulated records, odds {odds:g}: met in {met / RANDOM_ORDERS:.1%}"


def chance() -> Iterator[str]:
    yield from Parallel(n_jobs=-1)(delayed(share_met)(500, *case) for case in product((15, 100), (1, 1.5, 2)))


if __name__ == "__main__":
    run_parts({"reviews": reviews, "chance": chance}, __doc__)
