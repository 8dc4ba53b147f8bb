"""`advise`, `fit` and `predict` on arrays, in this process and without the figures."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rebalance.advisor.planning import Request, plan_advice
from rebalance.advisor.verdict import verdict_object
from rebalance.analysis.findings import Findings, examine
from rebalance.data.loading import Loader
from rebalance.deploy.choice import choose
from rebalance.deploy.thresholds import Goal
from rebalance.deploy.train import train
from rebalance.results.folder import StudyFolder
from rebalance.study.runner import RunOptions, run_study


@dataclass(frozen=True)
class Advised:
    verdict: dict[str, Any]
    scores: np.ndarray | None  # of the held-out rows
    trouble: str
    findings: Findings  # whose folder lasts until the next is asked for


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
    svm_only: Sequence[bool] = (False,),
    effort: str = "normal",
    **reading: str,
) -> Iterator[Advised]:
    """Once for each value of `svm_only`. They share a folder, so the second reuses the SVMs' races."""
    with tempfile.TemporaryDirectory() as scratch:
        file = write_rows(Path(scratch, "rows.npz"), x, y)
        for only in svm_only:
            loader = Loader()
            plan, _ = plan_advice(
                Request(file, {"positive": "1", **reading}, metric, effort, only), Path(scratch), loader
            )
            folder = Path(scratch, plan.loaded.name)
            outcome = run_study(plan, folder, RunOptions(jobs=1, plot=False))
            scores = None
            if held_x is not None:
                model = train(plan, choose(plan, [], folder), loader, Goal()).model
                scores = model.scores(sparse.csr_matrix(held_x, dtype=float))
            findings = examine(StudyFolder(folder))
            yield Advised(verdict_object(findings), scores, outcome.trouble, findings)
