"""Simulation studies: their speed against a plain loop, their growth with the draws, and the coverage of their errors.

All data is simulated. Times are the processor time of whole commands, with their workers.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import draws_peer as peer
import yaml
from arguments import run_parts
from timing import REBALANCE, measure, processor_seconds

from rebalance.results.folder import StudyFolder

DRAWS, STUDIES, DRAWS_OF_A_STUDY = 500, 200, 50
SCENARIO = {"name": "logistic", "columns": peer.COLUMNS, "true_aroc": peer.TRUE_AROC}
FIXED_SCORER = """
class Total:
    def fit(self, X, y):
        return self

    def decision_function(self, X):
        return X.sum(axis=1)
"""


def command(folder: str, name: str, **spec: Any) -> list[str | Path]:
    path = Path(folder, f"{name}.yaml")
    path.write_text(yaml.safe_dump(spec))
    return [*REBALANCE, "run", path, "--out", folder]


def logistic_study(folder: str, name: str, draws: int, balancing: list[str]) -> list[str | Path]:
    dataset = SCENARIO | {"rows": peer.ROWS, "positive_share": peer.POSITIVE_SHARE}
    splits = {"draws": draws, "test_rows": peer.TEST_ROWS}
    return command(folder, name, dataset=dataset, splits=splits, machine="logistic", balancing=balancing)


def speed() -> Iterator[str]:
    loop = processor_seconds([sys.executable, peer.__file__, str(DRAWS)])
    yield f"{DRAWS} draws of {len(peer.SAMPLERS)} fits. The plain loop: {loop:.1f} s"
    with tempfile.TemporaryDirectory() as folder:
        for name, options in (("without figures", ["--no-plot"]), ("with figures", [])):
            seconds = processor_seconds([*logistic_study(folder, name, DRAWS, list(peer.SAMPLERS)), *options])
            yield f"rebalance, {name}: {seconds:.1f} s, {loop / seconds:.2f} times as fast"


def growth() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        few, many = (
            measure([*logistic_study(folder, str(draws), draws, ["none"]), "--no-plot"]) for draws in (300, 3000)
        )
    memory = max(many.megabytes) / max(few.megabytes)
    yield f"3,000 draws against 300: {many.seconds / few.seconds:.1f} times as long, {memory:.2f} times the memory"


def coverage() -> Iterator[str]:
    """The sum of the columns ranks as the true probabilities do, so its AROC is the generator's `true_aroc`."""
    with tempfile.TemporaryDirectory() as folder:
        plugin = Path(folder, "fixed_scorer.py")
        plugin.write_text(FIXED_SCORER)
        dataset = SCENARIO | {"rows": 20, "positive_share": 0.1}
        splits = {"draws": DRAWS_OF_A_STUDY, "test_rows": 200, "seed": list(range(STUDIES))}
        study = command(folder, "coverage", dataset=dataset, splits=splits, machine="fixed_scorer.Total")
        processor_seconds([*study, "--no-plot", "--plugin", plugin])
        rows = StudyFolder(Path(folder, "coverage")).summary
    covered = sum(abs(float(row["aroc_mean"]) - peer.TRUE_AROC) <= 1.96 * float(row["aroc_se"]) for row in rows)
    yield f"The mean ± 1.96 errors covers the truth in {covered} of {len(rows)} studies of {DRAWS_OF_A_STUDY} draws"


if __name__ == "__main__":
    run_parts({"speed": speed, "growth": growth, "coverage": coverage}, __doc__)
