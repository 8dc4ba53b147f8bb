"""Taking new measures from the scores that a study has kept, without fitting again."""

from collections.abc import Iterator, Set
from dataclasses import replace

import numpy as np

from rebalance.core.errors import FIT_ERRORS
from rebalance.core.measures import SECONDS
from rebalance.results.record import KEPT_SCORES, FitRecord
from rebalance.results.store import FitStore
from rebalance.study.plan.plan import Plan
from rebalance.study.run.batching import unit_of
from rebalance.study.run.identity import FitIds
from rebalance.study.run.scoring import InnerScores, Scorer, tested
from rebalance.validation.splitters import Split

MOST_SCORES_HELD = 1_000_000  # in the records that wait to be stored


def remeasured(plan: Plan, ids: FitIds, store: FitStore, complete: Set[str]) -> Iterator[list[FitRecord]]:
    """Setting by setting, new records of the stored fits that lack a measure but have their scores."""
    timed = store.finished_ids({SECONDS.name})
    wanted = store.finished_ids({KEPT_SCORES, SECONDS.name} if SECONDS in plan.measures else {KEPT_SCORES}) - complete
    for setting, of_setting in ids.items():
        records: list[FitRecord] = []
        for index, fit_id in enumerate(of_setting):
            if fit_id in wanted:
                split = setting.splitter.split(plan.datasets[setting.source], index)
                scorer = Scorer.of(unit_of(plan, setting, index, ()), split, len(of_setting))
                scorer = replace(scorer, keeps_scores=True, is_timed=fit_id in timed)
                records += filter(None, [_record(store, fit_id, split, scorer)])
                if len(records) * len(split.dataset.positive) > MOST_SCORES_HELD:
                    yield records
                    records = []
        if records:
            yield records


def _record(store: FitStore, fit_id: str, split: Split, scorer: Scorer) -> FitRecord | None:
    """None if a measure raises an error. The fit is then made again, and fails in the usual way."""
    (stored,), answer = store.get([fit_id]), store.answer(fit_id)
    if answer is None:  # it was dropped from a race, and has no test score by any measure
        return replace(stored, measured=scorer.measured)
    test = tested(split.dataset, split.test, answer)
    scored_parts = store.inner_scores(fit_id)
    inner = InnerScores(scored_parts[1:], scored_parts[0]) if scored_parts else None
    try:
        with np.errstate(all="ignore"):
            return replace(scorer.record(fit_id, stored.values, test, inner), diagnostics=stored.diagnostics)
    except FIT_ERRORS:
        return None
