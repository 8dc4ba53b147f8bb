"""Measure `rank`, and `advise` on text in other scripts, against short scikit-learn recipes.

    python scripts/benchmarks/rank.py [PART...]

All parts need data: the built-in sets (see docs/data.md), and the files in REBALANCE_DATA/text that
docs/performance.md names. Each prints a line per case on standard error, and its figures on standard output.
"""

import csv
import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from advice import held_out
from advised import write_rows
from arguments import run_parts
from joblib import Parallel, delayed
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC
from timing import REBALANCE, measure

import rebalance
from rebalance.data.builtin import BUILT_IN, yeast
from rebalance.data.source import Source, Task

COUNTS = (1, 3, 10, 30)
DRAWS = {"reviews": 15, "reuters": 3, "yeast": 3}  # of the known positives; there are only two reviews
REVIEWS, TOPICS = ("virus", "wilson"), ("money-fx", "grain", "crude", "trade", "interest")
PEER = """
import sys, pandas
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC
table = pandas.read_csv(sys.argv[1])
x = TfidfVectorizer().fit_transform(table.title.fillna("") + " " + table.abstract.fillna(""))
table["score"] = LinearSVC(C=0.01, class_weight="balanced").fit(x, table.known.notna()).decision_function(x)
table.sort_values("score", ascending=False)[["id", "score"]].to_csv(sys.argv[2])
"""


def text_file(name: str, **keywords: Any) -> pd.DataFrame:
    return pd.read_csv(Path(os.environ["REBALANCE_DATA"], "text", name), **keywords)


def some_of(positive: np.ndarray, count: int, seed: int) -> np.ndarray:
    chosen = np.random.default_rng([seed, count]).permutation(np.flatnonzero(positive))[:count]
    return np.isin(np.arange(len(positive)), chosen)


def with_known(review: pd.DataFrame, is_known: np.ndarray) -> pd.DataFrame:
    return review.drop(columns="included").assign(known=np.where(is_known, "yes", None))


def one_task(kind: str, name: str) -> list[dict[str, Any]]:
    warnings.simplefilter("ignore")
    if kind == "reviews":
        review = text_file(f"{name}.csv.gz")
        texts, positive = review.title.fillna("") + " " + review.abstract.fillna(""), review.included.to_numpy() == 1
        x = TfidfVectorizer(sublinear_tf=True, stop_words="english").fit_transform(texts)
    else:
        dataset = BUILT_IN[kind].load(Source(kind, Task(name, (name,))))
        x, positive = TfidfTransformer().fit_transform(dataset.x), dataset.positive
    found = []
    for count, seed in product([count for count in COUNTS if count < positive.sum()], range(DRAWS[kind])):
        is_known = some_of(positive, count, seed)
        with tempfile.TemporaryDirectory() as scratch:
            if kind == "reviews":
                ranked = rebalance.rank(with_known(review, is_known), "known")
            else:
                ranked = rebalance.rank(write_rows(Path(scratch, "rows.npz"), dataset.x, is_known), pool=0)
        scores = {
            "rank": ranked.sort_values("row").score,
            "alone": (x @ np.asarray(x[is_known].mean(axis=0)).ravel())[~is_known],
            "cost": LinearSVC(C=0.01, class_weight={True: (~is_known).sum() / count, False: 1})
            .fit(x, is_known)
            .decision_function(x[~is_known]),
        }
        figures = {recipe: round(roc_auc_score(positive[~is_known], values), 4) for recipe, values in scores.items()}
        print(name, count, figures, ranked.attrs["chosen"], file=sys.stderr)
        found.append({"kind": kind, "count": count, **figures})
    return found


def quality() -> Iterator[str]:
    tasks = {"reviews": REVIEWS, "reuters": TOPICS, "yeast": list(yeast.screens())[:10]}
    runs = Parallel(n_jobs=-1)(delayed(one_task)(kind, name) for kind, names in tasks.items() for name in names)
    means = pd.DataFrame(row for rows in runs for row in rows).groupby(["kind", "count"]).mean()
    yield means.assign(lead=means["rank"] - means[["alone", "cost"]].max(axis=1)).round(3).to_string()


def speed() -> Iterator[str]:
    review = text_file("virus.csv.gz")
    with tempfile.TemporaryDirectory() as scratch:
        file, out = Path(scratch, "pool.csv"), Path(scratch, "out.csv")
        for count in (3, 30):
            with_known(review, some_of(review.included == 1, count, 0)).to_csv(file, index=False)
            commands = ([*REBALANCE, "rank", file, "--target", "known"], [sys.executable, "-c", PEER, file, out])
            ours, peer = np.median([[measure(command).seconds for command in commands] for _ in range(3)], axis=0)
            yield f"{len(review):,} abstracts, {count} known: {ours:.1f} s, or {ours / peer:.1f}x the script"


def scale() -> Iterator[str]:
    """A simulated text joins the first half of one real abstract to the second half of another."""
    abstracts = pd.concat([text_file(f"{name}.csv.gz").abstract.dropna() for name in REVIEWS]).str.split().tolist()
    with tempfile.TemporaryDirectory() as scratch:
        for rows in (25_000, 100_000):
            pairs = np.random.default_rng(0).choice(len(abstracts), (rows, 2))
            halves = [(abstracts[first], abstracts[second]) for first, second in pairs]
            texts = [" ".join(first[: len(first) // 2] + second[len(second) // 2 :]) for first, second in halves]
            file = Path(scratch, "pool.csv")
            pd.DataFrame({"text": texts, "known": ["yes"] * 10 + [None] * (rows - 10)}).to_csv(file, index=False)
            run = measure([*REBALANCE, "rank", file, "--target", "known"])
            size = file.stat().st_size / 1e6
            yield f"{rows:,} simulated texts ({size:.0f} MB): {run.seconds:.1f} s and {max(run.megabytes):,.0f} MB"


def one_language(language: str) -> str:
    warnings.simplefilter("ignore")
    if language == "Chinese":
        table = text_file("takeaway-reviews.csv.gz").rename(columns={"comment": "text", "sentiment": "y"})
        table = pd.concat([table[table.y == 0], table[table.y == 1].sample(600, random_state=0)])
    else:
        table = text_file("rusentne.tsv.gz", sep="\t", quoting=csv.QUOTE_NONE)
        table = table.assign(text=table.sentence, y=(table.label == -1).astype(int))
    table = table[["text", "y"]].drop_duplicates("text")
    train, test = (table.iloc[rows] for rows in held_out(table.y, 0.3, 0))
    advice = rebalance.advise(train, "y", positive=1, jobs=1)
    scores = {"advise": advice.fit(anyway=True).predict(test).score}
    lengths = (1, 2) if language == "Chinese" else (3, 5)
    for terms, keys in (("words", {}), ("characters", {"analyzer": "char_wb", "ngram_range": lengths})):
        vectors = TfidfVectorizer(sublinear_tf=True, **keys).fit(train.text)
        peer = LogisticRegression(class_weight="balanced").fit(vectors.transform(train.text), train.y)
        scores[terms] = peer.decision_function(vectors.transform(test.text))
    print(language, advice.recommended, file=sys.stderr)
    return f"{language}: " + ", ".join(f"{name} {roc_auc_score(test.y, values):.3f}" for name, values in scores.items())


def languages() -> Iterator[str]:
    yield from Parallel(n_jobs=-1)(map(delayed(one_language), ("Chinese", "Russian")))


if __name__ == "__main__":
    run_parts({"quality": quality, "speed": speed, "scale": scale, "languages": languages}, __doc__)
