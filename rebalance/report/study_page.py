"""Writing findings as CSV tables and as one self-contained HTML page."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import yaml
from matplotlib.figure import Figure

from rebalance.core.outputs import Output
from rebalance.report.figures import candidates, critical_difference, curves, figures_but_maps, maps, style
from rebalance.report.figures.palette import Palette
from rebalance.report.figures.printing import AS_IN_SPEC, FOR_SCREEN, Printing
from rebalance.report.pages import data_address, png_address, render
from rebalance.report.tables import by_dataset
from rebalance.results.columns import TEST_COLUMNS, write_csv
from rebalance.results.files import (
    COMPARISONS,
    CRITICAL_DIFFERENCE,
    CURVES,
    LIFT_FIGURE,
    PROBABILITIES_FIGURE,
    RANK_TESTS,
    RANKS,
    RATIOS_FIGURE,
    REPORT,
    ROC_FIGURE,
)
from rebalance.results.measures import MeasureColumn, all_columns
from rebalance.results.naming import number
from rebalance.results.traits import SettingRow
from rebalance.spec.plot_section import TableSection
from rebalance.verdict.advice_wording import full_label, plain_label
from rebalance.verdict.comparisons import Comparison
from rebalance.verdict.findings import Finding, Findings
from rebalance.verdict.reliability import HEADLINE, SHARES, reliability

MOST_CURVES, MOST_CURVE_FIGURES = 5, 40


def write_report(findings: Findings, drawn: Sequence[Path] = ()) -> Path:
    """`drawn` holds the study's figures, if this very command has just drawn them for the same measure."""
    study, column = findings.study, findings.column

    def output(name: str) -> Output:
        return study.output(study.file_name(name, column))

    rows = (_comparison_row(f, c, column.name) for f in findings.by_context for c in f.comparisons)
    write_csv(output(COMPARISONS), [*study.axes, *TEST_COLUMNS], rows)
    if ranking := findings.ranking:
        statistic, p = ranking.friedman or (None, None)
        shared = {"n_datasets": ranking.n_datasets, "friedman_statistic": statistic, "friedman_p": p}
        of_test = {"metric": column.name, "test": ranking.test, "critical_difference": ranking.critical_difference}
        ranks = ({"setting": name, "mean_rank": rank, **shared, **of_test} for name, rank in ranking.ranks.items())
        write_csv(output(RANKS), ["setting", "mean_rank", *shared, *of_test], ranks)
        write_csv(
            output(RANK_TESTS),
            ["first", "second", "difference", "p", "p_holm", "wins", "losses", "test"],
            (asdict(pair) | {"test": ranking.test} for pair in ranking.pairs),
        )
    page = output(REPORT)
    page.write(_page(findings, drawn))
    return page.path


def _shown_and_saved(
    draw: Callable[[Printing], Figure],
    findings: Findings,
    rows: Sequence[SettingRow],
    stem: str,
    page: int = 1,
    kinds: Sequence[str] = ("pdf",),
) -> str:
    """The address of a figure of those rows for the page. Its files are printed as the spec's `plot` says."""
    study = findings.study
    on_screen, in_print = (
        request.printing(study.plot_sections).showing(rows, study.manifest.simulated)
        for request in (FOR_SCREEN, AS_IN_SPEC)
    )
    figure = draw(on_screen)
    address = data_address(figure)
    figure = figure if in_print == on_screen else draw(in_print)
    name = study.file_name(stem, findings.column) + ("" if page == 1 else f"-{page}")
    for kind in kinds:
        with study.output(f"{name}.{kind}").open() as stream:
            style.save(figure, stream, kind)
    return address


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


def _rank_figure(findings: Findings) -> str | None:
    if not findings.ranking:
        return None
    draw = partial(critical_difference.draw, ranking=findings.ranking, column=findings.column)
    return _shown_and_saved(draw, findings, findings.study.summary, CRITICAL_DIFFERENCE, kinds=("png", "pdf"))


