"""The figures of a study's page. Those that `run` does not draw are also saved in its folder, for print."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from rebalance.report.blocks import Block, Paragraph, Picture
from rebalance.report.captions import repetitions
from rebalance.report.figures import candidates, critical_difference, curves, figures_but_maps, maps, style
from rebalance.report.figures.by_machine import pages_by_machine
from rebalance.report.figures.layout import page_name
from rebalance.report.figures.palette import Palette
from rebalance.report.figures.printing import AS_IN_SPEC, FOR_SCREEN, Printing
from rebalance.results.files import CRITICAL_DIFFERENCE, CURVES, LIFT_FIGURE, ROC_FIGURE
from rebalance.results.traits import SettingRow
from rebalance.verdict.across_datasets import RankSummary
from rebalance.verdict.findings import Finding, Findings
from rebalance.verdict.maps import DifferenceMap
from rebalance.verdict.reliability import HEADLINE, SHARES, reliability

MOST_CURVE_FIGURES = 40  # once there are that many, the page says of each further data set that it has none


def pngs_of_run(findings: Findings, drawn: Sequence[Path]) -> dict[str, bytes]:
    """The figures that `run` draws, by name. `drawn` holds them if this very command has just drawn them."""
    return {path.stem: path.read_bytes() for path in drawn if path.suffix == ".png"} or {
        name: style.screen_png(figure) for name, figure in figures_but_maps(findings.study, findings.column, FOR_SCREEN)
    }


def map_pictures(findings: Findings, found: DifferenceMap) -> list[Picture]:
    return [
        Picture(style.screen_png(figure), "A map of the differences. figure-maps.csv holds its numbers.")
        for figure in maps.draw(Printing(), found, findings.study.manifest.simulated)
    ]


def rank_picture(findings: Findings, ranking: RankSummary) -> Picture:
    draw = partial(critical_difference.draw, ranking=ranking, column=findings.column)
    png = _shown_and_saved(draw, findings, findings.study.summary, CRITICAL_DIFFERENCE, kinds=("png", "pdf"))
    return Picture(png, "The critical-difference diagram. The table holds its mean ranks.")


def curve_blocks(findings: Findings) -> dict[str, list[Block]]:
    """For each data set by name, its lift and calibration, and its ROC and precision-recall curves."""
    study, blocks = findings.study, dict[str, list[Block]]()
    palette = Palette(study)
    table = {(int(row["summary_row"]), row["curve"]): row for row in study.table(CURVES)}
    in_print, drawn = AS_IN_SPEC.printing(study.plot_sections), 0
    for page, finding in enumerate(findings.by_context, 1):
        context = finding.context
        if max(page - 1, drawn) >= MOST_CURVE_FIGURES:
            why = f"The page stops drawing curves after {MOST_CURVE_FIGURES} figures, so {context.name} has none."
            blocks[context.name] = [Paragraph(f"{why} {CURVES} holds their points.", is_small_print=True)]
            continue
        blocks[context.name] = _lift_blocks(findings, finding, page)
        # In a map, every cell is a data set, and their curves would bury the page.
        if findings.maps or context.is_raced:
            continue
        numbers = enumerate(row.summary_row for row in context.settings)
        points = {index: (table[n, "roc"], table[n, "precision"]) for index, n in numbers if (n, "roc") in table}
        title = f"{context.name}; mean over {repetitions(study, context.settings)}"
        for panels in pages_by_machine(context, points, palette, in_print):
            drawn += 1
            draw = partial(curves.draw, title=title, panels=panels)
            png = _shown_and_saved(draw, findings, context.settings, ROC_FIGURE, drawn)
            blocks[context.name].append(Picture(png, f"Mean ROC and precision-recall curves for {context.name}"))
    return blocks


def _lift_blocks(findings: Findings, finding: Finding, page: int) -> list[Block]:
    context = finding.context
    found = reliability(context, finding.advice.recommended) if finding.advice else None
    if not found:
        return []
    entry = findings.study.dataset_entry(context.settings[0])
    tested, in_all = f"{found.prevalence:.1%}", f"{entry.positives / entry.rows:.1%}"
    prevalence = f"{in_all} of all rows are positive"
    if tested != in_all:
        prevalence = f"{tested} of the rows that were tested are positive, against {in_all} of all rows read"
    text = (
        f"On the test rows, reviewing the top {SHARES[HEADLINE]:.0%} finds {found.found[HEADLINE]:.0%} of the "
        f"positives, which is {found.lift[HEADLINE]:.1f} times as many as chance. {prevalence}. Where the calibration "
        "line follows the dotted one, a predicted probability of 0.2 means that one such row in five is positive."
    )
    draw = partial(candidates.draw_reliability, title=context.name, found=found)
    png = _shown_and_saved(draw, findings, context.settings, LIFT_FIGURE, page)
    return [Paragraph(text), Picture(png, f"Lift and calibration for {context.name}")]


def _shown_and_saved(
    draw: Callable[[Printing], Figure],
    findings: Findings,
    rows: Sequence[SettingRow],
    stem: str,
    page: int = 1,
    kinds: Sequence[str] = ("pdf",),
) -> bytes:
    """A figure of those rows, as a PNG for the page. Its files are printed as the spec's `plot` says."""
    study = findings.study
    on_screen, in_print = (
        request.printing(study.plot_sections).showing(rows, study.manifest.simulated)
        for request in (FOR_SCREEN, AS_IN_SPEC)
    )
    figure = draw(on_screen)
    png = style.screen_png(figure)
    figure = figure if in_print == on_screen else draw(in_print)
    name = page_name(study.file_name(stem, findings.column), page)
    for kind in kinds:
        with study.output(f"{name}.{kind}").open() as stream:
            style.save(figure, stream, kind)
    return png
