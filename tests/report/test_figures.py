import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import blobs, cli, figure_texts, figures, read_rows, study, write_table

from rebalance.report.figures import curves, style
from rebalance.report.figures.by_machine import Curve, CurvePanel
from rebalance.report.figures.printing import Printing
from rebalance.results.folder import StudyFolder

SPEC = "dataset: d.csv\nmachine: [hsvm1, hsvm2]\nC: 10\nsplits: {repeats: 3}\n"
SPEC += "balancing: {mode: proportion, ratios: [0:1, 0.2:1, 1:1, 1:0]}\n"


@pytest.fixture(autouse=True)
def data(isolated):
    return write_table("d.csv", *blobs())


def test_plot_needs_only_the_summary_and_manifest():
    study(SPEC.replace("d.csv", "{name: s3, rows: 900}"))
    Path("copy/s").mkdir(parents=True)
    for name in ("summary.csv", "manifest.json"):
        shutil.copy(f"results/s/{name}", "copy/s")
    for kind, start in (("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")):
        cli("plot", "copy", "--format", kind)
        assert Path(f"copy/s/s.{kind}").read_bytes().startswith(start)
    texts = " ".join(" ".join(figure_texts("copy/s")).split())
    assert all(part in texts for part in ("simulated", "0:1 positives only", "1:0 negatives only"))
    assert "rebalance run s.yaml" in cli("report", "copy/s", status=2).stderr


@pytest.mark.parametrize(
    "axes",
    [
        "C: [1, 10]\nscale: [none, standard]\n"
        "balancing: [{mode: mixture, ratios: [0, 1]}, {mode: weight, ratios: [0, 1]}, cost, none]",
        "machine: [hsvm2, nusvc, bsvc]\nkernel: [linear, {name: rbf, gamma: [1, 2]}]\n"
        "C: 1\nnu: 0.1\nbalancing: [cost, none]",
        "C: [1, 10, 100]\nfeatures: [{}, {select: [chi2, docfreq], fraction: 0.5}]",
        "C: 1",
    ],
)
def test_automatic_figures_show_each_setting_once_and_never_join_unlike_ones(axes):
    from rebalance.report.figures.layout import plan_figures
    from rebalance.results.naming import key_of

    study(f"dataset: d.csv\nsplits: {{repeats: 2}}\n{axes}")
    folder = StudyFolder(Path("results/s"))
    plans = plan_figures(folder.summary, [], "s", folder.axes)
    points = [
        (p.name, i, *key_of(row, [p.x, *p.lines]))
        for p in plans
        for i, panel in enumerate(p.panels)
        for row in panel.rows
    ]
    assert len(set(points)) == len(points) == len(folder.summary)
    assert "mean AROC" in figure_texts("results/s")


def test_the_roc_figure_has_false_positives_across():
    study("dataset: d.csv\nsplits: {repeats: 2}")
    roc, precision = read_rows("results/s/figure-curves.csv")
    with style.applied():
        ax = curves.draw(Printing(), "", [CurvePanel("", [Curve("only", {}, (roc, precision))])]).axes[0]
    x, y = ax.lines[0].get_data()
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("false-positive rate", "true-positive rate")
    assert np.trapezoid(y, x) == pytest.approx(float(read_rows("results/s/summary.csv")[0]["aroc_mean"]), abs=0.01)


def test_another_measure_gets_its_own_file_which_goes_with_its_tables():
    study("dataset: d.csv\nsplits: {repeats: 2}\nmetrics: recall@5%")
    written = Path(cli("plot", "results", "--metric", "recall@5%").stdout.strip())
    assert (written.name, written.exists()) == ("s-recall-top5pc.png", True)
    study("dataset: d.csv\nsplits: {repeats: 3}")
    assert not written.exists()


def test_many_data_sets_share_a_panel_faint_under_their_bold_mean():
    study(
        "dataset: {name: s3, rows: 600, data_seed: [0, 1, 2]}\nsplits: {repeats: 2}\n"
        + "balancing: {mode: mixture, ratios: [0, 1]}\nplot: {mean_over: data_seed}"
    )
    means = np.array([float(row["aroc_mean"]) for row in read_rows("results/s/summary.csv")]).reshape(3, 2)
    ((ax,),) = (figure.axes for figure in figures("results/s"))
    *faint, bold = (line for line in ax.lines if line.get_linestyle() == "-")
    assert [line.get_ydata().tolist() for line in faint] == means.tolist()
    assert bold.get_ydata() == pytest.approx(means.mean(axis=0))
    assert all(line.get_alpha() < 0.5 and line.get_linewidth() < bold.get_linewidth() for line in faint)


def test_a_method_keeps_its_colour_in_every_figure():
    plots = "plot: [{x: C, name: all}, {x: C, name: two, where: {mode: [undersample, cost]}}]"
    study(f"dataset: d.csv\nC: [1, 9]\nbalancing: [none, undersample, cost]\nsplits: {{repeats: 2}}\n{plots}")
    whole, part = (
        {text.get_text(): handle.get_color() for text, handle in zip(legend.texts, legend.legend_handles, strict=True)}
        for (legend,) in (figure.legends for figure in figures("results/s"))
    )
    assert len(set(whole.values())) == 3
    assert part.items() < whole.items()


def test_the_y_axis_fits_the_data_and_names_lose_their_extension():
    write_table("good.csv", *blobs(60, 300, shift=1.6))
    study("dataset: good.csv\nbalancing: [none, cost]\nsplits: {repeats: 4}")
    assert figures("results/s")[0].axes[0].get_ylim()[0] > 0.9
    assert any(text.startswith("good, yes") for text in figure_texts("results/s"))
    assert read_rows("results/s/summary.csv")[0]["dataset"] == "good.csv"


def test_a_figure_is_drawn_once_for_each_format_and_looks_as_matplotlib_would_save_it():
    def drawn():
        figure, (ax,) = style.new_figure(Printing(), (1, 1), "A heading", (7, 3), 3)
        ax.set(xlabel="rows", ylabel="two\nlines")
        return figure

    ours, plain, draws = io.BytesIO(), io.BytesIO(), []
    with style.applied():
        drawn().savefig(plain, format="png", dpi=150)
        figure = drawn()
        figure.canvas.mpl_connect("draw_event", draws.append)
        style.save(figure, ours, "png")
        style.save(figure, io.BytesIO(), "pdf")
    assert (ours.getvalue() == plain.getvalue(), len(draws)) == (True, 2)
