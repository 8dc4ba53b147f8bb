"""The verdict of `advise`, for programs."""

import math
from typing import Any

from rebalance.analysis.findings import Findings
from rebalance.core.errors import RebalanceError
from rebalance.results.naming import number
from rebalance.results.traits import BLENDS, REFERENCE


def verdict_object(findings: Findings) -> dict[str, Any]:
    finding, study = findings.by_context[0], findings.study
    advice, settings = finding.advice, finding.context.settings
    if advice is None or advice.contest is None:
        raise RebalanceError(f"Too many fits failed for a verdict. See the notes in {study.path / 'runs.csv'}.")

    def setting(index: int) -> dict[str, Any]:
        row = settings[index]
        cells = {"machine": row["machine"], "mode": row["mode"], "members": row[BLENDS]}
        cells = cells if row[BLENDS] else {axis: row[axis] for axis in study.choice_axes}
        return {a: v if a == "ratio" or math.isnan(number(v)) else number(v) for a, v in cells.items() if v}

    entry, contest, test = study.manifest.datasets[0], advice.contest, advice.contest.test
    by_row = [(settings[side.favourite], side) for side in advice.by_kind.values()]
    return {
        "beats_baseline": contest.beats_baseline,
        "verdict": finding.headline,
        "evidence": advice.evidence,
        "recommended": setting(advice.recommended.favourite),
        "blend_members": [setting(member) for member in advice.members],
        "metric": findings.column.measure.name,
        "estimate": advice.recommended.estimate,
        "estimate_interval": advice.recommended.interval,
        "references": {row["machine"]: side.estimate for row, side in by_row if row[REFERENCE]},
        "baseline": setting(contest.baseline.favourite),
        "baseline_estimate": contest.baseline.estimate,
        "best_rebalanced": setting(contest.rebalanced.favourite),
        "rebalanced_estimate": contest.rebalanced.estimate,
        "difference": contest.difference,
        "interval": test and [test.low, test.high],
        "p_value": test and test.p,
        **{"dataset": entry.dataset, "positive": entry.task, "rows": entry.rows, "positives": entry.positives},
        "warnings": findings.warnings,
    }
