"""The unit of parallel work: some fits on one split that share its prepared rows.

Units depend on the plan alone, never on the number of workers, so warm starts cannot make results vary.
"""

from collections.abc import Container, Iterator
from dataclasses import astuple, dataclass, replace
from itertools import groupby

from rebalance.evaluation.feasibility import planned_quota, tunes
from rebalance.learners import MACHINES
from rebalance.settings import Setting
from rebalance.study.plan import Plan
from rebalance.study.worker import Job, Unit

# About a second of work, counted in non-zeros of a linear fit. An interruption loses at most a unit per worker.
UNIT_EFFORT = 6e6


@dataclass(frozen=True)
class _Member:
    setting: Setting
    fit_ids: list[str]
    problem: str  # fits with the same one share a matrix, a factorisation or base fits
    order: tuple[object, ...]
    effort: float


def missing_units(plan: Plan, done: Container[str]) -> list[Unit]:
    families: dict[tuple[object, ...], list[_Member]] = {}
    for setting in plan.settings:
        key = (setting.source, setting.splitting, setting.imbalance, setting.features)
        families.setdefault(key, []).append(_member(plan, setting))
    units: list[Unit] = []
    planned: set[str] = set()
    for members in families.values():
        first = members[0].setting
        fingerprint = plan.datasets[first.source].fingerprint
        blank = Unit(
            fingerprint, first.splitting, 0, first.imbalance, first.features, bool(plan.loaded.spec.nested), ()
        )
        for batch in _batches(sorted(members, key=lambda member: (member.problem, member.order))):
            for split in range(plan.n_splits(first)):
                jobs = tuple(
                    Job(m.fit_ids[split], m.setting.method, plan.diagnostics(m.setting, split))
                    for m in batch
                    if m.fit_ids[split] not in done and m.fit_ids[split] not in planned
                )
                planned.update(job.fit_id for job in jobs)
                units += [replace(blank, split=split, jobs=jobs)] if jobs else []
    return units


def _member(plan: Plan, setting: Setting) -> _Member:
    method, shape, x = setting.method, plan.shapes(setting)[0], plan.datasets[setting.source].x
    quota, homogeneous = planned_quota(method, shape), MACHINES[method.machine].homogeneous
    rows = quota.n_pos + quota.n_neg
    if homogeneous:
        problem = repr((0, method.kernel, quota.n_pos, quota.n_neg, quota.synthetic))
        order: tuple[object, ...] = (*astuple(quota), method.machine, method.C)
    else:
        problem = repr((1, method.kernel, quota, method.C))
        order = (repr(method.nu), method.machine)
    if homogeneous and method.kernel.name == "linear":
        effort = rows * (x.nnz / x.shape[0] + 10)
    else:
        effort = (min(rows, shape.distinct_rows) if homogeneous else rows) ** 2 * (2 if tunes(method) else 0.1)
    return _Member(setting, plan.fit_ids(setting), problem, order, effort * (3 if plan.loaded.spec.nested else 1))


def _batches(members: list[_Member]) -> Iterator[list[_Member]]:
    """Cut between problems once a batch is full, and within one only when its fits are very long."""
    batch: list[_Member] = []
    effort = 0.0
    for _, sharing in groupby(members, key=lambda member: member.problem):
        for position, member in enumerate(sharing):
            shares_base_fits = position and not MACHINES[member.setting.method.machine].homogeneous
            if effort > UNIT_EFFORT * (3 if position else 1) and not shares_base_fits:
                yield batch
                batch, effort = [], 0.0
            batch.append(member)
            effort += member.effort
    yield batch
