"""Measure whether `advise` keeps its promise with no options, and what its checks cost where they are not needed.

    python scripts/benchmarks/defaults.py [PART...]

`traps` and `harmless` simulate their tables. `sets` and `time` need the benchmark sets (see docs/data.md), and `claims`
needs claims/1994-1995.csv.gz and claims/1996.csv.gz in REBALANCE_DATA.
"""

import os
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import trap_tables
from advice import held_out
from arguments import run_parts
from joblib import Parallel, delayed
from sklearn.metrics import average_precision_score, roc_auc_score
from timing import Stopwatch

import rebalance
from rebalance.advisor import design
from rebalance.advisor.request import Request
from rebalance.data import loading, user_file
from rebalance.data.builtin import BUILT_IN, benchmarks
from rebalance.data.source import Source
from rebalance.study.plan import split_doubts

TABLES = 60
CLAIMS = Path(os.environ.get("REBALANCE_DATA", "."), "claims")


def quiet_advice(*arguments: Any, **options: Any) -> rebalance.Advice:
    warnings.simplefilter("ignore")
    return rebalance.advise(*arguments, jobs=1, **options)


def claims() -> Iterator[str]:
    advice = quiet_advice(CLAIMS / "1994-1995.csv.gz", "fraud")
    model, later = advice.fit(anyway=True), pd.read_csv(CLAIMS / "1996.csv.gz")
    scored, (low, high) = model.predict(later), advice.estimate_interval
    yield f"Split: {advice.split}"
    found = roc_auc_score(later.fraud, scored.score)
    yield f"AROC: {advice.estimate:.3f} ({low:.3f} to {high:.3f}) promised, {found:.3f} in 1996"
    yield f"Flagged: {model.expected.flagged:.1%} promised, {scored.prediction.mean():.1%} in 1996"


def one_trap(seed: int) -> dict[str, Any]:
    kind, table, fresh = trap_tables.trap(seed)
    try:
        advice = quiet_advice(table, "y")
    except rebalance.RebalanceError as error:
        print(seed, kind, error, file=sys.stderr)
        return {"kind": kind, "design": "refused", "covers": False}
    truth, (low, high) = roc_auc_score(fresh.y, advice.fit(anyway=True).predict(fresh).score), advice.estimate_interval
    print(seed, kind, advice.split["design"], np.round([low, truth, high], 3), file=sys.stderr)
    figures = {"covers": low <= truth <= high, "too high": truth < low, "width": high - low}
    return {"kind": kind, "design": advice.split["design"], "excess": advice.estimate - truth} | figures


def traps() -> Iterator[str]:
    found = pd.DataFrame(Parallel(n_jobs=-1)(delayed(one_trap)(seed) for seed in range(TABLES)))
    yield f"The interval covers the AROC on fresh simulated rows in {found.covers.sum()} of {len(found)} tables"
    yield f"  it lies too high in {found['too high'].sum()}; its median width is {found.width.median():.2f}"
    for kind, part in found.groupby("kind"):
        designs = dict(Counter(part.design))
        yield f"  {kind}: {part.covers.sum()} of {len(part)}, {part.excess.mean():+.3f} on average, split by {designs}"


def interventions(table: pd.DataFrame) -> list[str]:
    """What the checks do to that table, without the race."""
    with tempfile.TemporaryDirectory() as scratch:
        table.to_csv(file := Path(scratch, "table.csv"), index=False)
        try:
            chosen = design.choose_design(Request(file, {"target": "y"}, "aroc"), loading.Loader())
        except rebalance.RebalanceError as error:
            return [f"stop: {error}"]
        dataset, options = chosen.opened.dataset(), chosen.opened.source.options
    done = {"ids": dataset.ids, "group": options.group, "time": options.time, "copies": dataset.copies}
    return [f"{key} {value}" for key, value in done.items() if value]


def harmless() -> Iterator[str]:
    found = Parallel(n_jobs=-1)(delayed(interventions)(trap_tables.harmless(seed)) for seed in range(TABLES))
    yield f"A needless split, a stop or a dropped feature in {sum(map(bool, found))} of {len(found)} simulated tables"
    yield from (f"  table {seed}: {done}" for seed, done in enumerate(found) if done)


def benchmark_table(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A set as a user would bring it, with named columns: 60% of its rows, and the rest."""
    dataset = BUILT_IN[name].load(Source(name))
    table = pd.DataFrame(dataset.x.toarray()).add_prefix("x").assign(y=dataset.positive.astype(int))
    train, test = held_out(dataset.positive, 0.4, 0)
    return table.iloc[train], table.iloc[test]


def one_set(name: str) -> tuple[str, list[str], float]:
    """Where the checks do nothing, the study is the same with and without them."""
    table, fresh = benchmark_table(name)
    done = interventions(table)
    if not done or done[0].startswith("stop"):
        return name, done, 0
    unchecked = {"split": "random", "keep": list(table.columns[:-1])}
    ours, plain = (
        average_precision_score(
            fresh.y, quiet_advice(table, "y", metric="ap", **options).fit(anyway=True).predict(fresh).score
        )
        for options in ({}, unchecked)
    )
    return name, done, ours - plain


def sets() -> Iterator[str]:
    found = Parallel(n_jobs=-1)(delayed(one_set)(name) for name in benchmarks.every_set()[0])
    yield f"On {len(found)} sets, the checks change mean average precision by {np.mean([f[2] for f in found]):+.4f}"
    yield from (f"  {name}: {', '.join(done)} ({change:+.3f})" for name, done, change in found if done)


def share_of_checks(table: pd.DataFrame) -> float:
    """The processor time of the checks, over that of the rest of `advise` without its figures."""
    spent = [0.0]

    def watched(module: Any, name: str, *, is_lazy: bool = False) -> Any:
        original = getattr(module, name)

        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            watch, result = Stopwatch(processor=True), original(*arguments, **keywords)
            result = list(result) if is_lazy else result
            spent[0] += watch.seconds()
            return result

        return mock.patch.object(module, name, wrapper)

    whole = Stopwatch(processor=True)
    with (
        watched(design, "probe"),
        watched(design, "repeated_ids"),
        watched(split_doubts, "repeated_ids"),
        watched(loading, "find_copies"),
        watched(loading, "one_of_each_case"),
        watched(loading, "made_up_rows", is_lazy=True),
        watched(loading, "copies_doubts", is_lazy=True),
        watched(loading, "leaks"),
        watched(loading, "with_copies_together"),
        watched(user_file, "id_columns", is_lazy=True),
        watched(split_doubts, "split_copies", is_lazy=True),
    ):
        quiet_advice(table, "y")
    return spent[0] / (whole.seconds() - spent[0])


def times() -> Iterator[str]:
    tables = {
        "the claims": pd.read_csv(CLAIMS / "1994-1995.csv.gz").rename(columns={"fraud": "y"}),
        **{name: benchmark_table(name)[0] for name in benchmarks.every_set()[0][:6]},
        **{f"simulated {trap_tables.trap(seed)[0]}": trap_tables.trap(seed)[1] for seed in range(4)},
        "simulated harmless": trap_tables.harmless(0),
    }
    shares = Parallel(n_jobs=-1)(delayed(share_of_checks)(table) for table in tables.values())
    yield f"The checks add {np.median(shares):.1%} to the processor time of `advise`, and at most {max(shares):.1%}"
    yield from (f"  {name}: {share:.1%}" for name, share in zip(tables, shares, strict=True))


if __name__ == "__main__":
    run_parts({"claims": claims, "traps": traps, "harmless": harmless, "sets": sets, "time": times}, __doc__)
