"""Racing candidates through the inner folds of one split, and dropping the losers on the way.

Candidates race within lanes, such as the plain kernel SVMs, so that each lane has a winner to compare.
The split's test rows take no part.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

import numpy as np

from rebalance.core.arrays import Floats, Indices
from rebalance.core.errors import FIT_ERRORS
from rebalance.core.measures import Measure
from rebalance.core.scored_labels import ScoredLabels
from rebalance.core.seeds import generator
from rebalance.stats.resamples import jackknife_error
from rebalance.validation.calibration import recalibrated
from rebalance.validation.fold import SCORING, Fold
from rebalance.validation.method import INNER_FOLDS, Method
from rebalance.validation.out_of_fold import CrossValidation, cross_validate
from rebalance.validation.partition import stratified_parts

MOST_SURVIVORS = (4, 2)  # in a lane, after the first fold and after the second
JACKKNIFE_BLOCKS = 8


@dataclass(frozen=True)
class Race:
    measure: Measure
    most_negatives: int | None = None  # the search trains and judges on no more than these
    lane_per_balancing: bool = False  # otherwise each kind of machine has one plain and one re-balanced lane
    stop_after: int | None = None  # the number of inner folds to run, or None for all

    def lane_of(self, method: Method) -> Hashable:
        return kind_of(method), method.rebalances and (method.sampler if self.lane_per_balancing else True)

    def folds(self, split: Fold) -> Iterator[Fold]:
        """The inner folds that the race runs through."""
        return islice(split.thinned(self.most_negatives).inner(INNER_FOLDS, SCORING), self.stop_after)


@dataclass(eq=False)
class Candidate(CrossValidation):
    """A method in a race, with the folds that it has reached so far."""

    qualities: list[float] = field(default_factory=list)  # by fold, and higher is better

    def judge(self, measure: Measure) -> None:
        """Add the quality of each new fold. If the measure raises an error, the candidate fails with it."""
        try:
            self.qualities += [quality(fold, measure) for fold in self.by_fold()[len(self.qualities) :]]
        except FIT_ERRORS as error:
            self.error = error

    def lag(self, winner: "Candidate") -> float:
        """How far the mean quality is behind the winner's, on the folds that both ran. It is at least 0."""
        shared = len(self.qualities)
        return max(0.0, float(np.mean(winner.qualities[:shared]) - np.mean(self.qualities))) if shared else 0.0


def kind_of(method: Method) -> tuple[str, bool]:
    """A linear machine and the same machine with a kernel are two kinds."""
    return method.learner.name, method.learner.traits.linear


def run_race(
    candidates: Sequence[Candidate], race: Race, add: Callable[[CrossValidation, Fold], None]
) -> dict[Candidate, Candidate]:
    """For each candidate, the winner of its lane. If a lane's last survivors all fail, so has its winner.

    The candidates must share their training rows. `add` gives one of them its scores on the next inner fold.
    """
    lanes: dict[Hashable, list[Candidate]] = {}
    for candidate in candidates:
        lanes.setdefault(race.lane_of(candidate.method), []).append(candidate)
    for number, inner in enumerate(race.folds(candidates[0].fold)):
        running = {candidate for lane in lanes.values() for candidate in lane}
        cross_validate([candidate for candidate in candidates if candidate in running], [inner], add)
        most = MOST_SURVIVORS[min(number, len(MOST_SURVIVORS) - 1)]
        lanes = {name: _survivors(lane, race.measure, most) for name, lane in lanes.items()}
    return {candidate: lanes[race.lane_of(candidate.method)][0] for candidate in candidates}


def _survivors(lane: Sequence[Candidate], measure: Measure, most: int) -> list[Candidate]:
    """The candidates that go on, best first: at most `most`, and none over two standard errors behind the leader."""
    for candidate in lane:
        candidate.judge(measure)
    lane = [candidate for candidate in lane if not candidate.error] or list(lane[:1])
    if lane[0].error or not lane[0].qualities:
        return lane
    leader, *others = sorted(lane, key=lambda candidate: -round(float(np.mean(candidate.qualities)), 9))[:most]
    if not others:
        return [leader]
    try:
        lead, *behind = (left_out(candidate.by_fold(), measure) for candidate in (leader, *others))
    except FIT_ERRORS:  # a plug-in's measure may fail on a part of the rows, and then nobody is known to trail
        return [leader, *others]
    pairs = zip(others, behind, strict=True)
    return [leader, *(other for other, values in pairs if other.lag(leader) <= 2 * jackknife_error(lead - values))]


def quality(scored: ScoredLabels, measure: Measure) -> float:
    """The measure, signed so that higher is better, at its best threshold or calibration if it needs either."""
    if measure.needs_threshold:
        scored = scored.at(measure.best_threshold(scored))
    return measure.quality(measure(recalibrated(scored) if measure.needs_probability else scored))


def left_out(by_fold: Sequence[ScoredLabels], measure: Measure) -> Floats:
    """The mean quality over the folds, with each block of rows left out in turn."""
    return np.mean([[quality(rest, measure) for rest in without_each_block(fold)] for fold in by_fold], axis=0)


def without_each_block(scored: ScoredLabels, blocks: int = JACKKNIFE_BLOCKS) -> list[ScoredLabels]:
    """Rows, or whole groups, are put into blocks at random. One row of each class is never left out."""
    groups = None if scored.groups is None else scored.groups.astype(np.intp).tobytes()
    block = _blocks(scored.positive.astype(bool).tobytes(), groups, blocks)
    return [scored.subset(block != left_out) for left_out in range(blocks)]


@lru_cache(maxsize=INNER_FOLDS)
def _blocks(positive_bytes: bytes, group_bytes: bytes | None, count: int) -> Indices:
    """Each row's block. All candidates of a race ask for those of the same few folds, and groups are slow to deal."""
    positive = np.frombuffer(positive_bytes, bool)
    groups = None if group_bytes is None else np.frombuffer(group_bytes, np.intp)
    block = stratified_parts(positive, groups, count, generator("jackknife"))
    block[[positive.argmax(), positive.argmin()]] = -1
    return block
