"""The claims of Raskutti and Kowalczyk, each decided by a rule on the shipped studies."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from claim_tools import Claim, Study, each, span, tally

FLAT = "`hsvm1` is often flat: see below."


def table(results: Path) -> str:
    """Each claim under both solvers. The stock one runs at its library's default tolerance."""
    rows = [["Where", "Claim", "Exact solver", "Stock solver", "Does the solver explain a failure?"], ["---"] * 5]
    for exact, stock in zip(claims(results, "exact"), claims(results, "stock"), strict=True):
        outcomes = (f"**{'' if claim.holds else 'not '}reproduced**: {claim.figure}" for claim in (exact, stock))
        rows.append([exact.source, exact.statement, *outcomes, _solvers_part(exact, stock)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _solvers_part(exact: Claim, stock: Claim) -> str:
    if exact.holds:
        return "" if stock.holds else "Yes: it fails only with the stock solver."
    return "Yes: it holds with the stock solver." if stock.holds else f"No: it fails under both. {exact.likely_reason}"


def claims(results: Path, solver: str) -> Iterator[Claim]:
    yield from reuters_proportions(Study(results, "reuters_proportions", solver=solver))
    yield from reuters_frequent(Study(results, "reuters_frequent", solver=solver))
    yield from synthetic(results, solver)


def reuters_proportions(study: Study) -> Iterator[Claim]:
    positives, negatives = study.means(ratio="0:1"), study.means(ratio="1:0")
    for name, ratio, means in (("Positives", "0:1", positives), ("Negatives", "1:0", negatives)):
        tests = [study.test(study.splits(task=task, ratio=ratio) - 0.5) for task in study.values("task")]
        clear = np.array([test is not None and test.low > 0 for test in tests])
        statement = f"{name} alone beat chance on all four Reuters topics (95% interval above 0.5)"
        reason = "For a rare topic, the negatives are nearly the whole corpus and say little about it."
        yield Claim("Fig. 2(a)", statement, f"{each(means)}; clear on {tally(clear)}", clear.all(), reason)
    mixed = np.minimum(study.means(ratio="0.2:1"), study.means(ratio="1:0.2"))
    wins = mixed > np.maximum(positives, negatives)
    reason = "On `interest`, a fifth of the positives against all negatives does worse than positives alone."
    yield Claim(
        "Fig. 2(a)",
        "20% of the other class is enough to beat both one-class ends",
        f"{tally(wins)} topics",
        wins.all(),
        reason,
    )
    both = study.means(ratio="1:1")
    reason = "`interest` is harder, and its nearly hard margin at C = 100 overfits."
    yield Claim("Fig. 2(a)", "Two-class AROC is close to 1 (0.95 or more)", each(both), both.min() >= 0.95, reason)


def reuters_frequent(study: Study) -> Iterator[Claim]:
    intact = study.means(drop_frequent=0)
    reason = "Positives alone are weaker, most of all on the union of five unrelated topics."
    yield Claim(
        "Fig. 5",
        "With all features, every classifier is very accurate (0.9 or more)",
        span(intact),
        intact.min() >= 0.9,
        reason,
    )

    def best_lead(machine: str, C: str) -> np.ndarray:
        one, two = (study.means(machine=machine, C=C, ratio=b).reshape(len(study.values("task")), -1) for b in (1, 0))
        return (one - two)[:, 1:].max(axis=1)

    for C in study.values("C"):
        lead = best_lead("hsvm2", C)
        statement = f"Once frequent words go, one-class `hsvm2` overtakes two-class on all four targets, at C = {C}"
        yield Claim("Fig. 5", statement, f"largest lead {each(lead, '+.2f')}", lead.min() > 0, "The lead depends on C.")
    first, second = (np.mean([best_lead(machine, C) for C in study.values("C")]) for machine in ("hsvm1", "hsvm2"))
    yield Claim(
        "Fig. 5",
        "That lead is clearest for `hsvm1`",
        f"{first:+.2f} against {second:+.2f} for `hsvm2`",
        first > second,
        "The stock `hsvm1` is not flat, but it leads no further than the exact one.",
    )
    lowest = study.means().min()
    yield Claim("Fig. 5", "Mean AROC always stays above 0.5", f"lowest {lowest:.3f}", lowest > 0.5, FLAT)


def synthetic(results: Path, solver: str) -> Iterator[Claim]:
    def fall(study: Study, **where: object) -> np.ndarray:
        return study.means(ratio=0, **where) - study.means(ratio="all", **where)

    study = Study(results, "synthetic_mixtures", solver=solver)
    for machine in ("hsvm2", "hsvm1"):
        for kernel, sets in (("linear", "S1, S2 and S3"), ("poly", "S3 at degrees 2, 3 and 4")):
            falls = fall(study, machine=machine, kernel=kernel)
            statement = f"`{machine}` falls from positives only to all negatives on {sets} (by over 0.01)"
            yield Claim("Fig. 6", statement, f"Simulated: {each(falls, '+.2f')}", falls.min() > 0.01, FLAT)
    falls = fall(study, machine="hsvm2", dataset="s3")
    reason = "Most S3 rows have at most two ones, so degrees above 2 add almost nothing."
    yield Claim(
        "Sec. 8",
        "The fall of `hsvm2` grows with every degree",
        f"Simulated: {each(falls, '.3f')}",
        (np.diff(falls) > 0).all(),
        reason,
    )
    means = study.means(dataset="s3")
    yield Claim(
        "Sec. 8",
        "AROC on S3 stays around 0.6 to 0.9 (0.55 or more)",
        f"Simulated: {span(means)}",
        means.min() >= 0.55,
        "With the stock solver it holds for the linear kernel, but the polynomial `hsvm1` still falls to chance.",
    )

    study = Study(results, "synthetic_regularisation", solver=solver)
    swings = np.ptp(study.means(ratio="all").reshape(len(study.values("dataset")), -1), axis=1)
    reason = "With all negatives, a small C avoids most of the overfitting."
    yield Claim(
        "Sec. 7",
        "C has a marginal effect (under 0.02)",
        f"Simulated: range over C {each(swings)}",
        swings.max() < 0.02,
        reason,
    )
    falls = fall(Study(results, "synthetic_label_noise", solver=solver))
    figure = f"Simulated: {tally(falls > 0.01)} cases; {span(falls, '+.2f')}"
    reason = "With little noise, the two-class machine is already near the best possible ranking."
    yield Claim(
        "Sec. 7", "The fall persists at other levels of label noise (over 0.01)", figure, falls.min() > 0.01, reason
    )
