"""The time to score one row through a blend, as a dictionary and as a data frame, as ratios within one run.

    python scripts/benchmarks/one_row.py [FILE TARGET]...

Without arguments, the tables are simulated. If REBALANCE_OTHER names another checkout, that one trains the models
and is timed on the frames, so that both score the very same model.
"""

import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from arguments import parser_of
from timing import median_seconds

import rebalance

OTHER = os.environ.get("REBALANCE_OTHER")
TRAINING_ROWS, DICTIONARIES, FRAMES, TURNS = 3000, 300, 30, 3


def simulated_tables() -> Iterator[tuple[str, pd.DataFrame, str]]:
    random, rows = np.random.default_rng(0), TRAINING_ROWS + DICTIONARIES
    x = random.normal(size=(rows, 30))
    risk = x[:, 0] + x[:, 1] * x[:, 2] + random.logistic(size=rows) / 2
    numbers = pd.DataFrame(x.round(3)).add_prefix("v").assign(y=(risk > np.quantile(risk, 0.96)).astype(int))
    yield "30 numbers (simulated)", numbers, "y"
    mixed = numbers.assign(**{f"v{i}": random.choice(list("abcdefgh"), rows) for i in range(10, 29)})
    days = np.datetime64("2023-01-01") + random.integers(700, size=rows)
    mixed = mixed.assign(v29=days.astype(str), v3=mixed.v3.where(random.random(rows) > 0.1))
    yield "10 numbers, 19 categories and a date (simulated)", mixed, "y"


def users_tables(arguments: list[str]) -> Iterator[tuple[str, pd.DataFrame, str]]:
    for file, target in zip(arguments[::2], arguments[1::2], strict=True):
        yield Path(file).name, pd.read_csv(file).sample(frac=1, random_state=0), target


def row_seconds(model: rebalance.Model, rows: list[Any]) -> float:
    with warnings.catch_warnings(action="ignore"):
        return median_seconds(model.predict, rows)


def in_other(*arguments: str | Path) -> str:
    """Run Python on the other checkout, or on this one if there is none."""
    environment = os.environ | ({"PYTHONPATH": OTHER} if OTHER else {})
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=environment, cwd=OTHER, capture_output=True, text=True, check=True).stdout


def time_frames(folder: Path) -> None:
    fresh = pd.read_parquet(folder / "fresh.parquet")
    print(row_seconds(rebalance.load_model(folder / "model.rbm"), [fresh.iloc[[row]] for row in range(FRAMES)]))


def measured(table: pd.DataFrame, target: str, folder: Path) -> tuple[float, float]:
    """The seconds for a dictionary and for a frame."""
    table.iloc[DICTIONARIES:].head(TRAINING_ROWS).to_csv(folder / "rows.csv", index=False)
    (fresh := table.head(DICTIONARIES).drop(columns=target)).to_parquet(folder / "fresh.parquet")
    in_other("-m", "rebalance", "advise", folder / "rows.csv", "--target", target, "--out", folder / "results")
    (study,) = (folder / "results").glob("*/manifest.json")
    in_other("-m", "rebalance", "fit", study.parent, "--setting", "machine=blend", "--out", folder / "model.rbm")
    model, rows = rebalance.load_model(folder / "model.rbm"), fresh.to_dict("records")
    turns = [(row_seconds(model, rows), float(in_other(__file__, "--frames", folder))) for _ in range(TURNS)]
    return tuple(np.median(turns, axis=0))


def main(arguments: list[str]) -> None:
    print(f"| Table | A dictionary | A frame{' in the other checkout' if OTHER else ''} | Ratio |\n|---|--:|--:|--:|")
    for name, table, target in users_tables(arguments) if arguments else simulated_tables():
        with tempfile.TemporaryDirectory() as folder:
            row, frame = measured(table, target, Path(folder))
        print(f"| {name} | {1000 * row:.2f} ms | {1000 * frame:.1f} ms | {frame / row:.0f} |", flush=True)


if __name__ == "__main__":
    parser = parser_of(__doc__)
    parser.add_argument("tables", nargs="*", metavar="FILE TARGET")
    parser.add_argument("--frames", type=Path, metavar="FOLDER", help="time only frames, as the other checkout does")
    asked = parser.parse_args()
    if asked.frames:
        time_frames(asked.frames)
    else:
        main(asked.tables)
