import pytest
from helpers import blobs, figure_texts, read_rows, study, write, write_table


@pytest.fixture(autouse=True)
def data(isolated):
    return write_table("d.csv", *blobs())


def test_negative_only_diagnostic_worked_by_hand():
    # Column 3 occurs only in training negatives, and in one of the two test positives.
    write("train.svm", "1 1:1\n1 1:1 2:1\n-1 3:1\n-1 2:1 3:1\n")
    write("test.svm", "1 1:1 3:1\n1 1:1\n-1 2:1\n")
    study("dataset: train.svm\nsplits: {test: test.svm}\nC: 1e6\ndiagnostics: negative_only")
    points = read_rows("results/s/figure-negative_only.csv")
    series = {name: [float(p["y"]) for p in points if p["series"] == name] for name in {p["series"] for p in points}}
    assert (series["count"], series["use_positive"]) == ([1], [1, 0])
    assert series["weight"] == pytest.approx([1], abs=1e-4)  # the hard margin is w = (1, 0, -1), b = 0
    assert series["contribution_positive"] == pytest.approx([-1, 0], abs=1e-4)
    assert "B. Weights of NegOnly features" in figure_texts("results/s")


def test_boundary_is_drawn_in_the_files_own_units():
    x, positive = blobs(columns=2, shift=6)
    write_table("d.csv", x * 100 + 1000, positive)
    study("dataset: d.csv\nscale: standard\nsplits: {repeats: 1}\ndiagnostics: boundary")
    grid = [p for p in read_rows("results/s/figure-boundary.csv") if p["series"] == "score"]
    assert float(grid[0]["value"]) < 0 < float(grid[-1]["value"])
    assert float(grid[0]["x"]) == pytest.approx(x[:, 0].min() * 100 + 1000)
    assert "x1" in figure_texts("results/s")
