"""Count how often `rebalance advise` names a winner on simulated data whose labels are pure noise.

    python scripts/false_winners.py [--sets 40] [--metric aroc]

Exits with 1 if that happens on more than 10% of the sets.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from processes import REBALANCE


def advise_on_noise(seed: int, metric: str) -> dict:
    random = np.random.default_rng(seed)
    rows, columns = int(random.choice([300, 500, 800])), int(random.choice([3, 10, 30]))
    positives = max(12, round(rows * random.choice([0.03, 0.05, 0.1])))
    table = np.column_stack([random.normal(size=(rows, columns)), random.permutation(rows) < positives])
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "noise.csv")
        np.savetxt(file, table, "%.5g", ",")
        command = [*REBALANCE, "advise", file, "--metric", metric, "--json", "--jobs", "1", "--out", folder]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sets", type=int, default=40)
    parser.add_argument("--metric", default="aroc")
    arguments = parser.parse_args()
    jobs = (delayed(advise_on_noise)(seed, arguments.metric) for seed in range(arguments.sets))
    verdicts = Parallel(n_jobs=-1, prefer="threads")(jobs)
    winners = sum(verdict["beats_baseline"] for verdict in verdicts)
    estimate = np.mean([verdict["estimate"] for verdict in verdicts])
    print(
        f"False winners: {winners} of {len(verdicts)} simulated noise sets. "
        f"Mean {arguments.metric} promised: {estimate:.3f}."
    )
    sys.exit(int(winners > 0.1 * len(verdicts)))


if __name__ == "__main__":
    main()
