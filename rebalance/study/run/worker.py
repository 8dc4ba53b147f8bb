"""Running one unit of fits. This is all that a worker process does."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rebalance.core.errors import FIT_ERRORS, RebalanceError
from rebalance.core.logistic_fit import probability_of
from rebalance.core.measures import SECONDS
from rebalance.core.scored_labels import Scored, ScoredLabels
from rebalance.core.training import joined
from rebalance.data.dataset import Dataset
from rebalance.features.preprocessing import Features
from rebalance.results.record import FitRecord, Values
from rebalance.study.plan.diagnostics import DIAGNOSTICS
from rebalance.study.plan.setting import fold_of
from rebalance.study.run.journal import RaceJournal
from rebalance.study.run.scoring import InnerScores, Scorer, fit_values, tested
from rebalance.study.run.unit import Job, Unit
from rebalance.validation.blending import BlendCandidate, blended, choose_members
from rebalance.validation.fold import SCORING, Fold
from rebalance.validation.method import INNER_FOLDS
from rebalance.validation.out_of_fold import CrossValidation, cross_validate
from rebalance.validation.race import Candidate, Race, kind_of, run_race
from rebalance.validation.trainer import train, train_timed


@dataclass(frozen=True)
class _Finished:
    job: Job
    record: FitRecord
    test: ScoredLabels
    inner: InnerScores | None


def run_unit(unit: Unit, datasets: Mapping[str, Dataset]) -> list[FitRecord]:
    """A record per job. One that raises is recorded as failed, and the others go on."""
    dataset = datasets[unit.dataset]
    try:
        return _records(unit, dataset)
    except RebalanceError as error:
        # A plan has checked every split of fixed rows. A draw is first seen here, and may be of no use.
        if not dataset.redraw:
            raise
        return [FitRecord.failure(job.fit_id, str(error)) for job in unit.jobs]


def _records(unit: Unit, dataset: Dataset) -> list[FitRecord]:
    split = unit.splitter.split(dataset, unit.split)
    trained, preparations = unit.splitter.with_fewer_rows(split), dict.fromkeys(job.features for job in unit.jobs)
    folds = {features: fold_of(trained, unit.imbalance, features) for features in preparations}
    scorer = Scorer.of(unit, split, unit.splitter.count(dataset))
    with np.errstate(all="ignore"):  # overflow shows up as a failed or uncertified fit
        if unit.race:
            with RaceJournal(unit.journal) as journal:
                records = list(_raced(unit.jobs, folds, scorer, unit.race, journal))
        else:
            records = list(_each(unit, *folds.values(), scorer=scorer))
    for fold in folds.values():
        fold.release()
    return records


def _each(unit: Unit, fold: Fold, *, scorer: Scorer) -> Iterator[FitRecord]:
    inner = [CrossValidation(fold, job.method) for job in unit.jobs] if unit.nested else None
    if inner:
        cross_validate(inner, fold.inner(INNER_FOLDS, SCORING))
    for position, job in enumerate(unit.jobs):
        try:
            yield _finish(fold, job, scorer, inner[position] if inner else None).record
        except FIT_ERRORS as error:
            yield scorer.failure(job.fit_id, error)


def _finish(fold: Fold, job: Job, scorer: Scorer, validation: CrossValidation | None) -> _Finished:
    fit, seconds = train_timed(fold, job.method) if scorer.is_timed else (train(fold, job.method), None)
    test = tested(fold.dataset, fold.test, fold.answer(fit))
    values = fit_values(fit) | ({SECONDS.name: seconds} if scorer.is_timed else {})
    inner = InnerScores(validation.by_fold(), validation.joined(fit)) if validation else None
    if validation and validation.uncertified:
        values |= {"status": "uncertified", "note": joined(fit.note, "an inner fit is uncertified")}
    diagnostics = {name: DIAGNOSTICS[name].points(fold, fit) for name in job.diagnostics}
    record = replace(scorer.record(job.fit_id, values, test, inner), diagnostics=diagnostics)
    return _Finished(job, record, test, inner)


def _recalled(fold: Fold, job: Job, scorer: Scorer, journal: RaceJournal) -> _Finished | None:
    """A lane's winner as an interrupted run left it in the journal, or None if it is not there."""
    kept = journal.recall(_winner_key(job, scorer))
    if kept is None or kept.answer is None:
        return None
    record = replace(kept, fit_id=job.fit_id, measured=scorer.measured)
    record = record if scorer.keeps_scores else replace(record, answer=None, inner=())
    return _Finished(
        job, record, tested(fold.dataset, fold.test, kept.answer), InnerScores(list(kept.inner[1:]), kept.inner[0])
    )


