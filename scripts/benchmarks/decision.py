"""Measure `fit --amount` and `fit --prevalence` end to end, on fresh rows of simulated populations.

python scripts/benchmarks/decision.py [PART...]
"""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from arguments import run_parts
from joblib import Parallel, delayed
from scipy import special

import rebalance

FRESH_ROWS, BUDGET, CLAIM_SETS, SAMPLES = 100_000, 0.05, 20, 120


def logistic_model(table: pd.DataFrame, **goal: Any) -> rebalance.Model:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        table.to_csv(Path(scratch, "rows.csv"), index=False)
        spec = Path(scratch, "study.yaml")
        spec.write_text("dataset: {path: rows.csv, target: y, positive: 1}\nmachine: logistic\n")
        return rebalance.fit(spec, anyway=True, **goal)


def one_claim_set(seed: int) -> list[float]:
    random = np.random.default_rng(seed)
    weights, spread = random.normal(size=5), random.choice([0.5, 1, 1.5])
    weights *= random.uniform(1, 2) / np.linalg.norm(weights)

    def drawn(rows: int) -> tuple[pd.DataFrame, np.ndarray]:
        x = random.normal(size=(rows, len(weights)))
        truth, amount = special.expit(x @ weights - 4.2), random.lognormal(8, spread, rows).round(2)
        return pd.DataFrame(x).add_prefix("x").assign(amount=amount, y=(random.random(rows) < truth).astype(int)), truth

    model, (fresh, truth) = logistic_model(drawn(10_000)[0], amount="amount", top=BUDGET), drawn(FRESH_ROWS)
    scored, lost = model.predict(fresh), (fresh.amount * fresh.y).to_numpy()
    orders = (scored.expected_loss, truth * fresh.amount, scored.probability)
    ours, best, by_risk = (lost[np.argsort(-np.asarray(order))[: int(BUDGET * FRESH_ROWS)]].sum() for order in orders)
    low, high = np.array(model.expected.amount_found_interval) / model.expected.amount_total
    return [ours / best, by_risk / best, low <= lost[scored.prediction == 1].sum() / lost.sum() <= high]


def amounts() -> Iterator[str]:
    ours, by_risk, covers = np.array(Parallel(n_jobs=-1)(map(delayed(one_claim_set), range(CLAIM_SETS)))).T
    yield f"At 5% reviewed, on {CLAIM_SETS} simulated sets: {ours.mean():.1%} of what the true probabilities find"
    yield f"  at least {ours.min():.1%}; by probability alone, {by_risk.mean():.1%}"
    yield f"  the interval of the amount found covers the fresh rows' in {covers.sum():.0f}"


def one_sample(seed: int) -> list[float]:
    random = np.random.default_rng(seed)
    share, cases, controls = random.choice([0.01, 0.02, 0.04, 0.06]), int(random.choice([150, 400])), 1 + seed % 5
    shift, target = random.uniform(1.5, 2.5) * np.array([0.8, 0.6, 0, 0]), random.choice([2, 4, 6]) * share

    def drawn(positives: int, negatives: int) -> pd.DataFrame:
        y = random.permutation(positives + negatives) < positives
        return (
            pd.DataFrame(random.normal(size=(len(y), 4)) + np.outer(y, shift)).add_prefix("x").assign(y=y.astype(int))
        )

    sample, positives = drawn(cases, cases * controls), round(share * FRESH_ROWS)
    fresh = drawn(positives, FRESH_ROWS - positives)
    try:
        scored = logistic_model(sample, prevalence=share, min_precision=target, confidence=0.9).predict(fresh)
        is_met = float(fresh.y[scored.prediction == 1].mean() >= target)
    except rebalance.RebalanceError:
        scored, is_met = logistic_model(sample, prevalence=share).predict(fresh), np.nan
    return [scored.probability.mean() / share, is_met]


def prevalence() -> Iterator[str]:
    ratios, is_met = np.array(Parallel(n_jobs=-1)(map(delayed(one_sample), range(SAMPLES)))).T
    errors = np.abs(ratios - 1)
    yield f"On {SAMPLES} simulated case-control samples, the mean probability is off by {errors.mean():.1%} on average"
    yield f"  and by {errors.max():.0%} at most; its mean ratio to the true share is {ratios.mean():.3f}"
    yield f"A precision at 90% confidence is met in {np.nansum(is_met):.0f} of the {np.isfinite(is_met).sum()} accepted"


if __name__ == "__main__":
    run_parts({"amounts": amounts, "prevalence": prevalence}, __doc__)
