"""Plug-ins: only the command line loads them, and they work in every kind of worker."""

import subprocess
import sys
from pathlib import Path

import pytest
from helpers import blobs, cli, read_rows, study, write, write_table

PLUGIN = """
from pathlib import Path
from weights import SIGN
Path("imported").touch()

class Column:
    def __init__(self, column=0):
        self.column = column
    def fit(self, X, y):
        return self
    def decision_function(self, X):
        return SIGN * X[:, self.column]

def misses(labels, flagged):
    return sum(labels > flagged)
misses.higher_is_better, misses.needs_threshold = False, True
"""
SPEC = "dataset: d.csv\nmachine: {class: own.Column, params: {column: [0, 1]}}\nsplits: {repeats: 3}\n"
SPEC += "metrics: own.misses\n"
SUMMARY = Path("results/s/summary.csv")


@pytest.fixture(autouse=True)
def files(isolated):
    x, positive = blobs(60, 200, shift=2.5)
    x[:, 1] = x[::-1, 1]
    write_table("d.csv", x, positive)
    write("own.py", PLUGIN)
    write("weights.py", "SIGN = 1\n")


@pytest.mark.parametrize(
    "text",
    [
        "machine: {class: own.Column}",
        "balancing: {class: own.Column}",
        "metrics: own.misses",
        "tune: {metric: own.misses}",
        "machine: {class: sklearn.ensemble.BaggingClassifier, params: {estimator: {class: own.Column}}}",
    ],
)
@pytest.mark.parametrize("command", ["check", "run", "fit"])
def test_a_spec_alone_imports_nothing(command, text, monkeypatch):
    monkeypatch.syspath_prepend(".")
    monkeypatch.delitem(sys.modules, "own", raising=False)
    assert "--plugin own" in cli(command, write("s.yaml", f"dataset: d.csv\n{text}"), status=2).stderr
    assert not Path("imported").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("machine: {class: pathlib.Path}", "never runs other code"),
        ("machine: {class: sklearn.conftest.Thing}", "never runs other code"),
        ("machine: {class: sklearn.base.defaultdict}", "not a classifier or a sampler"),
        ("machine: {class: sklearn.base.clone}", "is not a class"),
        ("metrics: sklearn.datasets.fetch_openml", "not a function of a plug-in"),
        ("machine: {class: sklearn.pipeline.Pipeline, params: {memory: cache}}", "stored Python objects"),
    ],
)
def test_only_estimators_of_the_two_libraries_are_built(text, message):
    assert message in cli("check", write("s.yaml", f"dataset: d.csv\n{text}"), status=2).stderr


@pytest.mark.parametrize("plugin", ["own.py", "own"])
def test_editing_a_plugin_or_what_it_imports_reuses_no_fit(plugin):
    study(SPEC, "--plugin", plugin)
    before = float(read_rows(SUMMARY)[0]["aroc_mean"])
    assert "0 fits computed" in study(SPEC, "--plugin", plugin).stderr
    write("weights.py", "SIGN = -1\n")
    assert " 0 reused" in study(SPEC, "--plugin", plugin).stderr
    assert float(read_rows(SUMMARY)[0]["aroc_mean"]) == pytest.approx(1 - before)
    write("own.py", PLUGIN.replace("SIGN *", ""))
    assert " 0 reused" in study(SPEC, "--plugin", plugin).stderr
    assert float(read_rows(SUMMARY)[0]["aroc_mean"]) == before


def test_editing_a_measure_takes_it_again():
    spec = "dataset: d.csv\nsplits: {repeats: 2}\nmetrics: misses"
    study(spec, "--plugin", "own.py")
    before = float(read_rows(SUMMARY)[0]["misses_mean"])
    write("own.py", PLUGIN.replace("return sum", "return 100 + sum"))
    study(spec, "--plugin", "own.py")
    assert float(read_rows(SUMMARY)[0]["misses_mean"]) == 100 + before


def test_a_measure_where_lower_is_better_picks_the_lowest_and_its_results_need_no_plugin():
    write(
        "own.py",
        PLUGIN + "from sklearn.metrics import roc_auc_score\n"
        "def error(y, s): return 1 - roc_auc_score(y, s)\nerror.higher_is_better = False",
    )
    study(SPEC.replace("repeats: 3", "repeats: 8") + "nested: own.error", "--plugin", "own.py")
    Path("imported").unlink()
    assert "Setting: Column, column 0" in cli("report", "results/s").stdout
    assert read_rows("results/s/comparisons.csv")[0]["verdict"] == "worse"
    assert "lower is better" in cli("table", "results/s", "--metric", "own.error").stdout
    cli("plot", "results/s", "--metric", "own.misses_tuned")
    assert not Path("imported").exists()


def test_spawned_and_dask_workers_get_the_plugin_without_its_file():
    pytest.importorskip("distributed")
    study(SPEC + "scores: yes", "--plugin", "own.py")
    Path("elsewhere").mkdir()
    for name in ("own.py", "weights.py"):
        Path(name).rename(f"elsewhere/{name}")
    script = """
import distributed, rebalance
with distributed.LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
    rebalance.run("s.yaml", "dask", scheduler=cluster.scheduler_address, plugins=["elsewhere/own.py"])
    rebalance.run("s.yaml", "spawned", jobs=2, plugins=["elsewhere/own.py"])
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert Path("dask/s/summary.csv").read_bytes() == Path("spawned/s/summary.csv").read_bytes() == SUMMARY.read_bytes()
    assert Path("dask/s/scores.parquet").read_bytes() == SUMMARY.with_name("scores.parquet").read_bytes()


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("broken.py", "x = 1\nraise KeyError('oops')", "broken.py, line 2 failed to load: KeyError"),
        ("broken.py", "def (", "not valid Python"),
        ("json.py", "", "Rename the file"),
        ("absent.py", None, "Cannot read the plug-in"),
        ("absent", None, "no module 'absent'"),
    ],
)
def test_a_bad_plugin_is_named(name, source, message):
    if source is not None:
        write(name, source)
    assert message in study("dataset: d.csv", "--plugin", name, status=2).stderr


def test_editing_a_package_beside_a_plugin_takes_its_measure_again(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("own_parts").mkdir()
    write("own_parts/__init__.py", "")
    write("uses.py", "from own_parts.level import LEVEL\ndef level(labels, scores): return LEVEL")
    for level in (1, 22):
        write("own_parts/level.py", f"LEVEL = {level}")
        study("dataset: d.csv\nsplits: {repeats: 1}\nmetrics: uses.level", "--plugin", "uses.py")
        assert f"| {level:.3f} |" in cli("table", "results/s", "--metric", "level").stdout


def test_a_measure_with_the_wrong_arguments_is_refused():
    write("bad.py", "def one(labels): return 0")
    assert "two arguments" in study("dataset: d.csv\nmetrics: one", "--plugin", "bad.py", status=2).stderr


def test_a_plugins_measure_is_never_replaced_by_a_built_in_one_of_its_name():
    write("clash.py", "def kappa(labels, scores):\n    return 0.25\n")
    said = cli("check", write("s.yaml", "dataset: s3\nmetrics: kappa"), "--plugin", "clash.py", status=2).stderr
    assert "Write clash.kappa" in said
    cli("check", write("s.yaml", "dataset: s3\nmetrics: clash.kappa"), "--plugin", "clash.py")
