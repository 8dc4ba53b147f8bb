"""Figures at their printed size."""

import io
import re
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, blobs, cli, figures, study, write_table
from matplotlib.text import Text

from rebalance.report.figures import critical_difference, study_figures, style
from rebalance.report.figures.printing import Printing, Request
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn, MeasureEntry
from rebalance.verdict.across_datasets import RankSummary, ScoreTable

INCHES = {"column": 3.3, "page": 7}


def assert_printable(figure, width):
    with style.applied():
        style.save(figure, io.BytesIO(), "png", dpi=100)
        box = figure.get_tightbbox()
    assert (figure.get_figwidth(), figure.get_figheight() <= 7.5) == (INCHES[width], True)
    assert min(text.get_fontsize() for text in figure.findobj(Text) if text.get_text()) >= 7
    assert min(box.x0, box.y0, figure.get_figwidth() - box.x1, figure.get_figheight() - box.y1) > -0.03
    assert figure.axes[0].get_position().height * figure.get_figheight() > 0.5


def pdf_inches(path):
    return [float(points) / 72 for points in re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", path.read_bytes()).groups()]


@pytest.mark.parametrize("width", INCHES)
@pytest.mark.parametrize(
    "name",
    ["ahr_balance_factor", "ahr_negative_only", "checkerboard_boundaries", "synthetic_mixtures", "when_positives_win"],
)
def test_each_kind_of_figure_fits_and_stays_labelled_as_simulated(name, width):
    with style.applied():
        drawn = list(study_figures(StudyFolder(ROOT / "results" / name), request=Request(width, has_title=False)))
    for _, figure in drawn:
        assert_printable(figure, width)
        assert figure.get_suptitle() == "Simulated data"


@pytest.mark.parametrize("width", INCHES)
def test_a_diagram_of_many_long_names_fits(width):
    ranks = {f"{'a long name of a method, ' * 3}{number}": 1.0 + number for number in range(30)}
    ranking = RankSummary(ScoreTable(["d"] * 9, [], None, None, 0, 0, []), ranks, None, [], "nemenyi")
    with style.applied():
        column = MeasureColumn(MeasureEntry(name="aroc", title="AROC"), tuned=False)
        assert_printable(critical_difference.draw(Printing(width), ranking, column), width)


def test_the_spec_sets_the_size_of_every_file_and_the_command_overrides_it():
    for seed in range(2):
        write_table(f"d{seed}.csv", *blobs(seed=seed))
    study("dataset: d*.csv\nC: 1\nbalancing: [none, cost]\nsplits: {repeats: 2}\nplot: {width: column, title: no}")
    cli("report", "results/s")
    cli("plot", "results/s", "--format", "pdf")
    for name in ("s", "critical-difference", "roc-curves"):
        assert pdf_inches(Path(f"results/s/{name}.pdf"))[0] == pytest.approx(3.3)
    assert [figure.get_suptitle() for figure in figures("results/s")] == ["", ""]
    written = cli("plot", "results/s", "--format", "pdf", "--width", "page").stdout.split()
    assert [pdf_inches(Path(path))[0] for path in written] == [7, 7]
    for flag, has_heading in (("--title", True), ("--no-title", False)):
        cli("plot", "results/s", "--format", "svg", flag)
        assert ("Mean ranks by" in Path("results/s/critical-difference.svg").read_text()) == has_heading


def test_the_figures_of_a_race_fit_a_column():
    write_table("d.csv", *blobs(40, 200))
    spec = "dataset: d.csv\nC: 1\nbalancing: {mode: mixture, ratios: [0, 1, all]}\nsplits: {repeats: 2}\nscores: yes\n"
    study(spec + "nested: aroc\nrace: {lanes: balancings}\nplot: {width: column}")
    drawn = figures("results/s")
    assert len(drawn) == 3
    for figure in drawn:
        assert_printable(figure, "column")


def test_many_panels_fit_a_page_by_default():
    shutil.copytree(ROOT / "results/synthetic_mixtures", "s")
    (figure,) = figures("s")
    assert_printable(figure, "page")
