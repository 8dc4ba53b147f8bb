"""The claims of Raskutti and Kowalczyk, each decided by a rule on the shipped studies."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from claim_tools import Claim, Study, each, span, tally

from rebalance.results.folder import figure_table

FLAT = "Exact `hsvm1` is often flat (w = 0) here. A solver that stops early ranks by what it left unfinished."


def claims(results: Path) -> Iterator[Claim]:
    yield from reuters_proportions(Study(results, "reuters_proportions"))
    yield from reuters_frequent(Study(results, "reuters_frequent"))
    yield from synthetic(results)
    for name, rules in AHR_RULES.items():
        study = Study(results, name)
        for claim in rules(study):
            simulated = bool(study.folder.manifest.simulated)
            figure = f"Simulated: {claim.figure}" if simulated else claim.figure
            reason = "The imported features, or the paper's solver, may differ."
            yield replace(claim, figure=figure, on_stand_in=simulated, likely_reason=reason)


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
        FLAT,
    )
    lowest = study.means().min()
    yield Claim("Fig. 5", "Mean AROC always stays above 0.5", f"lowest {lowest:.3f}", lowest > 0.5, FLAT)


def synthetic(results: Path) -> Iterator[Claim]:
    def fall(study: Study, **where: object) -> np.ndarray:
        return study.means(ratio=0, **where) - study.means(ratio="all", **where)

    study = Study(results, "synthetic_mixtures")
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
        FLAT,
    )

    study = Study(results, "synthetic_regularisation")
    swings = np.ptp(study.means(ratio="all").reshape(len(study.values("dataset")), -1), axis=1)
    reason = "With all negatives, a small C avoids most of the overfitting."
    yield Claim(
        "Sec. 7",
        "C has a marginal effect (under 0.02)",
        f"Simulated: range over C {each(swings)}",
        swings.max() < 0.02,
        reason,
    )
    falls = fall(Study(results, "synthetic_label_noise"))
    figure = f"Simulated: {tally(falls > 0.01)} cases; {span(falls, '+.2f')}"
    reason = "With little noise, the two-class machine is already near the best possible ranking."
    yield Claim(
        "Sec. 7", "The fall persists at other levels of label noise (over 0.01)", figure, falls.min() > 0.01, reason
    )


def ahr_regularisation(study: Study) -> Iterator[Claim]:
    def of(*balancings: str) -> np.ndarray:
        return np.array([study.means(balancing=balancing) for balancing in balancings])

    positives, two_class = of("mixture 0", "weight 1"), of("mixture 1", "mixture all", "weight 0")
    negatives = of("proportion 1:0", "weight -1")
    above = positives.min(axis=0) > two_class.max(axis=0)
    yield Claim(
        "Fig. 1", "Positives alone beat two classes at every C, for both machines", f"{tally(above)} cases", above.all()
    )
    yield Claim(
        "Fig. 1",
        "Positives alone are insensitive to C (range under 0.03)",
        span(positives.ravel()),
        np.ptp(positives) < 0.03,
    )
    yield Claim(
        "Fig. 1", "Negatives alone are worse than chance at every C", span(negatives.ravel()), negatives.max() < 0.5
    )
    weighted, sampled = of("weight 0").mean(), of("mixture 1").mean()
    yield Claim(
        "Fig. 1",
        "Balancing by weight is worse than by sampling",
        f"{weighted:.2f} against {sampled:.2f}",
        weighted < sampled,
    )


def ahr_proportions(study: Study) -> Iterator[Claim]:
    tasks = len(study.values("task"))
    means, deviations = study.means().reshape(tasks, -1), study.column("aroc_std").reshape(tasks, -1)
    best, steadiest = means.argmax(axis=1) == 0, deviations.argmin(axis=1) == 0
    yield Claim(
        "Fig. 2(b)",
        "Positives alone are best on all three tasks, near 0.64",
        each(means[:, 0]),
        best.all() and np.allclose(means[:, 0], 0.64, atol=0.05),
    )
    yield Claim("Fig. 2(b)", "Positives alone have the lowest deviation", f"{tally(steadiest)} tasks", steadiest.all())
    both = study.means(ratio="1:1")
    yield Claim("Fig. 2(b)", "Two classes are near chance (within 0.05)", each(both), np.allclose(both, 0.5, atol=0.05))


def ahr_selection(study: Study) -> Iterator[Claim]:
    falls = study.means(ratio=0) > study.means(ratio="all")
    yield Claim(
        "Fig. 3",
        "AROC falls as negatives are added, whatever the selection (90% of panels)",
        f"{tally(falls)} panels",
        falls.mean() >= 0.9,
    )
    best = {score: study.means(select=score, fraction=0.001).max() for score in study.values("select")}
    figure = ", ".join(f"{score} {value:.2f}" for score, value in best.items())
    holds = all((value > 0.55) == (score != "mutinfo") for score, value in best.items())
    yield Claim("Fig. 3", "With 18 features, every score but `mutinfo` allows learning (over 0.55)", figure, holds)
    rescued = [
        study.means(machine="hsvm2", select=score, fraction=0.001, ratio="all")[0] for score in ("docfreq", "chi2")
    ]
    yield Claim(
        "Fig. 3",
        "With 18 features by `docfreq` or `chi2`, `hsvm2` on all rows does well (over 0.55)",
        each(rescued),
        min(rescued) > 0.55,
    )


def ahr_balance_factor(study: Study) -> Iterator[Claim]:
    factors = np.array(study.values("ratio"), float)
    means = study.means().reshape(-1, len(factors))
    best, worst = factors[means.argmax(axis=1)], factors[means.argmin(axis=1)]
    figure = f"best at {each(best, 'g')}; worst at {each(worst, 'g')}"
    yield Claim(
        "Fig. 4", "The best B is 0.99 or more, and the worst is -1", figure, best.min() >= 0.99 and worst.max() == -1
    )


def ahr_negative_only(study: Study) -> Iterator[Claim]:
    def series(name: str) -> list[float]:
        points = study.folder.table(figure_table("negative_only"))
        return [float(point["y"]) for point in points if (point["summary_row"], point["series"]) == ("1", name)]

    (count,), pushed = series("count"), np.mean(series("contribution_positive"))
    yield Claim(
        "Fig. 7",
        "About 14,610 features occur only in training negatives (within 10%)",
        f"{count:,.0f}, by design" if study.folder.manifest.simulated else f"{count:,.0f}",
        abs(count / 14_610 - 1) < 0.1,
    )
    yield Claim(
        "Fig. 7",
        "They push test positives far down (by over a quarter of the margin)",
        f"mean {pushed:+.2f}",
        pushed < -0.25,
    )


AHR_RULES = {
    rules.__name__: rules
    for rules in (ahr_regularisation, ahr_proportions, ahr_selection, ahr_balance_factor, ahr_negative_only)
}
