"""The note on lines that hide each other."""

import io

import pytest
from helpers import blobs, figures, study, write_table

from rebalance.report.figures import style

SWEEP = "balancing: {mode: mixture, ratios: [1, 2, 3]}\nsplits: {repeats: 2}\ndataset: d.csv\n"


def note(spec):
    study(spec)
    (figure,) = figures("results/s")
    return " ".join(figure.legends[0].get_title().get_text().split())


def test_separable_rows_are_the_reason_and_the_note_covers_no_panel():
    write_table("d.csv", *blobs(20, 80, columns=400, shift=0.1))
    text = note(SWEEP + "machine: [hsvm1, hsvm2]\nC: [100, 1000]\nplot: {lines: C, panels: machine}")
    assert text.startswith("All 4 lines coincide: with more features than training rows")
    assert "(C, hsvm1 or hsvm2)" in text
    with style.applied():
        (figure,) = figures("results/s")
        style.save(figure, io.BytesIO(), "png", dpi=100)
        assert figure.legends[0].get_window_extent().y1 <= min(ax.get_tightbbox().y0 for ax in figure.axes)


@pytest.mark.parametrize(
    ("columns", "shift", "C", "expected"),
    [
        (400, 0.1, "[1e-9, 1e-8]", "All 2 lines coincide: the choice of C hardly changes the AROC here."),
        (3, 0.5, "[1e3, 1e4]", "All 2 lines coincide: the choice of C hardly changes the AROC here."),
        (3, 0.5, "[1e-5, 1e3, 1e4]", "Lines C 1000 ≈ C 10000 coincide: the choice of C hardly changes the AROC here."),
        (3, 9, "[1, 10]", "All 2 lines coincide: each has a perfect score."),
        (3, 0.5, "[1e-5, 1e3]", ""),
    ],
)
def test_no_reason_is_given_that_the_summary_does_not_support(columns, shift, C, expected):
    write_table("d.csv", *blobs(20, 80, columns, shift))
    assert note(SWEEP + f"C: {C}") == expected


def test_flat_fits_are_the_reason():
    write_table("d.csv", *blobs(20, 400, shift=0))
    assert "their fits are flat" in note(SWEEP.replace("1, 2, 3", "10, all") + "machine: hsvm1\nC: [1, 10]")
