"""What a measure is, the table of them, and finding one by the name that a spec uses."""

import inspect
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from rebalance.core import formulas, probability_formulas
from rebalance.core.arrays import Floats, Indices, Mask, share_of
from rebalance.core.errors import did_you_mean
from rebalance.core.plugins import Plugins, Reference, find
from rebalance.core.scored_labels import Counts, ScoredLabels
from rebalance.core.seeds import digest

TOP = re.compile(r"(precision|recall)@(\d+\.?\d*|\.\d+)(%?)")
NET_BENEFIT = re.compile(r"net_benefit@(\d+\.?\d*|\.\d+)%")
F_BETA = re.compile(r"f(\d+\.?\d*|\.\d+)")
LEAST_BETA, MOST_BETA = 0.001, 1000
TUNED = "_tuned"  # ends the name of a measure that is taken at a tuned threshold, or on recalibrated probabilities
MOST_TRIED_THRESHOLDS = 200  # for a plug-in's measure, which is called once for each


@dataclass(frozen=True, kw_only=True)
class Measure(ABC):
    name: str
    title: str
    higher_is_better: bool = True
    needs_threshold: bool = False  # it judges decisions, not the order of scores
    needs_probability: bool = False
    best_value: float | None = None  # where neither end is best
    is_share: bool = True  # it runs from 0 to 1
    chance: float | None = None  # what guessing scores, where that is the same for all data
    from_counts: bool = True  # it needs only the classes' counts down the ranking, and never the scores themselves
    version: int = 1  # raise it with any change that can alter a value, so that stored values are taken again

    @abstractmethod
    def __call__(self, scored: ScoredLabels) -> float: ...

    def best_threshold(self, scored: ScoredLabels) -> float:
        """The threshold that suits this measure on these rows."""
        raise NotImplementedError

    @property
    def can_be_tuned(self) -> bool:
        """Whether inner folds give it a second value: at a tuned threshold, or on recalibrated probabilities."""
        return self.needs_threshold or self.needs_probability

    def quality(self, value: float) -> float:
        """The value on a scale where higher is better."""
        if self.best_value is not None:
            return -abs(value - self.best_value)
        return value if self.higher_is_better else -value

    def value_at(self, quality: float) -> float:
        """A value of that quality."""
        return self.quality(quality) if self.best_value is None else self.best_value - quality

    @property
    def identity(self) -> str:
        return self.name if self.version == 1 else f"{self.name}={self.version}"


@dataclass(frozen=True, kw_only=True)
class RankingMeasure(Measure):
    formula: Callable[[ScoredLabels], float]

    def __call__(self, scored: ScoredLabels) -> float:
        return self.formula(scored)


@dataclass(frozen=True, kw_only=True)
class CountMeasure(Measure):
    formula: Callable[[Counts], Any] = field(compare=False)
    needs_threshold: bool = True
    # Flagging all rows, or hardly any, maximises a measure of one kind of error. It borrows BCR's threshold.
    one_sided: bool = False

    def __call__(self, scored: ScoredLabels) -> float:
        return float(self.formula(scored.counts))

    def best_threshold(self, scored: ScoredLabels) -> float:
        values = (formulas.bcr if self.one_sided else self.formula)(scored.cuts)
        return scored.threshold_of(_middle_of_best(values))


@dataclass(frozen=True, kw_only=True)
class TopMeasure(Measure):
    """Precision or recall among the highest scores: `size` rows, or that percentage of them."""

    of_positives: bool
    size: float
    is_percentage: bool

    def __call__(self, scored: ScoredLabels) -> float:
        total = round(scored.cuts.n_pos + scored.cuts.n_neg)
        wanted = share_of(total, round(self.size / 100, 12)) if self.is_percentage else int(self.size)
        rows = min(max(wanted, 1), total)
        return formulas.positives_in_top(scored, rows) / (scored.cuts.n_pos if self.of_positives else rows)


@dataclass(frozen=True, kw_only=True)
class ProbabilityMeasure(Measure):
    formula: Callable[[Floats, Mask, Floats], float] = field(compare=False)
    needs_probability: bool = True
    is_share: bool = False
    from_counts: bool = False

    def __call__(self, scored: ScoredLabels) -> float:
        assert scored.probabilities is not None
        weights = np.where(scored.positive, 1, scored.neg_weight)
        return self.formula(scored.probabilities, scored.positive, weights / weights.sum())


