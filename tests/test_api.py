from pathlib import Path

import numpy as np
import pytest
from helpers import write

import rebalance


def test_the_public_names():
    expected = {"run", "Results", "RebalanceError", "HomogeneousSVC", "HybridEnsembleClassifier", "__version__"}
    expected |= {"advise", "Advice", "load_model", "Model", "rank", "Report", "check", "fit", "load_results", "screen"}
    assert {name for name in rebalance.__all__ if getattr(rebalance, name)} == expected
    results = rebalance.run(write("s.yaml", "dataset: s3\nsplits: {repeats: 2}"), out="kept", jobs=1)
    assert results.summary.aroc_mean[0] == pytest.approx(results.runs.aroc.mean(), abs=1e-6)
    assert len(rebalance.run({"dataset": "s3", "C": np.array([1, 2]), "splits": {"repeats": 1}}, jobs=1).runs) == 2
    assert results.folder == Path("kept/s")
