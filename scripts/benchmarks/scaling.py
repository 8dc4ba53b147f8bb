"""Time and peak memory as the data grows, and memory over a long study. All data here is simulated.

    python scripts/benchmarks/scaling.py

Each size runs in one process: both linear machines at C = 100 and mixture ratios 0, 1 and all, on one split.
"""

import tempfile
from pathlib import Path

import numpy as np
from arguments import parser_of
from scipy import sparse
from timing import REBALANCE, Measurement, measure

SIZES = {"1x Reuters": (12_902, 23_575), "10x Reuters": (129_020, 75_000), "1,000,000 rows": (1_000_000, 100_000)}
WORDS_PER_ROW = 50
SWEEP = "machine: [hsvm1, hsvm2]\nbalancing: {mode: mixture, ratios: [0, 1, all]}\nsplits: {repeats: 1}\n"
LONG_STUDY = (
    "dataset: {name: s1, rows: 1500}\nmachine: [hsvm1, hsvm2]\nC: [0.1, 1, 10, 100, 1000]\n"
    "balancing: {mode: mixture, ratios: [0, 1, 5, 10, all]}\nsplits: {repeats: 200}\n"
)


def write_text_like(path: Path, rows: int, columns: int) -> int:
    """Word presence with Zipf's law. The top 1% of a noisy linear score is positive. Returns the non-zeros."""
    random = np.random.default_rng(0)
    popularity = 1 / (np.arange(columns) + 10.0) ** 1.1
    words = random.choice(columns, rows * WORDS_PER_ROW, p=popularity / popularity.sum())
    x = sparse.csr_matrix((np.ones(len(words)), words, np.arange(rows + 1) * WORDS_PER_ROW), (rows, columns))
    x.sum_duplicates()
    x.data[:] = 1
    score = x @ (random.normal(size=columns) * (np.arange(columns) < 300)) + random.normal(0, 0.7, rows)
    np.savez(path, data=x.data, indices=x.indices, indptr=x.indptr, shape=x.shape, y=score > np.quantile(score, 0.99))
    return int(x.nnz)


def run(spec: str, folder: Path) -> Measurement:
    (folder / "study.yaml").write_text(spec)
    return measure(
        [*REBALANCE, "run", folder / "study.yaml", "--out", folder, "--no-plot", "--jobs", "1", "--overwrite"]
    )


def main() -> None:
    print("| Size (simulated) | Rows x columns | Non-zeros | Time | Peak memory |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        folder, first = Path(scratch), None
        for name, (rows, columns) in SIZES.items():
            entries = write_text_like(folder / "data.npz", rows, columns)
            result = run("dataset: data.npz\n" + SWEEP, folder)
            figures = np.array([entries / 1e6, result.seconds, max(result.megabytes)])
            first = figures if first is None else first
            cells = [
                f"{value:,.1f} {unit} ({ratio:.1f}x)"
                for value, unit, ratio in zip(figures, ("M", "s", "MB"), figures / first, strict=True)
            ]
            print(f"| {name} | {rows:,} x {columns:,} | {' | '.join(cells)} |", flush=True)
        memory = run(LONG_STUDY, folder).megabytes
    early, late = (max(part) for part in np.array_split(memory, 4)[1::2])
    print(
        f"\nOver 10,000 fits, peak memory in the last quarter "
        f"is {late / early:.2f}x that of the second ({late:.0f} MB)."
    )


if __name__ == "__main__":
    parser_of(__doc__).parse_args()
    main()
