"""Hold what `advise` and `fit` promise against what the saved model does on fresh rows. All data is simulated.

    python scripts/benchmarks/promise.py [--tables 64] [--first-seed 0]

It prints a line per table on standard error, and its figures on standard output.
"""

import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from arguments import parser_of
from awkward_tables import Population
from joblib import Parallel, delayed
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score

import rebalance

SCORERS = {"aroc": roc_auc_score, "ap": average_precision_score}
FRESH_ROWS, RECALL, LIFT = 30_000, 0.8, 3  # the precision asked for is LIFT times the share of positives
FAR = 2  # times the share flagged that `fit` said, or as much less, and outside its interval


def fitted(advice: rebalance.Advice, fresh: Path, **goal: Any) -> tuple[dict[str, Any], pd.DataFrame, bool] | None:
    """What `fit` promised, the saved model's predictions, and whether it warned. None if it refused."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            model = advice.fit(anyway=True, **goal)
        except rebalance.RebalanceError as error:
            if "No threshold is shown" not in str(error):
                raise
            return None
    model.save(fresh.with_name("model.rbm"))
    return model.expected, rebalance.load_model(fresh.with_name("model.rbm")).predict(fresh), bool(caught)


def shares(predictions: pd.DataFrame, y: pd.Series) -> dict[str, float]:
    flagged = predictions.prediction == 1
    return {"flagged": flagged.mean(), "precision": y[flagged].mean(), "recall": flagged[y == 1].mean()}


def one_table(seed: int) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    population, metric = Population.of(seed), list(SCORERS)[seed // 8 % 2]
    fresh, precision = population.draw(FRESH_ROWS, 1), LIFT * population.positive_share
    with tempfile.TemporaryDirectory() as scratch:
        file, later = Path(scratch, "train.csv"), Path(scratch, "later.csv")
        population.draw(population.rows, 0).to_csv(file, index=False)
        fresh.to_csv(later, index=False)
        group = {"group": "customer"} if "customer" in fresh else {}
        advice = rebalance.advise(file, "y", positive=1, metric=metric, effort="quick", jobs=1, **group)
        budget = fitted(advice, later, top="5%")
        for_recall = fitted(advice, later, min_recall=RECALL, confidence="90%")
        for_precision = fitted(advice, later, min_precision=precision, confidence="90%")
    assert budget is not None
    (expected, predictions, warned), (low, high) = budget, advice.estimate_interval
    actual, scores = shares(predictions, fresh.y), predictions.score
    covers = {
        name: expected[f"{name}_interval"][0] <= actual[name] <= expected[f"{name}_interval"][1] for name in actual
    }
    is_far = not covers["flagged"] and not 1 / FAR <= actual["flagged"] / expected["flagged"] <= FAR
    figures = {
        "silent": (is_far or scores.nunique() == 1) and not warned,
        "warned": warned,
        "covers_estimate": low <= SCORERS[metric](fresh.y, scores) <= high,
        **{f"covers_{name}": is_covered for name, is_covered in covers.items()},
        "flagged_ratio": actual["flagged"] / expected["flagged"],
    }
    precisions, recalls, thresholds = precision_recall_curve(fresh.y, scores)
    if for_recall:
        actual, least = shares(for_recall[1], fresh.y), (scores >= thresholds[recalls[:-1] >= RECALL].max()).mean()
        figures |= {"recall_met": actual["recall"] >= RECALL, "recall_price": actual["flagged"] / least}
    if for_precision:
        actual, most = shares(for_precision[1], fresh.y), recalls[precisions >= precision].max()
        figures |= {"precision_met": actual["precision"] >= precision, "precision_price": actual["recall"] / most}
    shown = {name: round(float(value), 2) for name, value in figures.items()}
    print(seed, sorted(population.traits), advice.recommended["machine"], shown, file=sys.stderr)
    return figures


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("--tables", type=int, default=64)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.tables)
    found = pd.DataFrame(Parallel(n_jobs=-1)(delayed(one_table)(seed) for seed in seeds)).astype(float)

    def counted(column: str) -> str:
        return f"{found[column].sum():.0f} of {found[column].count()} ({found[column].mean():.0%})"

    print(f"Constant, or flagging far from what `fit` said, with no warning: {counted('silent')}")
    print(f"  `fit` warned on {counted('warned')}")
    print(
        f"  fresh rows flagged, over the share said: {np.round(found.flagged_ratio.quantile([0, 0.5, 1]).tolist(), 2)}"
    )
    for name in ("estimate", "flagged", "precision", "recall"):
        print(f"The 95% interval covers the saved model's {name}: {counted(f'covers_{name}')}")
    print(f"At 90% confidence, a recall of {RECALL:.0%} is met in {counted('recall_met')} runs that were not refused")
    print(f"  in the median, they flag {found.recall_price.median():.2f} times the least that would do")
    print(f"A precision of {LIFT} times the share of positives is met in {counted('precision_met')}")
    print(f"  in the median, they find {found.precision_price.median():.2f} times the most that could be found")


if __name__ == "__main__":
    main()
