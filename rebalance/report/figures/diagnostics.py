"""Figures of single fits."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from rebalance.report.figures import boundary, negative_only
from rebalance.report.figures.layout import MOST_SEPARATE_DATASETS, page_name
from rebalance.report.figures.palette import Palette
from rebalance.report.figures.printing import Printing
from rebalance.report.figures.series import pages
from rebalance.results.folder import StudyFolder
from rebalance.results.naming import group_by


def figures(study: StudyFolder, palette: Palette, printing: Printing) -> Iterator[tuple[str, Figure]]:
    # Many tasks on the same columns share one figure of those columns.
    has_many_tasks = len(group_by(study.summary, ["task"])) > MOST_SEPARATE_DATASETS
    for name, draw, together in (
        ("negative_only", negative_only.draw, ["task"] if has_many_tasks else []),
        ("boundary", boundary.draw, []),
    ):
        for number, page in enumerate(pages(study, name, palette, together), 1):
            of_page = printing.showing(page.on_same_data, study.manifest.simulated)
            yield page_name(name, number), draw(of_page, study, page)
