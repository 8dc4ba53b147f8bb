"""Processor time of `advise` and of `predict --reasons`, as ratios within one run.

    python scripts/benchmarks/advice_speed.py [PART...]

The parts `sets` and `quality` need the benchmark sets: see docs/data.md. The others simulate their data.
If REBALANCE_OTHER names another checkout, `sets` and `wide` also time that one, in turns with this one.
`quality` shows what a gain in speed costs: it scores both checkouts' models on the same held-out rows.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from advice import SPLITS, held_out
from arguments import run_parts
from joblib import Parallel, delayed
from sklearn.metrics import average_precision_score
from timing import REBALANCE, processor_seconds

from rebalance.data.builtin import BUILT_IN, benchmarks
from rebalance.data.source import Source

OTHER = os.environ.get("REBALANCE_OTHER")


def with_categories(rows: int) -> pd.DataFrame:
    """2% positives, five numbers, and a category of 15,000 values of which some are risky."""
    random = np.random.default_rng(0)
    x, shop = random.normal(size=(rows, 5)), random.integers(15_000, size=rows)
    risk = x[:, 0] + x[:, 1] * x[:, 2] / 2 + (shop % 20 == 0) + random.logistic(size=rows)
    table = pd.DataFrame(x.round(4)).add_prefix("v")
    return table.assign(shop=np.char.add("s", shop.astype(str)), y=(risk > np.quantile(risk, 0.98)).astype(int))


def with_many_columns() -> pd.DataFrame:
    random, y = np.random.default_rng(0), np.arange(200) % 10 == 0
    x = random.normal(size=(200, 20_000))
    x[y, :50] += 0.8
    return pd.DataFrame(x.round(4)).add_prefix("v").assign(y=y.astype(int))


def with_texts() -> pd.DataFrame:
    """30,000 texts of 60 words, drawn from 20,000 made-up words by Zipf's law."""
    random, y = np.random.default_rng(0), np.arange(30_000) % 50 == 0
    words = np.array(["".join(letters) for letters in random.choice(list("abcdfghklmnoprtu"), (20_000, 7))])
    frequencies = 1 / np.arange(1, len(words) + 1)
    drawn = random.choice(len(words), (len(y), 60), p=frequencies / frequencies.sum())
    drawn[y, :3] = random.integers(200, 400, (y.sum(), 3))
    return pd.DataFrame({"text": [" ".join(text) for text in words[drawn]], "y": y.astype(int)})


def advise_seconds(table: pd.DataFrame, *flags: str, checkout: str | None = None) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        table.to_csv(file := Path(scratch, "rows.csv"), index=False)
        return processor_seconds([*REBALANCE, "advise", file, "--out", scratch, "--jobs", "1", *flags], checkout)


def both_checkouts(table: pd.DataFrame, *flags: str) -> tuple[float, float]:
    return advise_seconds(table, *flags), advise_seconds(table, *flags, checkout=OTHER) if OTHER else np.nan


def in_words(ours: float, other: float) -> str:
    return f"{ours:.0f} s" + (f", or {ours / other:.2f}x the other checkout's {other:.0f} s" if OTHER else "")


def benchmark_table(name: str) -> pd.DataFrame:
    dataset = BUILT_IN[name].load(Source(name))
    return pd.DataFrame(dataset.x.toarray()).add_prefix("v").assign(y=dataset.positive.astype(int))


def one_set(name: str) -> tuple[float, float]:
    seconds = both_checkouts(benchmark_table(name), "--metric", "ap")
    print(name, in_words(*seconds), file=sys.stderr)
    return seconds


def sets() -> Iterator[str]:
    seconds = Parallel(n_jobs=-1)(map(delayed(one_set), benchmarks.every_set()[0]))
    yield f"advise on {len(seconds)} benchmark sets: {in_words(*np.sum(seconds, axis=0))}"


def held_out_precision(train: pd.DataFrame, test: pd.DataFrame, checkout: str | None) -> float:
    """The average precision of the model that `advise` and `fit` make from `train`."""
    with tempfile.TemporaryDirectory() as scratch:
        rows, fresh, model, scores = (Path(scratch, name) for name in ("rows.csv", "fresh.csv", "m.rbm", "scores.csv"))
        train.to_csv(rows, index=False)
        test.drop(columns="y").to_csv(fresh, index=False)
        processor_seconds([*REBALANCE, "advise", rows, "--out", scratch, "--jobs", "1", "--metric", "ap"], checkout)
        processor_seconds([*REBALANCE, "fit", Path(scratch, "rows-advice"), "--out", model], checkout)
        processor_seconds([*REBALANCE, "predict", model, fresh, "--out", scores], checkout)
        return average_precision_score(test.y, pd.read_csv(scores).score)


