"""One row through an exported blend in ONNX Runtime, against CatBoost's own `predict`. It needs CatBoost.

python scripts/benchmarks/export.py [FILE.csv:TARGET ...] [--effort quick]

Without files, it uses two simulated tables. Both sides get each row ready-made, in the form that is fastest for them.
"""

import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from arguments import parser_of
from catboost import CatBoostClassifier
from timing import median_seconds

import rebalance

ROWS, ROUNDS = 300, 7


def simulated(numbers: int, categories: int, levels: int, rows: int = 3000) -> pd.DataFrame:
    random = np.random.default_rng(0)
    x, codes = random.normal(size=(rows, numbers)), random.integers(levels, size=(rows, categories))
    risk = x[:, 0] * x[:, 1] + x[:, 2] + (codes[:, :3] % 3 == 0).sum(axis=1) + random.normal(size=rows)
    columns = {f"x{n}": x[:, n] for n in range(numbers)}
    columns |= {f"c{n}": [f"kind{code}" for code in codes[:, n]] for n in range(categories)}
    return pd.DataFrame(columns | {"y": (risk > np.quantile(risk, 0.92)).astype(int)})


def as_input(column: pd.Series, kind: str) -> np.ndarray:
    if kind == "tensor(string)":
        return column.astype("string").fillna("").to_numpy(object)
    if column.dtype.kind in "biuf":
        return column.to_numpy(float)
    return (pd.to_datetime(column) - pd.Timestamp(0)).dt.total_seconds().to_numpy()


def microseconds(score: Callable[[Any], Any], rows: Sequence[Any]) -> float:
    """The median over different rows."""
    return 1e6 * median_seconds(score, rows)


def compare(name: str, frame: pd.DataFrame, target: str, effort: str) -> None:
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        rebalance.advise(frame, target, effort=effort, repeats=2, out=scratch, jobs=1)
        (folder,) = (path.parent for path in Path(scratch).glob("*/summary.csv"))
        model, path = rebalance.fit(folder, setting={"machine": "blend"}, anyway=True), Path(scratch, "model.onnx")
        model.export(path)
        expected, size = model.predict(frame).probability.to_numpy(), path.stat().st_size
        import onnxruntime  # only now, since `export` has turned off its telemetry

        session = onnxruntime.InferenceSession(path)
    inputs = {given.name: as_input(frame[given.name], given.type) for given in session.get_inputs()}
    difference = np.abs(session.run(["probability"], inputs)[0] - expected).max()
    features, categories = pd.DataFrame(inputs), [key for key, values in inputs.items() if values.dtype == object]
    peer = CatBoostClassifier(cat_features=categories, verbose=False, allow_writing_files=False, thread_count=1)
    peer.fit(features, frame[target])
    as_lists = features[:ROWS].to_numpy(object).tolist()
    as_inputs = [{key: values[row : row + 1] for key, values in inputs.items()} for row in range(len(as_lists))]
    # The two take turns, so that a change in the machine's load falls on both.
    rounds = [
        (microseconds(lambda row: session.run(None, row), as_inputs), microseconds(peer.predict, as_lists))
        for _ in range(ROUNDS)
    ]
    ours, theirs = np.median(rounds, axis=0)
    print(f"{name}: {model!r}")
    print(
        f"| {name} | {len(inputs)} ({len(categories)}) | {size / 1e6:.1f} MB | {ours:.0f} µs | {theirs:.0f} µs "
        f"| {ours / theirs:.2f} | {difference:.0e} |",
        flush=True,
    )


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("tables", nargs="*", metavar="FILE.csv:TARGET")
    parser.add_argument("--effort", default="normal")
    arguments = parser.parse_args()
    print("| Table | Columns (categories) | File | ONNX Runtime | CatBoost | Ratio | Largest difference |")
    for file, _, target in (table.rpartition(":") for table in arguments.tables):
        compare(Path(file).name, pd.read_csv(file), target, arguments.effort)
    if not arguments.tables:
        compare("Numbers (simulated)", simulated(30, 0, 1), "y", arguments.effort)
        compare("Categories (simulated)", simulated(5, 10, 50), "y", arguments.effort)


if __name__ == "__main__":
    main()
