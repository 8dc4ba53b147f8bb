"""Batching the missing fits into units of parallel work, each on one split whose prepared rows they share.

Units depend on the plan alone, never on the number of workers, so warm starts cannot make results vary.
"""

from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from rebalance.study.plan.plan import Plan
from rebalance.study.plan.setting import Setting
from rebalance.study.run.identity import FitIds
from rebalance.study.run.unit import Job, Unit
from rebalance.validation.feasibility import planned_cost, planned_effort, planned_quota

# About a second of work, counted in non-zeros of a linear fit. An interruption loses at most a unit per worker.
UNIT_EFFORT = 6e6


@dataclass(frozen=True)
class _Member:
    setting: Setting
    fit_ids: Sequence[str]
    problem: tuple[object, ...]  # fits with the same one share a matrix, a factorisation or base fits
    order: tuple[object, ...]
    effort: float
    inseparable: bool


def missing_units(plan: Plan, ids: FitIds, done: Container[str]) -> list[Unit]:
    if plan.race:
        return list(_races(plan, ids, done))
    units: list[Unit] = []
    planned: set[str] = set()
    for members in _families(plan, ids, lambda setting: setting.fold_key):
        first = members[0].setting
        for batch in _batches(members):
            for split in range(plan.n_splits(first)):
                jobs = tuple(
                    Job(m.fit_ids[split], first.features, m.setting.method, plan.diagnostics(m.setting, split))
                    for m in batch
                    if m.fit_ids[split] not in done and m.fit_ids[split] not in planned
                )
                planned.update(job.fit_id for job in jobs)
                units += [unit_of(plan, first, split, jobs)] if jobs else []
    return units


def unit_of(plan: Plan, setting: Setting, split: int, jobs: tuple[Job, ...]) -> Unit:
    rows = (plan.datasets[setting.source].identity, setting.splitter, split, setting.imbalance)
    with_errors = tuple(measure for measure, entry in plan.measures.items() if entry.has_error)
    return Unit(*rows, plan.nested, plan.race, tuple(plan.measures), with_errors, plan.loaded.spec.scores, jobs)


def _races(plan: Plan, ids: FitIds, done: Container[str]) -> Iterator[Unit]:
    """A unit for each split, with every rival of a fit that is missing."""
    for members in _families(plan, ids, lambda setting: setting.rows_key):
        for split in range(plan.n_splits(members[0].setting)):
            needed = {rival for m in members if m.fit_ids[split] not in done for rival in plan.rivals[m.setting]}
            jobs = tuple(
                Job(m.fit_ids[split], m.setting.features, m.setting.method) for m in members if m.setting in needed
            )
            if jobs:
                yield unit_of(plan, members[0].setting, split, jobs)


def _families(plan: Plan, ids: FitIds, key: Callable[[Setting], Hashable]) -> list[list[_Member]]:
    """The settings grouped by that key. Within a group, fits that share work stand next to each other."""
    families: dict[Hashable, list[_Member]] = {}
    for setting in plan.settings:
        families.setdefault(key(setting), []).append(_member(plan, setting, ids[setting]))
    return [sorted(members, key=lambda member: (member.problem, member.order)) for members in families.values()]


def _member(plan: Plan, setting: Setting, fit_ids: Sequence[str]) -> _Member:
    method, shape = setting.method, plan.shapes[setting][0]
    quota, cost = planned_quota(method, shape), planned_cost(method, shape)
    weights = (quota.pos_weight, quota.neg_weight)
    # Fits on the same rows share a matrix and a factorisation, whatever their weights. An ensemble reuses whole
    # fits of its base machines, and can do so only at the same weights.
    problem = (cost.group, quota.n_pos, quota.n_neg, repr(quota.made_by), weights if cost.inseparable else ())
    effort = planned_effort(method, shape)
    if plan.loaded.spec.scores:  # a unit holds its fits' scores until it ends
        effort += len(plan.datasets[setting.source].positive) - shape.n_pos - shape.n_neg
    order = (weights, repr(cost.variant), method.learner.name, cost.position)
    return _Member(setting, fit_ids, problem, order, effort, cost.inseparable)


def _batches(members: list[_Member]) -> Iterator[list[_Member]]:
    """Group fits into batches of about UNIT_EFFORT.

    Fits of one problem share work, so they are separated only when they are very long.
    """
    batch: list[_Member] = []
    effort = 0.0
    for _, sharing in groupby(members, key=lambda member: member.problem):
        for position, member in enumerate(sharing):
            if effort > UNIT_EFFORT * (3 if position else 1) and not (position and member.inseparable):
                yield batch
                batch, effort = [], 0.0
            batch.append(member)
            effort += member.effort
    yield batch
