"""Studies through the command line: their tables, figures, refusals and resuming."""

import json
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import blobs, cli, read_rows, write, write_table
from matplotlib.text import Text

from rebalance.cli import program
from rebalance.evaluation import feasibility
from rebalance.render.figures import study_figures, style
from rebalance.results.columns import escape, unescape
from rebalance.results.folder import StudyFolder
from rebalance.study import plan, worker

SPEC = "dataset: d.csv\nmachine: [hsvm1, hsvm2]\nC: 10\nsplits: {repeats: 3}\n"
SPEC += "balancing: {mode: proportion, ratios: [0:1, 0.2:1, 1:1, 1:0]}\n"
RUNS, SUMMARY = Path("results/s/runs.csv"), Path("results/s/summary.csv")


@pytest.fixture(autouse=True)
def data(isolated):
    return write_table("d.csv", *blobs())


def study(text=SPEC, *flags, status=0):
    return cli("run", write("s.yaml", text), "--no-plot", "--jobs", 1, *flags, status=status)


def figure_texts(folder):
    with style.applied():
        figures = [figure for _, figure in study_figures(StudyFolder(Path(folder)))]
        return [text.get_text() for figure in figures for text in figure.findobj(Text)]


def test_tables_follow_the_contract():
    result = study()
    runs, summary = read_rows(RUNS), read_rows(SUMMARY)
    assert list(runs[0])[:7] == ["dataset", "task", "machine", "kernel", "mode", "ratio", "C"]
    assert (len(runs), len(summary)) == (24, 8)
    assert [(r["ratio"], r["n_pos"], r["n_neg"]) for r in runs[:12:3]] == [
        ("0:1", "14", "0"),
        ("0.2:1", "14", "14"),
        ("1:1", "14", "70"),
        ("1:0", "0", "70"),
    ]
    assert max(float(r["gap"]) for r in runs) <= 1e-6
    values = [float(r["aroc"]) for r in runs[3:6]]
    assert (summary[1]["aroc_mean"], summary[1]["aroc_std"]) == (
        f"{statistics.mean(values):.6f}",
        f"{statistics.stdev(values):.6f}",
    )
    assert (summary[1]["neg_share"], summary[1]["n_splits"], summary[1]["n_ok"]) == ("0.2", "3", "3")
    sizes = json.loads(Path("results/s/manifest.json").read_text())["datasets"][0]["splits"][0]
    assert (sizes["train_pos"], sizes["test_neg"]) == ([14], [30])
    assert "'yes', is positive" in result.stderr
    assert "\x1b" not in result.output


@pytest.mark.parametrize("threads", [1, 2], ids=["forked workers", "spawned workers"])
def test_jobs_do_not_change_a_byte(threads):
    spec = SPEC + "grids: [{}, {machine: [bsvc, hkme-qdc], balancing: undersample, kernel: {name: rbf, gamma: 1}}]"
    study(spec)
    extra_thread = "threading.Thread(target=threading.Event().wait, daemon=True).start(); " * (threads - 1)
    script = f"import threading, rebalance; {extra_thread}rebalance.run('s.yaml', 'parallel', jobs=2)"
    subprocess.run([sys.executable, "-c", script], check=True)
    for name in ("summary.csv", "runs.csv"):
        assert Path("parallel/s", name).read_bytes() == Path("results/s", name).read_bytes()


def test_row_order_of_a_fixed_training_file_changes_nothing():
    x, positive = blobs(shift=0.5)
    write_table("test.csv", *blobs(shift=0.5, seed=1))
    tables = []
    for order in (np.arange(120), np.random.default_rng(0).permutation(120)):
        write_table("d.csv", x[order], positive[order])
        study(SPEC.replace("repeats: 3", "test: test.csv"), "--overwrite")
        tables.append(RUNS.read_bytes())
    assert tables[0] == tables[1]