def _for_journal(winner: _Finished, scorer: Scorer) -> FitRecord:
    """The winner's record, with the scores that a blend needs even if the study keeps none."""
    assert winner.inner is not None
    answer = Scored(winner.test.scores, winner.test.flagged, winner.test.probabilities)
    inner = [winner.inner.joined, *winner.inner.by_fold]
    return replace(winner.record, fit_id=_winner_key(winner.job, scorer), answer=answer, inner=inner)


def _winner_key(job: Job, scorer: Scorer) -> str:
    """A winner's key in the journal. It includes the measures, which a user may change before resuming."""
    return " ".join([job.fit_id, *scorer.measured])


def _raced(
    jobs: Sequence[Job], folds: Mapping[Features, Fold], scorer: Scorer, race: Race, journal: RaceJournal
) -> Iterator[FitRecord]:
    """Race the jobs, and give a record for each.

    Only each lane's winner is fitted on all training rows and tested. The others get the status `dropped`.
    """
    entered = [job for job in jobs if not job.method.learner.traits.blends]
    candidates = [Candidate(folds[job.features], job.method) for job in entered]
    job_of: dict[CrossValidation, Job] = dict(zip(candidates, entered, strict=True))
    winners = run_race(candidates, race, lambda each, inner: journal.run_fold(job_of[each].fit_id, each, inner))
    inner_column, finished = f"inner_{race.measure.name}", {}
    for job, candidate in zip(entered, candidates, strict=True):
        if winners[candidate] is not candidate or candidate.error:
            continue
        if recalled := _recalled(folds[job.features], job, scorer, journal):
            finished[candidate] = recalled
            continue
        try:
            finished[candidate] = _finish(folds[job.features], job, scorer, candidate)
        except FIT_ERRORS as error:
            candidate.error = error
        else:
            journal.keep(_for_journal(finished[candidate], scorer))
    for job, candidate in zip(entered, candidates, strict=True):
        winner = winners[candidate]
        if cause := candidate.error or winner.error:
            yield scorer.failure(job.fit_id, cause)
        elif candidate is winner:
            yield finished[candidate].record
        else:
            lead = race.measure.quality(finished[winner].record.values[inner_column])
            inner_score = race.measure.value_at(lead - candidate.lag(winner))
            note = f"lost the race after {len(candidate.parts)} of the inner folds"
            values = scorer.sizes | {"status": "dropped", "note": note, inner_column: inner_score}
            yield FitRecord(job.fit_id, values, measured=scorer.measured)
    eligible = [
        BlendCandidate(
            winner,
            kind_of(winner.job.method),
            race.measure.quality(winner.record.values[inner_column]),
            winner.job.method.rebalances,
        )
        for winner in finished.values()
    ]
    for job in (job for job in jobs if job.method.learner.traits.blends):
        try:
            yield _blend(job, choose_members(eligible, job.method.learner.traits.blends), scorer)
        except FIT_ERRORS as error:
            yield scorer.failure(job.fit_id, error)


def _blend(job: Job, members: Sequence[_Finished], scorer: Scorer) -> FitRecord:
    """A blend's record, made from its members' scores. Its `seconds` is the sum of its members'."""
    inners = [member.inner for member in members if member.inner]
    if not inners:
        raise ValueError("no machine finished the race, so there is nothing to blend")
    sigmoids = [inner.sigmoid for inner in inners]
    # The members have scored these rows already, so only the blend's last step is left.
    held_out = inners[0].joined.with_scores(blended(sigmoids, [inner.joined.scores for inner in inners]))
    test = members[0].test.with_scores(blended(sigmoids, [member.test.scores for member in members]))
    test = test.with_probabilities(probability_of(test.scores))
    is_doubtful = any(member.record.values["status"] == "uncertified" for member in members)
    note = "of " + ", ".join(member.job.method.learner.name for member in members)
    values: Values = {"status": "uncertified" if is_doubtful else "ok", "note": note}
    if scorer.is_timed:
        values[SECONDS.name] = sum(member.record.values[SECONDS.name] for member in members)
    return scorer.record(job.fit_id, values, test, InnerScores(held_out.by_part(), held_out))
