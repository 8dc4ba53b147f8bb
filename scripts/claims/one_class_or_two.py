"""From how many training positives two classes beat one, with each data set or screen as one observation."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import numpy as np
from claim_tools import Study
from scipy.stats import rankdata

from rebalance.stats.paired import ALPHA, holm, wilcoxon

STUDIES = {"Yeast screens": "one_class_or_two_yeast", "Benchmark sets": "one_class_or_two_benchmarks"}
BOTH = " on both"  # ends the label of each two-class machine


def _p_of_lead(differences: np.ndarray) -> float:
    """Wilcoxon's two-sided p, or 1 if the signed ranks favour the rival."""
    unequal = differences[differences != 0]
    return wilcoxon(unequal) if np.sign(unequal) @ rankdata(np.abs(unequal)) > 0 else 1.0


def _p_of_winning(study: Study, count: str, *, with_hsvms: bool = True) -> dict[str, float]:
    """For each two-class machine, its largest p against any one-class method, with Holm's correction for the machines.

    A machine must beat every rival, so the rivals need no correction.
    """
    scores = {label: study.means(label=label, train_positives=count) for label in study.values("label")}
    machines = [label for label in scores if label.endswith(BOTH)]
    rivals = [scores[label] for label in scores if label not in machines and (with_hsvms or "hsvm" not in label)]
    largest = [max(_p_of_lead(scores[machine] - rival) for rival in rivals) for machine in machines]
    return dict(zip(machines, holm(largest), strict=True))


def _conclusion(won: list[str]) -> str:
    """`won` holds the counts at which two classes win, from the largest down."""
    if len(won) > 1:
        return f"Two classes win from **{won[-1]}** training positives."
    return (
        "Two classes win only with all the training positives."
        if won
        else "Two classes do not win, even with all positives."
    )


def _block(title: str, study: Study) -> Iterator[str]:
    counts = study.values("train_positives")
    p_values = {count: _p_of_winning(study, count) for count in counts}
    yield f"| {title}, by training positives | {' | '.join(counts)} |"
    yield "|---|" + "--:|" * len(counts)
    for label in study.values("label"):
        means = {count: f"{study.means(label=label, train_positives=count).mean():.3f}" for count in counts}
        cells = (f"**{mean}**" if p_values[count].get(label, 1) < ALPHA else mean for count, mean in means.items())
        yield f"| {label} | {' | '.join(cells)} |"
    least = {count: min(p_values[count].values()) for count in counts}
    yield f"| p of the best two-class machine | {' | '.join(f'{p:.2g}' for p in least.values())} |"
    others = (min(_p_of_winning(study, count, with_hsvms=False).values()) for count in counts)
    yield f"| The same, without the hSVMs as rivals | {' | '.join(f'{p:.2g}' for p in others)} |"
    won = list(takewhile(lambda count: least[count] < ALPHA, reversed(counts)))
    yield ""
    yield _conclusion(won)


def tables(results: Path) -> str:
    return "\n\n".join("\n".join(_block(title, Study(results, name))) for title, name in STUDIES.items())
