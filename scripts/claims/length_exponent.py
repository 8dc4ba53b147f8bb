"""Measure how the odds of being a hit grow with a gene's number of features, on the real yeast screens.

    python scripts/claims/length_exponent.py

The odds are taken to grow as (features + 1)^a, so a is the slope of a logistic regression on log(features + 1).
Its mean over the screens is the one parameter of the simulated AHR stand-in. The data is described in docs/data.md.
"""

import argparse

import numpy as np
from sklearn.linear_model import LogisticRegression

from rebalance.data.builtin import yeast
from rebalance.data.source import Source, Task


def exponent(screen: str) -> float:
    dataset = yeast.load(Source("yeast", Task(screen, (screen,))))
    regression = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    return float(regression.fit(np.log1p(dataset.lengths)[:, None], dataset.positive).coef_.item())


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    found = np.array([exponent(screen) for screen in yeast.screens()])
    print(
        f"Over {len(found)} screens, the exponent has a mean of {found.mean():.2f} and a median of "
        f"{np.median(found):.2f}. It runs from {found.min():.2f} to {found.max():.2f}."
    )