def one_split(name: str, index: int) -> list[float]:
    table = benchmark_table(name)
    train, test = (table.iloc[rows] for rows in held_out(table.y.to_numpy(), 0.4, index))
    precisions = [held_out_precision(train, test, checkout) for checkout in (None, OTHER)]
    print(name, index, np.round(precisions, 4), file=sys.stderr)
    return precisions


def quality() -> Iterator[str]:
    if not OTHER:
        yield "The part `quality` is left out, because REBALANCE_OTHER names no checkout to compare with."
        return
    cases = product(benchmarks.every_set()[0], range(SPLITS))
    by_split = Parallel(n_jobs=-1)(delayed(one_split)(*case) for case in cases)
    ours, other = np.reshape(by_split, (-1, SPLITS, 2)).mean(axis=1).T
    lead, error = np.mean(ours - other), np.std(ours - other, ddof=1) / np.sqrt(len(ours))
    yield f"Mean average precision on {len(ours)} sets, {SPLITS} held-out splits each: {ours.mean():.4f}"
    yield f"  the other checkout {other.mean():.4f}; the lead is {lead:+.4f}, with a standard error of {error:.4f}"


def categories() -> Iterator[str]:
    few, many = Parallel(n_jobs=-1)(delayed(advise_seconds)(with_categories(rows)) for rows in (20_000, 200_000))
    yield f"advise on 200,000 simulated rows with 15,000 categories: {many:.0f} s, or {many / few:.1f}x 20,000 rows"


def wide() -> Iterator[str]:
    tables = {"200 x 20,000 simulated numbers": with_many_columns(), "30,000 simulated texts": with_texts()}
    seconds = Parallel(n_jobs=-1)(delayed(both_checkouts)(table, "--effort", "quick") for table in tables.values())
    for name, pair in zip(tables, seconds, strict=True):
        yield f"advise --effort quick on {name}: {in_words(*pair)}"


def reasons() -> Iterator[str]:
    """The blend and its two members are the settings of one race, so that they are the same machines."""
    random = np.random.default_rng(0)
    x = random.normal(size=(103_000, 20))
    table = pd.DataFrame(x.round(4)).add_prefix("v")
    table["y"] = (x[:, 0] * x[:, 1] + x[:, 2] + random.logistic(size=len(x)) > 4).astype(int)
    kernel, blend_of_two = "{name: rbf, gamma: scale, landmarks: 300}", "{name: blend, params: {members: 2}}"
    grids = f"[{{kernel: {kernel}, C: 3}}, {{machine: [forest, {blend_of_two}]}}]"
    with tempfile.TemporaryDirectory() as scratch:
        spec, model, rows = (Path(scratch, name) for name in ("s.yaml", "m.rbm", "rows.csv"))
        table[:3000].to_csv(Path(scratch, "train.csv"), index=False)
        table[3000:].to_csv(rows, index=False)
        spec.write_text(f"dataset: train.csv\nsplits: {{repeats: 1}}\nnested: aroc\nrace: yes\ngrids: {grids}")
        processor_seconds([*REBALANCE, "run", spec, "--out", scratch, "--no-plot"])
        seconds = {}
        for machine in ("hsvm2", "forest", "blend"):
            setting = ["--setting", f"machine={machine}", "--results", scratch]
            processor_seconds([*REBALANCE, "fit", spec, "--anyway", *setting, "--out", model, "--overwrite"])
            seconds[machine] = processor_seconds([*REBALANCE, "predict", model, rows, "--reasons", "3"])
    blend, members = seconds["blend"], seconds["hsvm2"] + seconds["forest"]
    yield f"Reasons for 100,000 simulated rows by a blend: {blend:.0f} s, or {blend / members:.2f}x its members' sum"


if __name__ == "__main__":
    run_parts({"sets": sets, "quality": quality, "categories": categories, "wide": wide, "reasons": reasons}, __doc__)