def _page(findings: Findings, drawn: Sequence[Path]) -> str:
    study = findings.study
    with style.applied():
        figures = [(path.stem, png_address(path.read_bytes())) for path in drawn if path.suffix == ".png"]
        if not figures:
            figures = [
                (name, data_address(figure)) for name, figure in figures_but_maps(study, findings.column, FOR_SCREEN)
            ]
        drawn_maps = [
            (found, data_address(figure))
            for found in findings.maps
            for figure in maps.draw(Printing(), found, study.manifest.simulated)
        ]
        curve_figures = dict(_curve_figures(findings))
        reliabilities = dict(_reliabilities(findings))
        rank_figure = _rank_figure(findings)
    is_raced = "race" in study.manifest.spec
    return render(
        "report",
        findings=findings,
        digits=findings.column.digits,
        manifest=study.manifest,
        metric_name=findings.column.compared_title,
        measures=all_columns(study.manifest.measures),
        figures=[pair for pair in figures if not pair[0].startswith((RATIOS_FIGURE, PROBABILITIES_FIGURE))],
        ratio_figures=[address for name, address in figures if name.startswith(RATIOS_FIGURE)],
        probability_figures=[address for name, address in figures if name.startswith(PROBABILITIES_FIGURE)],
        maps=drawn_maps,
        is_raced=is_raced,
        reliabilities=reliabilities,
        full_label=full_label,
        plain_label=plain_label,
        rank_figure=rank_figure,
        score_table=by_dataset(study, findings.column, TableSection()) if findings.ranking else None,
        curve_figures=curve_figures,
        spec_text=yaml.safe_dump(
            _without_folders(study.manifest.spec), sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
    )


def _without_folders(value: Any, key: str = "") -> Any:
    """Part of a spec, with the name of each file in place of its path."""
    if isinstance(value, dict):
        return {name: entry if name == "params" else _without_folders(entry, name) for name, entry in value.items()}
    if isinstance(value, list):
        return [_without_folders(entry, key) for entry in value]
    is_path = key in ("path", "test") or (key == "labels" and value.lower().endswith(".xml"))
    return PureWindowsPath(value).name if is_path and isinstance(value, str) else value  # it splits at both slashes


def _reliabilities(findings: Findings) -> Iterator[tuple[str, tuple[str, str]]]:
    """For each data set with advice and kept scores, a figure's address and a sentence."""
    for page, finding in enumerate(findings.by_context[:MOST_CURVE_FIGURES], 1):
        context = finding.context
        if found := finding.advice and reliability(context, finding.advice.recommended):
            entry = findings.study.dataset_entry(context.settings[0])
            tested, in_all = f"{found.prevalence:.1%}", f"{entry.positives / entry.rows:.1%}"
            prevalence = f"{in_all} of all rows are positive"
            if tested != in_all:
                prevalence = f"{tested} of the rows that were tested are positive, against {in_all} of all rows read"
            sentence = (
                f"On the test rows, reviewing the top {SHARES[HEADLINE]:.0%} finds {found.found[HEADLINE]:.0%} of the "
                f"positives, which is {found.lift[HEADLINE]:.1f} times as many as chance. {prevalence}."
            )
            draw = partial(candidates.draw_reliability, title=context.name, found=found)
            yield context.name, (_shown_and_saved(draw, findings, context.settings, LIFT_FIGURE, page), sentence)


def _curve_figures(findings: Findings) -> Iterator[tuple[str, str]]:
    study = findings.study
    palette = Palette(study.summary, study.choice_axes)
    table = {(int(row["summary_row"]), row["curve"]): row for row in study.table(CURVES)}
    # In a map, every cell is a data set, and their curves would bury the page.
    shown = [] if findings.maps or "race" in study.manifest.spec else findings.by_context[:MOST_CURVE_FIGURES]
    for page, finding in enumerate(shown, 1):
        context = finding.context
        rows = {context.label(index): context.settings[index] for index in _notable(finding, findings.column)}
        numbers = {name: row.summary_row for name, row in rows.items()}
        drawn = {name: (table[n, "roc"], table[n, "precision"]) for name, n in numbers.items() if (n, "roc") in table}
        looks = {name: palette.look(row, palette.method_axes) for name, row in rows.items()}
        if drawn:
            draw = partial(curves.draw, title=context.name, curves=drawn, looks=looks)
            yield context.name, _shown_and_saved(draw, findings, context.settings, ROC_FIGURE, page)


def _notable(finding: Finding, column: MeasureColumn) -> list[int]:
    """The settings worth a curve: the favourites, or the best ones and their baseline."""
    if finding.advice and (pairing := finding.advice.pairing):
        return [pairing.plain.favourite, pairing.rebalanced.favourite, finding.advice.recommended.favourite]
    means = column.sign * column.compared(
        np.array([number(row[f"{column.name}_mean"] or "0") for row in finding.context.settings])
    )
    ranked = sorted(finding.comparisons, key=lambda c: -means[c.setting])
    return [ranked[0].baseline, *(c.setting for c in ranked[: MOST_CURVES - 1])] if ranked else [0]
