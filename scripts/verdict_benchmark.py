"""Measure the verdict of `advise` on re-balancing: how often it is clear, and how often it is wrong.

    python scripts/verdict_benchmark.py [PART...]

The parts `sets` and `coverage` need the benchmark sets: see docs/data.md. The part `null` simulates its data.
Each prints a line per case on standard error, and its figures on standard output.
"""

import sys
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from advice_benchmark import run_parts
from advised import advised
from awkward_tables import Population
from joblib import Parallel, delayed

from rebalance.analysis.contest import hold_contest
from rebalance.analysis.selection import Pairing
from rebalance.analysis.statistics import corrected_t_test
from rebalance.data.builtin import BUILT_IN, benchmarks
from rebalance.data.source import Source
from rebalance.results.traits import KIND

NULL_RUNS, SAMPLES, SAMPLED_ROWS = 100, 30, 1200
SAMPLED_SETS = ("imblearn/mammography", "imblearn/wine_quality", "imblearn/letter_img")
GROUPED = "simulated groups"


def metric_of(seed: int) -> str:
    return ("aroc", "ap")[seed % 2]


def width_over_splits(pairing: Pairing, overlap: float) -> float:
    test = corrected_t_test(pairing.rebalanced.test_scores - pairing.plain.test_scores, overlap)
    return test.high - test.low if test else 0.0


def one_set(name: str) -> dict[str, Any]:
    dataset = BUILT_IN[name].load(Source(name))
    ours = next(runs := advised(dataset.x.toarray(), dataset.positive, None, "ap"))
    (finding,), effects = ours.findings.by_context, ours.verdict["effects"]
    figures = {part: effect["evidence"] for part, effect in effects.items()} | {
        "width": np.ptp(effects["ranking"]["interval"]),
        "width_over_splits": width_over_splits(finding.advice.pairing, finding.context.overlap),
        "has_simpler": ours.verdict["simplest"] != ours.verdict["recommended"],
    }
    runs.close()
    print(name, ours.verdict["recommended"]["machine"], ours.verdict["simplest"]["machine"], figures, file=sys.stderr)
    return figures


def sets() -> Iterator[str]:
    found = pd.DataFrame(Parallel(n_jobs=-1)(map(delayed(one_set), benchmarks.every_set()[0])))
    grades = found[["ranking", "decisions_own", "decisions_tuned", "probabilities"]]
    yield f"A grade other than unclear in some part: {grades.ne('unclear').any(axis=1).sum()} of {len(found)} sets"
    yield from (f"  {part}: {grades[part].value_counts().to_dict()}" for part in grades)
    ours, over_splits = found.width.median(), found.width_over_splits.median()
    yield f"The ranking's interval has a median width of {ours:.3f}: {ours / over_splits:.0%} of the corrected t-test's"
    yield f"A simpler model than the best is within noise on {found.has_simpler.sum()} sets"


def one_null_run(signal: float, seed: int) -> list[bool]:
    """Positives are shifted in two normal columns. The best ranking is then the same at any balance of the classes."""
    random = np.random.default_rng([seed, int(10 * signal)])
    rows, columns = int(random.choice([500, 1000, 2000])), int(random.choice([3, 10]))
    y = random.permutation(rows) < max(15, round(rows * random.choice([0.02, 0.05])))
    x = random.normal(size=(rows, columns))
    x[y, :2] += signal
    (ours,) = advised(x, y, None, metric_of(seed), effort="quick")
    return [ours.verdict["effects"]["ranking"]["evidence"] == "helps", ours.verdict["action"].startswith("Do not rely")]


def null() -> Iterator[str]:
    for name, signal in (("noise", 0.0), ("signal that needs no re-balancing", 1.0)):
        helps, no_skill = np.sum(
            Parallel(n_jobs=-1)(delayed(one_null_run)(signal, s) for s in range(NULL_RUNS)), axis=0
        )
        yield f"On simulated {name}, the ranking's grade is 'helps' in {helps} of {NULL_RUNS} runs"
        yield f"  {no_skill} of them say that no model beats guessing"


def one_sample(name: str, metric: str, seed: int) -> list[dict[str, Any]]:
    """A row for each kind of machine. The first is the one that the verdict is about."""
    if name == GROUPED:
        table, reading = (
            Population(0, frozenset({"groups"}), 0, 0.04, 1.0).draw(SAMPLED_ROWS, seed),
            {"group": "customer"},
        )
        x, y = table.drop(columns="y"), table.y.to_numpy()
    else:
        dataset, reading = BUILT_IN[name].load(Source(name)), {}
        rows = np.random.default_rng(seed).choice(len(dataset.positive), SAMPLED_ROWS, replace=False)
        x, y = dataset.x[rows].toarray(), dataset.positive[rows]
    found = []
    for ours in advised(x, y, None, metric, effort="quick", **reading):
        (finding,) = ours.findings.by_context
        for place, pairing in enumerate(finding.advice.pairings):
            contest = hold_contest(finding.context, ours.findings.column, pairing)
            found.append(
                {"data": name, "metric": metric, "kind": finding.context.settings[pairing.plain.favourite][KIND]}
                | {"is_best": place == 0, "difference": contest.difference}
                | {"reach": contest.test.high - contest.difference if contest.test else 0}
                | {"reach_over_splits": width_over_splits(pairing, finding.context.overlap) / 2}
            )
    print(found[0], file=sys.stderr)
    return found


def coverage() -> Iterator[str]:
    """The truth is the mean difference for that kind of machine over all samples, choices of settings included."""
    cases = product([*SAMPLED_SETS, GROUPED], ("aroc", "ap"), range(SAMPLES))
    found = pd.DataFrame(row for rows in Parallel(n_jobs=-1)(delayed(one_sample)(*c) for c in cases) for row in rows)
    found["error"] = (found.difference - found.groupby(["data", "metric", "kind"]).difference.transform("mean")).abs()
    best = found[found.is_best]
    for name, reach in (("over rows", best.reach), ("by the corrected t-test", best.reach_over_splits)):
        yield (
            f"The ranking's interval {name} covers the mean difference in {(best.error <= reach).mean():.0%} of "
            f"{len(best)} samples, at a median half width of {reach.median():.3f}"
        )
    yield f"  over rows, by data: {(best.error <= best.reach).groupby(best.data).mean().round(2).to_dict()}"
    yield f"  to cover 95%, it would be {(best.error / best.reach).quantile(0.95):.2f} times as wide"


if __name__ == "__main__":
    run_parts({"sets": sets, "null": null, "coverage": coverage}, __doc__)
