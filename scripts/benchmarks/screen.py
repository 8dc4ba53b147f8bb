"""Measure the order and the stopping rule of `screen` on twelve real reviews, against ASReview's default recipe.

    python scripts/benchmarks/screen.py [PART...]

`reviews`, `unreadable` and `script` need the files in REBALANCE_DATA that docs/performance.md names. `unreadable` shows
what it costs to read the records that the ranker cannot. `script` simulates records in another language. `chance`
needs no data: it tries the stopping rule on simulated orders that are random, or only a little better.
"""

import math
import os
import string
import tempfile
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
from rebalance.screening.simulation import LabelledPool, Replay
from rebalance.screening.stopping import has_reached

STARTS, RECALL, CONFIDENCE = 3, 0.95, 0.95
CHOSEN_ON = ("ACEInhibitors", "Bannach", "Kitchenham_2010", "NSAIDS", "ProtonPumpInhibitors", "virus")
RANDOM_ORDERS, SIMULATED_RECORDS = 400, 2000
# With these many positives, one miss too many leaves recall just under 95%, so they are the hardest counts.
HARDEST_COUNTS = (19, 59, 199)
REWRITTEN_REVIEWS, REWRITTEN_SHARE, REWRITTEN_SEEDS = ("Bannach", "Estrogens", "NSAIDS"), 0.12, 5
TO_CYRILLIC = str.maketrans(string.ascii_letters, 2 * "".join(map(chr, range(0x430, 0x430 + 26))))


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


def review_files() -> list[Path]:
    data = Path(os.environ["REBALANCE_DATA"])
    return [*sorted(data.glob("reviews/*.csv.gz")), data / "text/virus.csv.gz", data / "text/wilson.csv.gz"]


def read_review(file: Path) -> LabelledPool:
    reading = {"target": "included", "text": ["title", "abstract"]}
    return LabelledPool.read(PoolRequest(file, None, reading, is_screening=True))


def one_review(file: Path) -> list[dict[str, Any]]:
    labelled = read_review(file)
    table = labelled.pool.table
    x = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), max_df=0.95).fit_transform(
        table.column("title") + " " + table.column("abstract")
    )
    runs = []
    for seed in range(STARTS):
        ours, peer = labelled.screened(seed), labelled.replay(asreview(x, seed), labelled.random_start(seed))
        stop = ours.stopped(RECALL, CONFIDENCE)
        ours = stop.replay
        runs.append(
            {
                "review": file.name.removesuffix(".csv.gz"),
                "wss95": ours.wss95,
                "asreview": peer.wss95,
                "lead": ours.wss95 - peer.wss95,
                "recall_at_10": ours.recall_at_10,
                "asreview_at_10": peer.recall_at_10,
                "stopped_at": stop.share_read,
                "met": stop.recall >= RECALL,
            }
        )
    return runs


def reviews() -> Iterator[str]:
    files = review_files()
    runs = pd.DataFrame(run for found in Parallel(n_jobs=-1)(map(delayed(one_review), files)) for run in found)
    means = runs.groupby("review").mean()
    is_chosen_on = means.index.isin(CHOSEN_ON)
    summary = {"chosen on": means[is_chosen_on].mean(), "held out": means[~is_chosen_on].mean(), "all": means.mean()}
    yield pd.concat([means, pd.DataFrame(summary).T]).round(3).to_string()
    yield f"The lead's standard error over reviews is {means.lead.sem():.3f}."
    yield f"The target was met in {runs.met.sum()} of {len(runs)} runs."


def both_stops(file: Path, labelled: LabelledPool, seed: int) -> dict[str, Any]:
    """One replay under the whole rule, and under the test alone, which takes every record for readable."""
    replay = labelled.screened(seed)
    stop, alone = (each.stopped(RECALL, CONFIDENCE) for each in (replay, Replay(replay.hits)))
    return {
        "review": file.name.removesuffix(".csv.gz"),
        "unreadable": stop.unreadable / len(replay.hits),
        "wss95": stop.replay.wss95,
        "wss95_alone": alone.replay.wss95,
        "stopped_at": stop.share_read,
        "stopped_at_alone": alone.share_read,
        "recall": stop.recall,
        "recall_alone": alone.recall,
    }


def targets_met(runs: pd.DataFrame) -> str:
    met, alone = ((runs[name] >= RECALL).sum() for name in ("recall", "recall_alone"))
    return f"The target was met in {met} of {len(runs)} runs, and in {alone} by the test alone."


def as_it_is(file: Path) -> list[dict[str, Any]]:
    labelled = read_review(file)
    return [both_stops(file, labelled, seed) for seed in range(STARTS)]


def unreadable() -> Iterator[str]:
    runs = pd.DataFrame(run for found in Parallel(n_jobs=-1)(map(delayed(as_it_is), review_files())) for run in found)
    means = runs.groupby("review").mean()
    yield pd.concat([means, means.mean().to_frame("all").T]).round(3).to_string()
    yield targets_met(runs)


def partly_rewritten(file: Path, seed: int) -> dict[str, Any]:
    table, text = pd.read_csv(file), ["title", "abstract"]
    rows = table.sample(frac=REWRITTEN_SHARE, random_state=seed).index
    table.loc[rows, text] = table.loc[rows, text].map(lambda cell: cell.translate(TO_CYRILLIC), na_action="ignore")
    with tempfile.TemporaryDirectory() as scratch:
        table.to_csv(rewritten := Path(scratch, "review.csv"), index=False)
        return both_stops(file, read_review(rewritten), seed)


def script() -> Iterator[str]:
    files = [file for file in review_files() if file.name.removesuffix(".csv.gz") in REWRITTEN_REVIEWS]
    cases = product(files, range(REWRITTEN_SEEDS))
    runs = pd.DataFrame(Parallel(n_jobs=-1)(delayed(partly_rewritten)(*case) for case in cases))
    yield f"Simulated: a random {REWRITTEN_SHARE:.0%} of the records are rewritten in Cyrillic, letter for letter."
    yield runs.round(3).to_string(index=False)
    yield targets_met(runs)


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
    run_parts({"reviews": reviews, "unreadable": unreadable, "script": script, "chance": chance}, __doc__)
