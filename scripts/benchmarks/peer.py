"""The scikit-learn and imbalanced-learn script that `studies.py` times rebalance against.

It imports nothing from rebalance. It is handed its matrix and row indices ready-made, uses joblib on all
cores, and writes one (AROC or BCR, objective) pair per fit.

    python scripts/benchmarks/peer.py WORKLOAD_FOLDER TOLERANCE|default
"""

import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from arguments import parser_of
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.svm import SVC, LinearSVC, OneClassSVM

Task = dict[str, Any]
Result = tuple[float, float]
NO_CAP = 2**31 - 1
HARD_MARGIN = 1e12


def linear(x: Any, y: Any, train: Any, test: Any, task: Task, tolerance: float | None) -> list[Result]:
    """The bias is a column, and every other row is mirrored so that one class can train."""
    labels = np.where(y[train], 1.0, -1.0)
    mirror = np.resize([1.0, -1.0], len(train)) if np.ptp(labels) == 0 else np.ones(len(train))
    rows = sparse.diags(mirror) @ x[train]
    options = {} if tolerance is None else {"dual": True, "tol": tolerance, "max_iter": NO_CAP}
    loss = "hinge" if task["power"] == 1 else "squared_hinge"
    w = LinearSVC(C=task["C"] / 2, loss=loss, fit_intercept=False, **options).fit(rows, labels * mirror).coef_[0]
    shortfall = np.maximum(0, 1 - labels * mirror * (rows @ w))
    return [(roc_auc_score(y[test], x[test] @ w), w @ w + task["C"] * (shortfall ** task["power"]).sum())]


def polynomial(x: Any, y: Any, train: Any, test: Any, task: Task, tolerance: float | None) -> list[Result]:
    """Training on z and -z forces libsvm's bias to 0. The squared hinge is a hard margin on G + I / C."""
    rows, labels, C = x[train, :-1].toarray(), np.where(y[train], 1.0, -1.0), task["C"]
    gram = ((rows @ rows.T) ** task["degree"] + 1) * np.outer(labels, labels)
    ridged = gram + np.eye(len(train)) / C * (task["power"] == 2)
    options = {} if tolerance is None else {"tol": tolerance}
    machine = SVC(C=C / 4 if task["power"] == 1 else HARD_MARGIN, kernel="precomputed", cache_size=1000, **options)
    machine.fit(np.block([[ridged, -ridged], [-ridged, ridged]]), np.repeat([1, -1], len(train)))
    beta = np.bincount(machine.support_ % len(train), np.abs(machine.dual_coef_[0]), len(train))
    scores = ((x[test, :-1].toarray() @ rows.T) ** task["degree"] + 1) @ (beta * labels)
    shortfall = np.maximum(0, 1 - gram @ beta)
    return [(roc_auc_score(y[test], scores), beta @ gram @ beta + C * (shortfall ** task["power"]).sum())]


