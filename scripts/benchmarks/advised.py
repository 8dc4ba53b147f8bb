"""`advise`, `fit` and `predict` on arrays, in this process and without the figures."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from scipy import sparse
from timing import Stopwatch

from rebalance.advisor import candidates, planning
from rebalance.advisor.planning import plan_advice
from rebalance.advisor.request import Request
from rebalance.advisor.verdict import verdict_object
from rebalance.data.loading import Loader
from rebalance.model.training.choice import choose
from rebalance.model.training.thresholds import Goal
from rebalance.model.training.train import train
from rebalance.results.folder import StudyFolder
from rebalance.stats.paired import corrected_t_test
from rebalance.study.run.runner import RunOptions, run_study
from rebalance.verdict.findings import Findings, examine
from rebalance.verdict.selection import Pairing


@dataclass(frozen=True)
class Advised:
    verdict: dict[str, Any]
    scores: np.ndarray | None  # of the held-out rows
    trouble: str
    findings: Findings  # whose folder lasts until the next is asked for
    seconds: float  # of processor time


def with_bagged_boosting(*arguments: Any, **keywords: Any) -> list[dict[str, Any]]:
    blocks = candidates.candidate_blocks(*arguments, **keywords)
    boosting = next(block for block in blocks if "boosting" in str(block["machine"]))
    return [*blocks, boosting | {"balancing": {"mode": "bagging", "members": 10}}]


def width_over_splits(pairing: Pairing, overlap: float) -> float:
    """Of the interval that the corrected t-test gives for the same difference."""
    test = corrected_t_test(pairing.rebalanced.test_scores - pairing.plain.test_scores, overlap)
    return test.high - test.low if test else 0.0


def write_rows(path: Path, x: Any, y: np.ndarray) -> Path:
    if isinstance(x, pd.DataFrame):
        x.assign(y=y.astype(int)).to_csv(path := path.with_suffix(".csv"), index=False)
    elif sparse.issparse(x):
        np.savez(path, data=x.data, indices=x.indices, indptr=x.indptr, shape=x.shape, y=y.astype(int))
    else:
        np.savez(path, X=x, y=y.astype(int))
    return path


def advised(
    x: Any,
    y: np.ndarray,
    held_x: Any,
    metric: str,
    variants: Sequence[str] = ("usual",),
    effort: str = "normal",
    **reading: str,
) -> Iterator[Advised]:
    """Once for each of `usual`, `svm-only` and `bagging`. They share a folder, so `svm-only` needs no race."""
    with tempfile.TemporaryDirectory() as scratch:
        file = write_rows(Path(scratch, "rows.npz"), x, y)
        for variant in variants:
            loader, request = (
                Loader(),
                Request(file, {"positive": "1", **reading}, metric, effort, variant == "svm-only"),
            )
            blocks = with_bagged_boosting if variant == "bagging" else candidates.candidate_blocks
            with mock.patch.object(planning, "candidate_blocks", blocks):
                plan, _ = plan_advice(request, Path(scratch), loader)
            folder, watch = Path(scratch, plan.loaded.name), Stopwatch(processor=True)
            outcome = run_study(plan, folder, RunOptions(jobs=1, plot=False))
            scores, seconds = None, watch.seconds()
            if held_x is not None:
                model = train(plan, choose(plan, [], folder), loader, Goal()).model
                scores = model.scores(sparse.csr_matrix(held_x, dtype=float))
            findings = examine(StudyFolder(folder))
            yield Advised(verdict_object(findings), scores, outcome.trouble, findings, seconds)