def test_a_wider_grid_reuses_fits_and_a_narrower_one_loses_none():
    study()
    before = read_rows(RUNS)
    assert "0 fits computed, 24 reused" in study().stderr
    assert (
        "40 fits computed, 24 reused"
        in study(SPEC.replace("C: 10", "C: [10, 1]").replace("repeats: 3", "repeats: 4")).stderr
    )
    assert all(row in read_rows(RUNS) for row in before)
    assert "Kept 52 earlier fits" in study(SPEC.replace("[hsvm1, hsvm2]", "hsvm1")).stderr
    assert "0 fits computed" in study().stderr


@pytest.mark.parametrize("change", ["data", "seed", "train", "other file"])
def test_a_different_study_never_overwrites_silently(change):
    study()
    before = RUNS.read_bytes()
    if change in ("data", "other file"):
        write_table("d.csv" if change == "data" else "e.csv", *blobs(seed=1))
    edit = {"seed": ("repeats: 3", "seed: 1"), "train": ("repeats: 3", "train: 0.5"), "other file": ("d.csv", "e.csv")}
    spec = SPEC.replace(*edit.get(change, ("", "")))
    assert "--overwrite" in study(spec, status=2).stderr
    assert RUNS.read_bytes() == before
    assert " 0 reused" in study(spec, "--overwrite").stderr


def test_without_runs_csv_or_with_a_new_solver_all_is_recomputed(monkeypatch):
    study()
    RUNS.unlink()
    assert "24 fits computed" in study().stderr
    monkeypatch.setattr(plan, "SOLVER_VERSION", plan.SOLVER_VERSION + 1)
    assert "24 fits computed" in study().stderr


def test_figures_and_reports_go_only_when_their_tables_change():
    study()
    cli("plot", "results")
    cli("report", "results")
    RUNS.unlink()
    study()
    assert {"s.png", "report.html"} <= {path.name for path in RUNS.parent.iterdir()}
    study(SPEC.replace("C: 10", "C: 1"))
    assert not {"s.png", "report.html"} & {path.name for path in RUNS.parent.iterdir()}


def test_a_failing_fit_is_recorded_skipped_in_means_and_retried(monkeypatch):
    real, calls = worker.fit_method, []

    def fails_once(training, method):
        calls.append(method)
        return 1 / 0 if len(calls) == 1 else real(training, method)

    monkeypatch.setattr(worker, "fit_method", fails_once)
    assert "1 failed" in study(status=1).stderr
    (failed,) = (row for row in read_rows(RUNS) if row["status"] == "failed")
    assert (failed["aroc"], failed["note"]) == ("", "ZeroDivisionError: division by zero")
    same = [r for r in read_rows(RUNS) if (r["machine"], r["ratio"]) == (failed["machine"], failed["ratio"])]
    (row,) = (row for row in read_rows(SUMMARY) if row["n_failed"] == "1")
    assert row["aroc_mean"] == f"{statistics.mean(float(r['aroc']) for r in same if r['aroc']):.6f}"
    assert "1 fit computed" in study().stderr