@dataclass(frozen=True, kw_only=True)
class PluginMeasure(Measure):
    """A user's function of the labels and the scores; or the decisions or probabilities, if it asks for those."""

    function: Reference
    from_counts: bool = False

    def __call__(self, scored: ScoredLabels) -> float:
        answers = scored.flagged.astype(int) if self.needs_threshold else scored.scores
        if self.needs_probability:
            assert scored.probabilities is not None
            answers = scored.probabilities
        # The function knows no weights, so negatives that stand for several are repeated.
        copies = np.where(
            scored.positive, 1, np.diff(np.round(scored.neg_weight * np.arange(len(answers) + 1))).astype(int)
        )
        value = float(self.function.load()(np.repeat(scored.positive.astype(int), copies), np.repeat(answers, copies)))
        if not math.isfinite(value):
            raise ValueError(f"the measure {self.name} returned {value}")
        return value

    def best_threshold(self, scored: ScoredLabels) -> float:
        # Flagging more rows can help only where it catches a positive.
        cuts: Indices = np.append(0, np.flatnonzero(np.diff(scored.cuts.true)) + 1)
        cuts = cuts[np.unique(np.linspace(0, len(cuts) - 1, MOST_TRIED_THRESHOLDS).round().astype(int))]
        thresholds = [scored.threshold_of(cut) for cut in cuts]
        return thresholds[
            _middle_of_best(np.array([self.quality(self(scored.at(threshold))) for threshold in thresholds]))
        ]

    @property
    def identity(self) -> str:
        return f"{self.name}={digest(self.function.identity)}"


@dataclass(frozen=True, kw_only=True)
class Duration(Measure):
    """The processor time of a fit with its sampling and tuning. The worker takes it, since no score shows it."""

    def __call__(self, scored: ScoredLabels) -> float:
        raise TypeError("scores do not show how long their fit took")


