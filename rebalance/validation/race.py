"""Racing candidates through the inner folds of one split, and dropping the losers on the way.

Candidates race within lanes, such as the plain kernel SVMs, so that each lane has a winner to compare.
The split's test rows take no part.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.core.errors import FIT_ERRORS
from rebalance.core.measures import Measure
from rebalance.core.scored_labels import ScoredLabels
from rebalance.core.seeds import generator
from rebalance.features.preprocessing import Features
from rebalance.stats.resamples import jackknife_error
from rebalance.validation.calibration import recalibrated
from rebalance.validation.dealing import deal_rows
from rebalance.validation.fold import JUDGING, Fold
from rebalance.validation.method import INNER_FOLDS, Method
from rebalance.validation.out_of_fold import CrossValidation

MOST_SURVIVORS = (4, 2)  # in a lane, after the first fold and after the second
JACKKNIFE_BLOCKS = 8


@dataclass(frozen=True)
class Race:
    measure: Measure
    most_negatives: int | None = None  # that the search trains and judges on
    lane_per_balancing: bool = False  # and not just a plain and a re-balanced lane for each kind of machine
    stop_after: int | None = None  # so many of the inner folds, if not all

    def lane_of(self, method: Method) -> Hashable:
        return kind_of(method), method.rebalances and (method.sampler if self.lane_per_balancing else True)


@dataclass(eq=False)
class Runner:
    method: Method
    features: Features
    validation: CrossValidation
    qualities: list[float] = field(default_factory=list)  # by fold, and higher is better

    def judge(self, measure: Measure) -> None:
        """Add the quality of each new fold. If the measure raises an error, the runner fails with it."""
        try:
            self.qualities += [quality(fold, measure) for fold in self.validation.by_fold()[len(self.qualities) :]]
        except FIT_ERRORS as error:
            self.validation.error = error

    def lag(self, winner: "Runner") -> float:
        """How far this runner's mean quality is behind the winner's, on the folds that both ran. It is at least 0."""
        shared = len(self.qualities)
        return max(0.0, float(np.mean(winner.qualities[:shared]) - np.mean(self.qualities))) if shared else 0.0


def kind_of(method: Method) -> tuple[str, bool]:
    """A linear machine and the same machine with a kernel are two kinds."""
    return method.learner.name, method.learner.traits.linear


def _train_on_fold(position: int, runner: Runner, inner: Fold) -> None:
    runner.validation.add(inner, runner.method)


def run_race(
    folds: Mapping[Features, Fold],
    candidates: Sequence[tuple[Features, Method]],
    race: Race,
    run_fold: Callable[[int, Runner, Fold], None] = _train_on_fold,
) -> tuple[list[Runner], dict[Hashable, Runner]]:
    """All runners, and the winner of each lane that has one.

    `folds` is the split under each preparation. `run_fold` gives the candidate at a position its next inner fold.
    """
    runners = [Runner(method, features, CrossValidation(folds[features])) for features, method in candidates]
    lanes: dict[Hashable, list[Runner]] = {}
    for runner in runners:
        lanes.setdefault(race.lane_of(runner.method), []).append(runner)
    searched = next(iter(folds.values())).thinned(race.most_negatives)
    for number, rows in enumerate(islice(searched.inner(INNER_FOLDS, JUDGING), race.stop_after)):
        running = {runner for lane in lanes.values() for runner in lane}
        for features in folds:
            inner = replace(rows, features=features, _kept={})
            for position, runner in enumerate(runners):
                if runner in running and runner.features == features:
                    run_fold(position, runner, inner)
            inner.release()
        most = MOST_SURVIVORS[min(number, len(MOST_SURVIVORS) - 1)]
        lanes = {name: _survivors(lane, race.measure, most) for name, lane in lanes.items()}
    return runners, {name: lane[0] for name, lane in lanes.items() if lane}


def _survivors(lane: Sequence[Runner], measure: Measure, most: int) -> list[Runner]:
    """The runners that go on, best first: at most `most`, and none over two standard errors behind the leader."""
    for runner in lane:
        runner.judge(measure)
    lane = [runner for runner in lane if not runner.validation.error]
    if not lane or not lane[0].qualities:
        return lane
    leader, *others = sorted(lane, key=lambda runner: -round(float(np.mean(runner.qualities)), 9))[:most]
    if not others:
        return [leader]
    try:
        lead, *behind = (left_out(runner.validation.by_fold(), measure) for runner in (leader, *others))
    except FIT_ERRORS:  # a plug-in's measure may fail on a part of the rows, and then nobody is known to trail
        return [leader, *others]
    pairs = zip(others, behind, strict=True)
    return [leader, *(runner for runner, values in pairs if runner.lag(leader) <= 2 * jackknife_error(lead - values))]


def quality(ranking: ScoredLabels, measure: Measure) -> float:
    """The measure, signed so that higher is better, at its best threshold or calibration if it needs either."""
    if measure.needs_threshold:
        ranking = ranking.at(measure.best_threshold(ranking))
    return measure.quality(measure(recalibrated(ranking) if measure.needs_probability else ranking))


def left_out(by_fold: Sequence[ScoredLabels], measure: Measure) -> Floats:
    """The mean quality over the folds, with each block of rows left out in turn."""
    return np.mean([[quality(rest, measure) for rest in without_each_block(fold)] for fold in by_fold], axis=0)


def without_each_block(ranking: ScoredLabels, blocks: int = JACKKNIFE_BLOCKS) -> list[ScoredLabels]:
    """Rows, or whole groups, are dealt into blocks at random. One row of each class is never left out."""
    block = deal_rows(ranking.positive, ranking.groups, blocks, generator("jackknife"))
    block[[ranking.positive.argmax(), ranking.positive.argmin()]] = -1
    return [ranking.subset(block != left_out) for left_out in range(blocks)]