def test_an_unsolvable_fit_is_uncertified_and_exits_1():
    x, positive = blobs(shift=0.3)
    write_table("d.csv", x * 1e9, positive)
    study("dataset: d.csv\nkernel: {name: poly, degree: 2}\nsplits: {repeats: 1}", status=1)
    assert "scale the features" in read_rows(RUNS)[0]["note"]
    assert "has uncertified or failed fits" in figure_texts("results/s")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dataset: absent.csv", "absent.csv does not exist"),
        ("dataset: {path: d.csv, target: Y0}", "Did you mean"),
        ("dataset: {path: d.csv, positive: yess}", "Did you mean 'yes'?"),
        ("dataset: d.csv\nsplits: {train: 0.99}", "too few positives"),
        ("dataset: d.csv\nmachine: bsvc\nbalancing: {mode: mixture, ratios: 0}", "would train on one class"),
        ("dataset: d.csv\nmachine: hkme-avg\nbalancing: {mode: weight, ratios: -1}", "would train on one class"),
        ("dataset: d.csv\nmachine: bsvc\nsplits: {imbalance: 70}", "inner validation"),
        ("dataset: d.csv\nbalancing: {mode: proportion, ratios: 0:0.001}", "no training rows"),
        ("dataset: {name: s1, rows: 40000}\nkernel: rbf", "past the limit of 20,000"),
        ("dataset: {name: s1, rows: 10000000, noise_density: 1}", "limit"),
        ("dataset: d.csv\ndiagnostics: boundary", "exactly two columns"),
        ("dataset: d.csv\nplot: {where: {C: 5}}", "no setting has C 5"),
        ("dataset: [d.csv, {path: d.csv, ignore: x0}]", "its own `name`"),
    ],
)
@pytest.mark.parametrize("command", ["run", "check"])
def test_bad_input_exits_2_before_any_fit(command, text, message):
    assert message in cli(command, write("s.yaml", text), status=2).stderr
    assert not Path("results").exists()


def test_a_kernel_that_cannot_fit_in_memory_is_refused_unless_its_rows_repeat(monkeypatch):
    monkeypatch.setattr(feasibility, "available_memory", lambda: 50_000_000)
    assert "GB of memory" in study("dataset: s1\nkernel: poly", status=2).stderr
    study("dataset: s3\nkernel: poly\nsplits: {repeats: 1}")


def test_check_counts_rows_and_fits():
    output = cli("check", write("s.yaml", SPEC)).stdout
    assert ["proportion", "0.2:1", "14", "14"] in [line.split() for line in output.splitlines()]
    assert "8 settings, 24 fits" in output


def test_init_writes_a_spec_that_checks_and_never_overwrites():
    for name in ("synthetic_s1", "mine"):
        cli("init", name)
        assert "fits" in cli("check", f"{name}.yaml").stdout
    assert "already exists" in cli("init", "mine", status=2).stderr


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
    from rebalance.render.figures.layout import plan_figures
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


def test_users_text_stays_text_everywhere():
    hostile = "=1+$\\frac{<script>_a|b&$"
    write_table("d.csv", *blobs(), labels=("-1", hostile))
    study(SPEC + "table: {}")
    assert read_rows(SUMMARY)[0]["task"] == "'" + hostile
    cli("report", "results/s")
    page = Path("results/s/report.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert read_rows("results/s/comparisons.csv")[0]["task"] == "'" + hostile
    assert any(hostile in text for text in figure_texts("results/s"))
    assert (
        r"=1+\$\textbackslash{}frac\{\textless{}script\textgreater{}\_a\textbar{}b\&\$"
        in Path("results/s/table.tex").read_text()
    )
    assert r"\<script\>\_a\|b" in cli("table", "results/s").stdout


@pytest.mark.parametrize(
    "text", ["=a", "+a", "-1+2", "@x", "\tx", " =a", "'=a", "'plain", "-1", "+0.5", "-1e-3", "0.2:1"]
)
def test_escaping_is_reversible_and_spares_numbers(text):
    assert unescape(escape(text)) == text
    assert (escape(text) == text) == (text in ("'plain", "-1", "+0.5", "-1e-3", "0.2:1"))


def test_the_exported_table_is_the_summary_in_percent():
    study()
    row = read_rows(SUMMARY)[5]
    (_, second) = read_rows(write("t.csv", cli("table", "results/s", "--format", "csv", "--metric", "bcr").stdout))
    assert second["0.2:1"] == f"{100 * float(row['bcr_mean']):.1f} ± {100 * float(row['bcr_std']):.1f}"


def test_help_shows_examples_and_imports_nothing_heavy():
    assert all("Example" in cli(name, "--help").stdout for name in program.commands)
    code = "import sys, rebalance.cli; print({'numpy', 'pydantic', 'yaml', 'rich'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
