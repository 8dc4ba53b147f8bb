"""The plain loop that draws.py compares with: scikit-learn and imbalanced-learn, at their defaults, on one thread."""

import sys

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from scipy.special import ndtri
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, balanced_accuracy_score, roc_auc_score
from threadpoolctl import threadpool_limits

ROWS, TEST_ROWS, COLUMNS, POSITIVE_SHARE, TRUE_AROC = 2000, 2000, 8, 0.05, 0.8
SAMPLERS = {"none": None, "undersample": RandomUnderSampler, "oversample": RandomOverSampler, "smote": SMOTE}


def simulated(rows: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    y = (random.permutation(rows) < rows * POSITIVE_SHARE).astype(int)
    return random.normal(size=(rows, COLUMNS)) + np.sqrt(2 / COLUMNS) * ndtri(TRUE_AROC) * y[:, None], y


def main(draws: int) -> None:
    results: dict[str, list[tuple[float, float, float]]] = {mode: [] for mode in SAMPLERS}
    for draw in range(draws):
        random = np.random.default_rng(draw)
        train, (x, y) = simulated(ROWS, random), simulated(TEST_ROWS, random)
        for mode, sampler in SAMPLERS.items():
            rows = sampler(random_state=draw).fit_resample(*train) if sampler else train
            scores = LogisticRegression().fit(*rows).decision_function(x)
            measures = roc_auc_score(y, scores), average_precision_score(y, scores)
            results[mode].append((*measures, balanced_accuracy_score(y, scores > 0)))
    for mode, values in results.items():
        print(mode, np.mean(values, axis=0), np.std(values, axis=0, ddof=1) / np.sqrt(draws))


if __name__ == "__main__":
    with threadpool_limits(1):
        main(int(sys.argv[1]))
