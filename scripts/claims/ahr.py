"""Raskutti and Kowalczyk's claims on the AHR data. Each rule is also applied to the real yeast screens."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from claim_tools import Claim, MeanOver, Study, each, span, tally

import rebalance
from rebalance.results.files import figure_table
from rebalance.results.folder import StudyFolder
from rebalance.results.naming import group_by, label

REASON = "The imported features, or the paper's solver, may differ."
DRAWS, SPLITS_OF_A_DRAW = range(10), 10
DRAWS_FOLDER = ".draws"  # below the results, so that a rerun resumes
CURVE = ("0", "0.1", "1", "10", "all")  # mixture ratios


def run_draws(results: Path, name: str) -> Path:
    """Run a shipped spec on several draws of the stand-in, whatever is imported. Returns the folder that holds it."""
    spec = StudyFolder(results / name).manifest.spec
    (dataset,) = spec["dataset"]
    changes = {
        "name": name,
        "dataset": dataset | {"data_seed": list(DRAWS)},
        "splits": spec["splits"] | {"repeats": SPLITS_OF_A_DRAW},
        "plot": [],
    }
    no_import = mock.patch.dict(os.environ, REBALANCE_IMPORTS=str(results / DRAWS_FOLDER))
    with no_import, warnings.catch_warnings(action="ignore"):
        rebalance.run(spec | changes, results / DRAWS_FOLDER)
    return results / DRAWS_FOLDER


def claims(results: Path) -> Iterator[Claim]:
    for name, rules in AHR_RULES.items():
        study, yeast = Study(results, name), MeanOver(results, name.replace("ahr", "yeast"), "task")
        simulated, draws = bool(study.folder.manifest.simulated), run_draws(results, name)
        by_draw = zip(*(rules(Study(draws, name, data_seed=draw)) for draw in DRAWS), strict=True)
        on_average = rules(MeanOver(draws, name, "data_seed"))
        for claim, each_draw, mean, analogue in zip(rules(study), by_draw, on_average, rules(yeast), strict=True):
            yield replace(
                claim,
                figure=f"Simulated: {claim.figure}" if simulated else claim.figure,
                on_stand_in=simulated,
                likely_reason=REASON,
                over_draws=f"**holds in {tally(np.array([draw.holds for draw in each_draw]))}**: {mean.figure}",
                on_yeast=f"**{'holds' if analogue.holds else 'does not hold'}**: {analogue.figure}",
            )


def draws_table(results: Path) -> Iterator[str]:
    """The mean and the deviation over the draws, for hsvm2 at C = 100."""
    study = Study(run_draws(results, "ahr_either"), "ahr_either", machine="hsvm2", C=100)
    yield f"| Negatives per positive (simulated) | {' | '.join(CURVE)} |"
    yield "|---|" + "--:|" * len(CURVE)
    for measure, title in (("aroc", "AROC"), ("aroc_matched", "At like row length")):
        by_ratio = (study.column(f"{measure}_mean", ratio=ratio) for ratio in CURVE)
        yield f"| {title} | {' | '.join(f'{means.mean():.3f} ± {means.std(ddof=1):.3f}' for means in by_ratio)} |"


def row_length_table(results: Path) -> Iterator[str]:
    """Means over the screens."""
    summary = Study(results, "yeast_row_length").folder.summary
    yield "| Method | AROC | At like row length |"
    yield "|---|--:|--:|"
    for rows in group_by(summary, ["method"]):
        means = (np.mean([float(row[f"{measure}_mean"]) for row in rows]) for measure in ("aroc", "aroc_matched"))
        yield f"| {label(rows[0], ['method'])} | {' | '.join(f'{mean:.3f}' for mean in means)} |"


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
    means, deviations = study.means(C=100).reshape(tasks, -1), study.column("aroc_std", C=100).reshape(tasks, -1)
    best, steadiest = means.argmax(axis=1) == 0, deviations.argmin(axis=1) == 0
    yield Claim(
        "Fig. 2(b)",
        "Positives alone are best on every task, near 0.64 (within 0.05)",
        f"{each(means[:, 0])}, against {each(means.max(axis=1))} at the best ratio",
        best.all() and np.allclose(means[:, 0], 0.64, atol=0.05),
    )
    yield Claim(
        "Fig. 2(b)",
        "Positives alone have the lowest deviation",
        f"{each(deviations[:, 0], '.3f')}; the lowest is {each(deviations.min(axis=1), '.3f')}",
        steadiest.all(),
    )
    both = study.means(C=100, ratio="1:1")
    yield Claim("Fig. 2(b)", "Two classes are near chance (within 0.05)", each(both), np.allclose(both, 0.5, atol=0.05))


def ahr_selection(study: Study) -> Iterator[Claim]:
    falls = study.means(ratio=0) > study.means(ratio="all")
    yield Claim(
        "Fig. 3",
        "AROC falls as negatives are added, whatever the selection (90% of panels)",
        f"{tally(falls)} panels",
        falls.mean() >= 0.9,
    )
    fewest = study.values("fraction")[0]  # 18 features
    best = {score: study.means(select=score, fraction=fewest).max() for score in study.values("select")}
    figure = ", ".join(f"{score} {value:.2f}" for score, value in best.items())
    holds = all((value > 0.55) == (score != "mutinfo") for score, value in best.items())
    yield Claim("Fig. 3", "With 18 features, every score but `mutinfo` allows learning (over 0.55)", figure, holds)
    rescued = [
        study.means(machine="hsvm2", select=score, fraction=fewest, ratio="all")[0] for score in ("docfreq", "chi2")
    ]
    yield Claim(
        "Fig. 3",
        "With 18 features by `docfreq` or `chi2`, `hsvm2` on all rows does well (over 0.55)",
        each(rescued),
        min(rescued) > 0.55,
    )


def ahr_further_scores(study: Study) -> Iterator[Claim]:
    """The paper says two things of the scores that it plots, so the other two are held to the same rules."""
    scores, fewest = study.values("select"), study.values("fraction")[0]  # 18 features
    falls = study.means(ratio=0) > study.means(ratio="all")
    best = [study.means(select=score, fraction=fewest).max() for score in scores]
    yield Claim(
        "Sec. 6.2.1",
        "`idf-tf` and `discrimination` behave like the others: AROC falls as negatives are added (90% of curves), "
        "and 18 features allow learning (over 0.55)",
        f"{tally(falls)} curves; {', '.join(f'{name} {value:.2f}' for name, value in zip(scores, best, strict=True))}",
        falls.mean() >= 0.9 and min(best) > 0.55,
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
    first_of_each_task = {str(row.summary_row) for row in study.rows if row["ratio"] == "0"}
    points = [p for p in study.folder.table(figure_table("negative_only")) if p["summary_row"] in first_of_each_task]

    def mean(series: str, coordinate: str) -> float:
        return float(np.mean([float(point[coordinate]) for point in points if point["series"] == series]))

    count, share, pushed = (
        mean("count", "y"),
        mean("count", "y") / mean("count", "x"),
        mean("contribution_positive", "y"),
    )
    yield Claim(
        "Fig. 7",
        "About 14,610 features, or 80%, occur only in training negatives (within a tenth)",
        f"{count:,.0f}, or {share:.0%}" + (", by design" if study.folder.manifest.simulated else ""),
        abs(share / (14_610 / 18_330) - 1) < 0.1,
    )
    yield Claim(
        "Fig. 7",
        "They push test positives far down (by over a quarter of the margin)",
        f"mean {pushed:+.2f}",
        pushed < -0.25,
    )


AHR_RULES = {
    rules.__name__: rules
    for rules in (
        ahr_regularisation,
        ahr_proportions,
        ahr_selection,
        ahr_further_scores,
        ahr_balance_factor,
        ahr_negative_only,
    )
}