def _middle_of_best(values: Floats) -> int:
    best = np.flatnonzero(values == values.max())
    return int(best[len(best) // 2])


def _f_measure(beta: str) -> Measure:
    if not LEAST_BETA <= float(beta) <= MOST_BETA:
        raise ValueError(f"'f{beta}' needs a number from {LEAST_BETA:g} to {MOST_BETA:g}, as in f2 or f0.5")
    return CountMeasure(name=f"f{beta}", title=f"F{beta}", formula=partial(formulas.f_beta, beta=float(beta)))


AROC = RankingMeasure(name="aroc", title="AROC", formula=formulas.aroc, chance=0.5)
AROC_MATCHED = RankingMeasure(
    name="aroc_matched", title="AROC at like row length", formula=formulas.aroc_matched, chance=0.5, from_counts=False
)
AVERAGE_PRECISION = RankingMeasure(name="ap", title="average precision", formula=formulas.average_precision)
BCR = CountMeasure(name="bcr", title="BCR", formula=formulas.bcr, chance=0.5)
F1 = CountMeasure(name="f1", title="F1", formula=formulas.f1)
BRIER = ProbabilityMeasure(
    name="brier", title="Brier score", formula=probability_formulas.brier, higher_is_better=False
)

MEASURES: dict[str, Measure] = {
    measure.name: measure
    for measure in (
        AROC,
        AROC_MATCHED,
        AVERAGE_PRECISION,
        BCR,
        F1,
        _f_measure("2"),
        CountMeasure(name="accuracy", title="accuracy", formula=formulas.accuracy),
        CountMeasure(name="kappa", title="kappa", formula=formulas.kappa, is_share=False, chance=0.0),
        CountMeasure(name="gmean", title="G-mean", formula=formulas.gmean),
        CountMeasure(name="mcc", title="MCC", formula=formulas.mcc, is_share=False, chance=0.0),
        CountMeasure(name="precision", title="precision", formula=formulas.precision, one_sided=True),
        CountMeasure(name="recall", title="recall", formula=formulas.recall, one_sided=True),
        CountMeasure(name="specificity", title="specificity", formula=formulas.specificity, one_sided=True),
        BRIER,
        ProbabilityMeasure(name="ece", title="ECE", formula=probability_formulas.ece, higher_is_better=False),
        ProbabilityMeasure(
            name="log_loss", title="log loss", formula=probability_formulas.log_loss, higher_is_better=False
        ),
        ProbabilityMeasure(
            name="calibration_slope",
            title="calibration slope",
            formula=probability_formulas.calibration_slope,
            best_value=1,
            version=2,
        ),
        ProbabilityMeasure(
            name="calibration_intercept",
            title="calibration intercept",
            formula=probability_formulas.calibration_intercept,
            best_value=0,
            version=2,
        ),
    )
}
SECONDS = Duration(name="seconds", title="processor seconds", higher_is_better=False, is_share=False)
DEFAULT_MEASURE = AROC
ALWAYS_SHOWN = (AROC, AVERAGE_PRECISION, BCR)
ALWAYS_TUNED = (BCR, F1)  # a nested study tunes a threshold for these, whatever its measures are


class UnknownMeasureError(ValueError):
    """`cause` is the message without its pointer to --plugin, for a command that has no such option."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} A measure of your own needs --plugin")
        self.cause = cause


def built_in_measure(name: str) -> Measure | None:
    """The measure of that name, or None if it is a plug-in's, which a result folder alone cannot compute."""
    return find_measure(name) if name in MEASURES or "@" in name or F_BETA.fullmatch(name) else None


def find_measure(name: str, plugins: Plugins = ()) -> Measure:
    """Raises ValueError for a name that is not built in, and that no plug-in defines."""
    folded = name.replace(" ", "").casefold()
    for plugin in plugins if folded in MEASURES or F_BETA.fullmatch(folded) else ():
        if getattr(getattr(plugin.module(), name, None), "__module__", None) == plugin.name:
            raise ValueError(
                f"'{name}' is a built-in measure, and a plug-in defines it too. "
                f"Write {plugin.name}.{name} for the plug-in's, or rename that function"
            )
    if folded in MEASURES:
        return MEASURES[folded]
    if match := F_BETA.fullmatch(folded):
        return _f_measure(match[1])
    if folded.partition("@")[0] == "net_benefit" and ("@" in folded or not plugins):
        return _net_benefit(folded)
    if "@" in folded:
        return _top_measure(folded)
    if "." not in name and not any(hasattr(plugin.module(), name) for plugin in plugins):
        if folded == SECONDS.name:
            return SECONDS
        hint = did_you_mean(name, [*MEASURES, SECONDS.name, "precision@5%", "recall@100", "net_benefit@10%"])
        raise UnknownMeasureError(f"'{name}' is not known. {hint}")
    reference = find(name, plugins)
    function = reference.load()
    if not reference.plugins or isinstance(function, type) or not callable(function):
        raise ValueError(f"'{name}' is not a function of a plug-in. Define the measure in a file given with --plugin")
    try:
        inspect.signature(function).bind("labels", "scores")
    except TypeError:
        raise ValueError(f"'{name}' must take two arguments: the true labels, and the scores or decisions") from None
    best_value, needs_probability = (
        getattr(function, "best_value", None),
        bool(getattr(function, "needs_probability", False)),
    )
    if best_value is not None and not (isinstance(best_value, int | float) and math.isfinite(best_value)):
        raise ValueError(f"`best_value` of '{name}' must be a number")
    if hasattr(function, "greater_is_better"):  # scikit-learn's word. To ignore it would reverse the measure
        raise ValueError(f"'{name}' sets the unknown key 'greater_is_better'. Did you mean 'higher_is_better'?")
    if needs_probability and getattr(function, "needs_threshold", False):
        raise ValueError(f"'{name}' sets both `needs_probability` and `needs_threshold`. Keep one")
    return PluginMeasure(
        name=name,
        title=name.rpartition(".")[2],
        higher_is_better=bool(getattr(function, "higher_is_better", True)),
        needs_threshold=bool(getattr(function, "needs_threshold", False)),
        needs_probability=needs_probability,
        best_value=best_value,
        is_share=False,
        function=reference,
    )


def _net_benefit(name: str) -> Measure:
    match = NET_BENEFIT.fullmatch(name)
    if not match or not 0 < float(match[1]) < 100:
        raise ValueError(f"'{name}' is not known. Write the risk from which you would act, as in net_benefit@10%")
    formula = partial(probability_formulas.net_benefit, risk=float(match[1]) / 100)
    return ProbabilityMeasure(name=name, title=f"net benefit at {match[1]}%", formula=formula)


def _top_measure(name: str) -> Measure:
    match = TOP.fullmatch(name)
    size, is_percentage = (float(match[2]), bool(match[3])) if match else (0.0, False)
    if not match or not (0 < size <= 100 if is_percentage else size >= 1 and size.is_integer()):
        raise ValueError(f"'{name}' is not known. Write a share or a count of rows, as in precision@5% or recall@100")
    title = f"{match[1]} in the top {match[2]}{match[3]}"
    return TopMeasure(name=name, title=title, of_positives=match[1] == "recall", size=size, is_percentage=is_percentage)
