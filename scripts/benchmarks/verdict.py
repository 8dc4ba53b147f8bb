"""Measure how often the verdict of `advise` on re-balancing is wrong.

    python scripts/benchmarks/verdict.py [PART...]

The part `coverage` needs the benchmark sets: see docs/data.md. The part `null` simulates its data.
Each prints a line per case on standard error, and its figures on standard output.
"""

import sys
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from advised import advised, width_over_splits
from arguments import run_parts
from awkward_tables import Population
from joblib import Parallel, delayed

from rebalance.data.builtin import BUILT_IN
from rebalance.data.source import Source
from rebalance.verdict.contest import hold_contest

NULL_RUNS, SAMPLES, SAMPLED_ROWS = 100, 30, 1200
SAMPLED_SETS = ("imblearn/mammography", "imblearn/wine_quality", "imblearn/letter_img")
GROUPED = "simulated groups"


def metric_of(seed: int) -> str:
    return ("aroc", "ap")[seed % 2]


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
                {"data": name, "metric": metric, "kind": finding.context.settings[pairing.plain.favourite].kind}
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
    run_parts({"null": null, "coverage": coverage}, __doc__)
