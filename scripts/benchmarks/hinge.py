"""Time single `hsvm1` fits at C = 100 against ReHLine, in processor seconds on one thread.

    uv run --with rehline python scripts/benchmarks/hinge.py

ReHLine runs at its defaults, and then with ten times as many passes each time, until its objective is within 1e-6
of the optimum or it has taken twice as long as rebalance.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from arguments import parser_of
from rehline import plqERM_Ridge
from scipy import sparse
from sklearn.preprocessing import scale
from timing import timed

from rebalance import HomogeneousSVC
from rebalance.data.builtin import BUILT_IN, yeast
from rebalance.data.source import Source, Task
from rebalance.solvers.threads import single_threaded

C, WORDS_PER_ROW = 100.0, 20
NOISY_SIZES = ((6000, 1000), (20_000, 2000), (12_000, 2500), (24_000, 5000))


def noisy(rows: int, columns: int) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Random words, and one column that is set in 70% of the positives and 20% of the negatives."""
    random = np.random.default_rng(0)
    y = random.random(rows) < 0.1
    words = random.integers(1, columns, rows * WORDS_PER_ROW)
    x = sparse.csr_matrix((np.ones(len(words)), words, np.arange(rows + 1) * WORDS_PER_ROW), (rows, columns)).tolil()
    x[np.flatnonzero(random.random(rows) < np.where(y, 0.7, 0.2)), 0] = 1
    return sparse.csr_matrix(x.tocsr() != 0, dtype=float), y


def problems() -> Iterator[tuple[str, Any, np.ndarray]]:
    for size in NOISY_SIZES:
        yield "Noisy words (simulated)", *noisy(*size)
    table = BUILT_IN["imblearn/mammography"].load(Source("imblearn/mammography"))
    yield "Mammography", scale(table.x.toarray()), table.positive
    screen = next(iter(yeast.screens()))
    genes = BUILT_IN["yeast"].load(Source("yeast", Task(screen, (screen,))))
    yield "A yeast screen", genes.x, genes.positive


def compare(name: str, x: Any, y: np.ndarray) -> str:
    seconds, ours = timed(HomogeneousSVC(C, loss="hinge").fit, x, y, processor=True)
    rows, signs = np.column_stack([x.toarray() if sparse.issparse(x) else x, np.ones(len(y))]), np.where(y, 1.0, -1.0)

    def peer(**options: Any) -> tuple[float, float]:
        spent, fitted = timed(plqERM_Ridge(loss={"name": "svm"}, C=C / 2, **options).fit, rows, signs, processor=True)
        w = fitted.coef_
        return spent / seconds, (w @ w + C * np.maximum(0, 1 - signs * (rows @ w)).sum()) / ours.objective_ - 1

    (usual, usual_excess), passes = peer(), 1000
    ratio, excess = usual, usual_excess
    while excess > 1e-6 and ratio < 2:
        passes *= 10
        ratio, excess = peer(max_iter=passes, tol=1e-7)
    exact = f"{ratio:.1f}x" if excess <= 1e-6 else f"over {ratio:.1f}x"
    return (
        f"| {name} | {x.shape[0]:,} x {x.shape[1]:,} | {seconds:.1f} s | {usual:.1f}x | {usual_excess:.1g} | {exact} |"
    )


def main() -> None:
    warnings.simplefilter("ignore")
    print("| Problem | Size | rebalance | ReHLine's defaults | Their objective error | ReHLine to 1e-6 |")
    print("|---|--:|--:|--:|--:|--:|")
    with single_threaded():
        for problem in problems():
            print(compare(*problem), flush=True)


if __name__ == "__main__":
    parser_of(__doc__).parse_args()
    main()
