"""How often `evaluate --against --fail-if-worse` fails, on simulated rows.

Each model is trained on one column. Columns a and b tell equally much, so their models are equally good, and
column c tells less. With groups, a group's rows share their label and most of their noise.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import rebalance
from rebalance.model import assessment

SHIFTS = {"a": 1.5, "b": 1.5, "c": 0.9}  # of the positives, in deviations: AROC 0.86, 0.86 and 0.74
NEGATIVES_PER_POSITIVE = 9


def simulated(random: np.random.Generator, positives: int, group_size: int) -> pd.DataFrame:
    groups = (1 + NEGATIVES_PER_POSITIVE) * positives // group_size
    group = np.repeat(np.arange(groups), group_size)
    label = (group < positives // group_size).astype(int)

    def noise() -> np.ndarray:
        return np.sqrt(0.8) * random.normal(size=groups)[group] + np.sqrt(0.2) * random.normal(size=len(group))

    common = noise()
    columns = {name: shift * label + (common + noise()) / np.sqrt(2) for name, shift in SHIFTS.items()}
    return pd.DataFrame(columns | {"person": [f"p{number}" for number in group], "y": label})


def trained(folder: Path, rows: pd.DataFrame, column: str) -> rebalance.Model:
    rows[[column, "person", "y"]].to_csv(folder / f"{column}.csv", index=False)
    spec = folder / f"{column}.yaml"
    spec.write_text(f"dataset: {{path: {column}.csv, target: y, group: person}}\nmachine: logistic\nC: 1\n")
    return rebalance.fit(spec, results=folder / "results")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="fresh files for each line")
    runs, random = parser.parse_args().runs, np.random.default_rng(0)
    warnings.simplefilter("ignore")
    assessment.RESAMPLES = 2  # each model's own intervals take most of the time, and play no part in the comparison
    with tempfile.TemporaryDirectory() as folder:
        models = {column: trained(Path(folder), simulated(random, 100, 1), column) for column in SHIFTS}
    print(f"Simulated data, {runs} runs a line.\npositives  group size  fails if equal  fails if worse")
    for positives, size in ((20, 1), (50, 1), (200, 1), (20, 2), (50, 5), (200, 5)):
        passed = [
            [models[new].evaluate(rows, against=models["a"], fail_if_worse=True).passed for new in "bc"]
            for rows in (simulated(random, positives, size) for _ in range(runs))
        ]
        equal, worse = 1 - np.mean(passed, axis=0)
        print(f"{positives:9}  {size:10}  {equal:14.1%}  {worse:14.1%}", flush=True)


if __name__ == "__main__":
    main()
