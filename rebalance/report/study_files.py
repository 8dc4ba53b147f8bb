"""The CSV tables that `report` writes into a study's folder."""

from dataclasses import asdict
from typing import Any

from rebalance.results.columns import TEST_COLUMNS, write_csv
from rebalance.results.files import COMPARISONS, RANK_TESTS, RANKS
from rebalance.verdict.comparisons import Comparison
from rebalance.verdict.findings import Finding, Findings


def write_tests(findings: Findings) -> None:
    column = findings.column
    rows = (_comparison_row(f, c, column.name) for f in findings.by_context for c in f.comparisons)
    write_csv(findings.output(COMPARISONS), [*findings.study.axes, *TEST_COLUMNS], rows)
    if ranking := findings.ranking:
        statistic, p = ranking.friedman or (None, None)
        shared = {"n_datasets": ranking.n_datasets, "friedman_statistic": statistic, "friedman_p": p}
        of_test = {"metric": column.name, "test": ranking.test, "critical_difference": ranking.critical_difference}
        ranks = ({"setting": name, "mean_rank": rank, **shared, **of_test} for name, rank in ranking.ranks.items())
        write_csv(findings.output(RANKS), ["setting", "mean_rank", *shared, *of_test], ranks)
        write_csv(
            findings.output(RANK_TESTS),
            ["first", "second", "difference", "p", "p_holm", "wins", "losses", "test"],
            (asdict(pair) | {"test": ranking.test} for pair in ranking.pairs),
        )


def _comparison_row(finding: Finding, comparison: Comparison, column: str) -> dict[str, Any]:
    values = {
        "mean": comparison.mean,
        "baseline_mean": comparison.baseline_mean,
        "difference": comparison.mean - comparison.baseline_mean,
    }
    if test := comparison.test:
        values |= {
            "ci_low": test.low,
            "ci_high": test.high,
            "t": test.t,
            "df": test.df,
            "p": test.p,
            "p_holm": comparison.p_holm or 0,
        }
    return {
        **finding.context.settings[comparison.setting],
        **{"metric": column, "baseline": finding.context.label(comparison.baseline), "verdict": comparison.verdict},
        **{name: f"{value:z.6g}" for name, value in values.items()},
    }
