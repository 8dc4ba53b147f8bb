"""Calibration curves and decision curves, from the probabilities that a study kept."""

from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.probability_formulas import net_benefit
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import choose_column
from rebalance.verdict.advice_wording import plain_label
from rebalance.verdict.evidence import Context
from rebalance.verdict.reliability import calibration_bins
from rebalance.verdict.selection import advise

MOST_CURVES, RISK_POINTS = 8, 40


@dataclass(frozen=True)
class ProbabilityCurves:
    """The calibration curve and the decision curve of one model's probabilities."""

    predicted: Floats  # each bin's mean probability
    observed: Floats  # its share of positives
    sizes: Floats
    positive_share: float
    risks: Floats
    net_benefits: Floats  # of acting on the rows whose probability reaches each risk

    @classmethod
    def of(cls, probabilities: Floats, positive: Mask, repeats: float = 1) -> "ProbabilityCurves":
        """`repeats` is how often each row occurs, as it does in several splits."""
        share, weights = float(positive.mean()), np.full(len(positive), 1 / len(positive))
        highest = float(np.clip(15 * share, 0.1, 0.8))
        risks = np.linspace(highest / RISK_POINTS, highest, RISK_POINTS)
        predicted, observed, sizes = calibration_bins(probabilities, positive.astype(float))
        benefits = np.array([net_benefit(probabilities, positive, weights, risk) for risk in risks])
        return cls(predicted, observed, sizes / repeats, share, risks, benefits)

    @property
    def acting_on_all(self) -> Floats:
        return self.positive_share - (1 - self.positive_share) * self.risks / (1 - self.risks)


def probability_curves(study: StudyFolder, context: Context) -> dict[str, ProbabilityCurves]:
    """The curves to draw, each under its legend's name.

    A race shows its best machine that has probabilities, with and without re-balancing. Any other study shows its first
    settings.
    """
    curves: dict[str, ProbabilityCurves] = {}
    rows_read = study.dataset_entry(context.settings[0]).rows
    for name, (picks, calibrated) in _shown(study, context).items():
        by_split = [rows.scored(calibrated=calibrated) for rows in context.test_rows(picks)]
        probabilities = [scored.probabilities for scored in by_split if scored.probabilities is not None]
        if by_split and len(probabilities) == len(by_split) and len(curves) < MOST_CURVES:
            positive = np.concatenate([scored.positive for scored in by_split])
            repeats = max(1, len(positive) / rows_read) if context.overlap else 1
            curves[name] = ProbabilityCurves.of(np.concatenate(probabilities), positive, repeats)
    return curves


def _shown(study: StudyFolder, context: Context) -> dict[str, tuple[Indices, bool]]:
    """For each curve's name, the setting to draw in each split, and whether to take its recalibrated probabilities."""
    shown = {}
    if not context.is_raced:
        for index, row in enumerate(context.settings):
            name = context.label(index) + ("" if row.has_probability else ", recalibrated")
            shown[name] = np.full(len(context.runs[index]), index), not row.has_probability
        return shown
    column = choose_column(study.manifest.measures, study.manifest.spec["nested"], prefer_tuned=True)
    if advice := advise(context, column, prefers_simplest=study.prefers_simplest):
        shown["the chosen model, recalibrated"] = advice.recommended.picks, True
        if pairing := advice.pairing_with_probabilities(context):
            for side in (pairing.plain, pairing.rebalanced):
                shown[f"{plain_label(context.settings[side.favourite])}, as it comes"] = side.picks, False
    return shown
