"""The verdict of `advise`, for programs."""

import math
from typing import Any

from rebalance.core.errors import RebalanceError
from rebalance.results.naming import number
from rebalance.verdict.contest import Contest
from rebalance.verdict.findings import Findings


def verdict_object(findings: Findings) -> dict[str, Any]:
    finding, study = findings.by_context[0], findings.study
    advice, settings = finding.advice, finding.context.settings
    if advice is None or finding.contest is None:
        raise RebalanceError(f"Too many fits failed for a verdict. See the notes in {study.path / 'runs.csv'}.")

    def setting(index: int) -> dict[str, Any]:
        row = settings[index]
        cells = {"machine": row["machine"], "mode": row["mode"], "members": str(row.blend_members)}
        cells = cells if row.blend_members else {axis: row[axis] for axis in study.choice_axes}
        return {a: v if a == "ratio" or math.isnan(number(v)) else number(v) for a, v in cells.items() if v}

    def effect(part: Contest | None) -> dict[str, Any]:
        if part is None:
            return {"difference": None, "interval": None, "evidence": "untested"}
        return {
            "difference": part.difference,
            "interval": part.test and [part.test.low, part.test.high],
            "evidence": part.evidence,
            "metric": part.column.measure.name,
            "baseline": setting(part.pairing.plain.favourite),
            "baseline_estimate": part.plain_score,
            "rebalanced": setting(part.pairing.rebalanced.favourite),
            "rebalanced_estimate": part.rebalanced_score,
        }

    entry, contest, test = study.manifest.datasets[0], finding.contest, finding.contest.test
    by_row = [(settings[side.favourite], side) for side in (advice.recommended, *(r.side for r in finding.rivals))]
    return {
        **finding.values,
        "evidence": contest.evidence,
        "beats_guessing": finding.has_skill,
        "effects": {name: effect(part) for name, part in vars(finding.effects).items()} if finding.effects else {},
        "recommended": setting(advice.recommended.favourite),
        "blend_members": [setting(member) for member in advice.members],
        "metric": findings.column.measure.name,
        "estimate": advice.recommended.estimate,
        "estimate_interval": advice.recommended.interval,
        "simplest": advice.simplest and setting(advice.simplest.favourite),
        "simplest_estimate": advice.simplest and advice.simplest.estimate,
        "references": {row["machine"]: side.estimate for row, side in by_row if row.is_reference},
        "baseline": setting(contest.pairing.plain.favourite),
        "baseline_estimate": contest.plain_score,
        "best_rebalanced": setting(contest.pairing.rebalanced.favourite),
        "rebalanced_estimate": contest.rebalanced_score,
        "difference": contest.difference,
        "interval": test and [test.low, test.high],
        "p_value": test and test.p,
        **{"dataset": entry.dataset, "positive": entry.task, "rows": entry.rows, "positives": entry.positives},
    }
