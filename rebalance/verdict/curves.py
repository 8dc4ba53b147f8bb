"""Calibration curves and decision curves, from the probabilities that a study kept."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats, Mask
from rebalance.core.probability_formulas import net_benefit
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import choose_column
from rebalance.verdict.advice_wording import plain_label
from rebalance.verdict.evidence import Context
from rebalance.verdict.kept_scores import ScoredRows
from rebalance.verdict.reliability import calibration_bins
from rebalance.verdict.selection import advise

RISK_POINTS = 40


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


def curves_of_settings(study: StudyFolder, context: Context) -> dict[int, ProbabilityCurves]:
    """By position, for every setting that has probabilities of its own or recalibrated ones."""
    found = {
        index: _curves(study, context, context.kept.of_setting(index), calibrated=not row.has_probability)
        for index, row in enumerate(context.settings)
        if context.kept
    }
    return {index: curves for index, curves in found.items() if curves}


def curves_of_race(study: StudyFolder, context: Context) -> dict[str, ProbabilityCurves]:
    """By name, for the chosen model, and for the best machine that has probabilities, with and without re-balancing."""
    shown = {}
    column = choose_column(study.manifest.measures, study.manifest.spec["nested"], prefer_tuned=True)
    if advice := advise(context, column, prefers_simplest=study.prefers_simplest):
        shown["the chosen model, recalibrated"] = advice.recommended.picks, True
        if pairing := advice.pairing_with_probabilities(context):
            for side in (pairing.plain, pairing.rebalanced):
                shown[f"{plain_label(context.settings[side.favourite])}, as it comes"] = side.picks, False
    found = {
        name: _curves(study, context, context.test_rows(picks), calibrated=calibrated)
        for name, (picks, calibrated) in shown.items()
    }
    return {name: curves for name, curves in found.items() if curves}


def _curves(
    study: StudyFolder, context: Context, fits: Sequence[ScoredRows], *, calibrated: bool
) -> ProbabilityCurves | None:
    by_split = [rows.scored(calibrated=calibrated) for rows in fits]
    probabilities = [scored.probabilities for scored in by_split if scored.probabilities is not None]
    if not by_split or len(probabilities) < len(by_split):
        return None
    positive = np.concatenate([scored.positive for scored in by_split])
    repeats = max(1, len(positive) / study.dataset_entry(context.settings[0]).rows) if context.overlap else 1
    return ProbabilityCurves.of(np.concatenate(probabilities), positive, repeats)