def table1(x: Any, y: Any, train: Any, test: Any, task: Task, tolerance: float | None) -> list[Result]:
    """One split's ten rows of Table 1, on the same grids. The four rules share their base fits."""
    from imblearn.over_sampling import SMOTE, RandomOverSampler
    from imblearn.pipeline import Pipeline
    from imblearn.under_sampling import RandomUnderSampler
    from sklearn.model_selection import GridSearchCV, StratifiedKFold
    from sklearn.preprocessing import StandardScaler

    features = x[:, :-1].toarray()
    features = StandardScaler().fit(features[train]).transform(features)
    rows, labels, probes = features[train], y[train], features[test]
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    grid = {"svc__C": task["C_grid"], "svc__gamma": np.array(task["gamma_factors"]) / rows.var(axis=0).sum()}
    smote = SMOTE(k_neighbors=int(np.clip(labels.sum() * 2 // 3 - 1, 1, 5)), random_state=0)
    samplers = [RandomOverSampler(random_state=0), RandomUnderSampler(random_state=0), smote]
    modes = [("passthrough", None), ("passthrough", "balanced"), *((sampler, None) for sampler in samplers)]
    tuned = [
        GridSearchCV(
            Pipeline([("sample", sampler), ("svc", SVC(class_weight=weight))]),
            grid,
            scoring="balanced_accuracy",
            cv=folds,
        )
        .fit(rows, labels)
        .best_estimator_
        for sampler, weight in modes
    ]
    one_class = _tuned_one_class(rows[~labels], task)
    predictions = [one_class.predict(probes) < 0, *(machine.predict(probes) for machine in tuned)]
    predictions += _fused(tuned[3], one_class, rows, labels, folds, probes)
    return [(balanced_accuracy_score(y[test], predicted), 0.0) for predicted in predictions]


def _tuned_one_class(majority: Any, task: Task) -> OneClassSVM:
    from sklearn.model_selection import GridSearchCV, KFold

    margin = 0.1 * np.ptp(majority, axis=0)
    low, high = majority.min(axis=0) - margin, majority.max(axis=0) + margin
    outliers = np.random.default_rng(0).uniform(low, high, (500, len(low)))

    def against_outliers(machine: OneClassSVM, held: Any, _: Any = None) -> float:
        return (np.mean(machine.predict(held) > 0) + np.mean(machine.predict(outliers) < 0)) / 2

    grid = {"nu": task["nu_grid"], "gamma": np.array(task["gamma_factors"]) / majority.var(axis=0).sum()}
    folds = KFold(3, shuffle=True, random_state=0)
    return GridSearchCV(OneClassSVM(), grid, scoring=against_outliers, cv=folds).fit(majority).best_estimator_


def _fused(two_class: Any, one_class: Any, rows: Any, labels: Any, folds: Any, probes: Any) -> list[Any]:
    from sklearn.base import clone
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
    from sklearn.linear_model import LogisticRegression
    from sklearn.neighbors import NearestCentroid

    scores = np.empty((len(rows), 2))
    for train, held in folds.split(rows, labels):
        scores[held, 0] = clone(two_class).fit(rows[train], labels[train]).decision_function(rows[held])
        scores[held, 1] = clone(one_class).fit(rows[train][~labels[train]]).decision_function(rows[held])
    sigmoids = [LogisticRegression(class_weight="balanced").fit(column[:, None], labels) for column in scores.T]

    def posteriors(columns: Any) -> Any:
        return np.column_stack([s.predict_proba(c[:, None])[:, 1] for s, c in zip(sigmoids, columns, strict=True)])

    known = posteriors(scores.T)
    new = posteriors([two_class.decision_function(probes), one_class.decision_function(probes)])
    even = [0.5, 0.5]
    rules = [
        NearestCentroid(),
        LinearDiscriminantAnalysis(priors=even),
        QuadraticDiscriminantAnalysis(priors=even, reg_param=1e-3),
    ]
    return [new.mean(axis=1) > 0.5, *(rule.fit(known, labels).predict(new) for rule in rules)]


def run_tasks(x: Any, tasks: list[tuple[Task, Any, Any, Any]], tolerance: float | None) -> list[list[Result]]:
    warnings.simplefilter("ignore")
    kinds = {"linear": linear, "polynomial": polynomial, "table1": table1}
    return [kinds[task["kind"]](x, y, train, test, task, tolerance) for task, y, train, test in tasks]


def main(folder: Path, tolerance: float | None) -> None:
    batches = json.loads((folder / "batches.json").read_text())
    arrays = dict(np.load(folder / "rows.npz"))
    matrices = {name: sparse.load_npz(folder / f"{name}.npz") for name in {batch["matrix"] for batch in batches}}
    results = Parallel(n_jobs=-1)(
        delayed(run_tasks)(
            matrices[batch["matrix"]],
            [(task, *(arrays[task[key]] for key in ("y", "train", "test"))) for task in batch["tasks"]],
            tolerance,
        )
        for batch in batches
    )
    (folder / "peer.json").write_text(json.dumps([task for batch in results for task in batch]))


if __name__ == "__main__":
    parser = parser_of(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tolerance", type=lambda text: None if text == "default" else float(text))
    main(*vars(parser.parse_args()).values())
