"""The yeast screens and imbalanced-learn's benchmark sets."""

import csv
import gzip
import os
import shutil
import tarfile
from pathlib import Path

import numpy as np
from helpers import cli, run, write
from imblearn.datasets import _zenodo, fetch_datasets

from rebalance.data.builtin import BUILT_IN, benchmarks, yeast
from rebalance.data.source import Source, Task
from rebalance.spec.load import load_spec
from rebalance.study.plan.planner import make_plan


def test_the_yeast_recipe_worked_by_hand():
    texts = {"A": "kinase proteins", "B": "Kinases and protein", "C": "protein lonely", "D": ""}
    write("genes.txt", "systematic_name\tdescription\n" + "".join(f"{g}\t{text}\n" for g, text in texts.items()))
    links = [
        ("A", "B", "binding", 400),
        ("Z", "C", "binding", 900),
        ("A", "D", "binding", 399),
        ("B", "D", "reaction", 900),
    ]
    write(
        "links.gz",
        gzip.compress(("header\n" + "".join("4932.{}\t4932.{}\t{}\t\tf\tf\t{}\n".format(*x) for x in links)).encode()),
    )
    # The columns are the stem kinas, and the partners A, B and Z.
    expected = [[1, 0, 1, 0], [1, 1, 0, 0], [0, 0, 0, 1], [0, 0, 0, 0]]
    assert yeast.features(list(texts), Path("genes.txt"), Path("links.gz")).toarray().tolist() == expected
    screen = write("screen.txt", "orf\tone\ttwo\nA\t1\t0\nB\t0\t-0.5\nC\t1\t\nZ\t1\t1\n")
    assert yeast.hits(screen, 3, list(texts)).tolist() == [False, True, False, False]


def test_yeast_has_the_published_counts(real_data):
    datasets = make_plan(load_spec({"dataset": "yeast"})).datasets.values()
    listed = csv.DictReader(Path(yeast.__file__).with_name("yeast_screens.csv").read_text().splitlines())
    assert {d.task: int(d.positive.sum()) for d in datasets} == {row["screen"]: int(row["hits"]) for row in listed}
    assert {(d.x.shape, d.x.nnz, d.simulated) for d in datasets} == {((4553, 7907), 153_377, False)}
    assert len(datasets) == 37


def test_yeast_is_downloaded_and_checked(real_data, served, monkeypatch, tmp_path):
    shutil.copytree(real_data / "yeast", served / "yeast", copy_function=shutil.copyfile)
    write(served / "yeast/screens/ni_snyder_2001_value.txt", "orf\tx\n")
    monkeypatch.delenv("REBALANCE_DATA")
    monkeypatch.setenv("REBALANCE_CACHE", str(tmp_path / "fresh"))
    assert BUILT_IN["yeast"].load(Source("yeast", Task("t", ("chan_zheng_2000",)))).positive.sum() == 98
    assert (tmp_path / "fresh/yeast/screens/chan_zheng_2000_value.txt").exists()
    assert "published SHA-256" in cli("data", "download", "yeast", status=2).stderr


def test_the_benchmark_sets_are_imbalanced_learns(real_data):
    assert list(benchmarks.NAMES) == _zenodo.MAP_NAME_ID_KEYS
    plan = make_plan(load_spec({"dataset": "imblearn/*", "scale": "standard"}))
    assert len(plan.datasets) == len(list((real_data / "zenodo").glob("x*data.npz")))
    (oil,) = (dataset for dataset in plan.datasets.values() if dataset.name == "imblearn/oil")
    peer = fetch_datasets(data_home=str(real_data), filter_data=("oil",), download_if_missing=False)["oil"]
    assert np.array_equal(oil.x.toarray(), peer.data)
    assert oil.positive.sum() == 41


def test_a_benchmark_set_is_downloaded_and_a_partial_copy_is_called_so(served, monkeypatch, tmp_path):
    monkeypatch.delenv("REBALANCE_DATA", raising=False)
    monkeypatch.setenv("REBALANCE_CACHE", str(tmp_path / "fresh"))
    monkeypatch.setattr(_zenodo, "URL", os.environ["REBALANCE_MIRROR"] + "/sets.tar.gz")
    assert "Could not download imblearn/ecoli" in cli("data", "download", "imblearn/ecoli", status=2).stderr
    np.savez("x1data.npz", data=np.arange(80.0).reshape(40, 2), label=np.where(np.arange(40) % 4, -1, 1))
    with tarfile.open(served / "sets.tar.gz", "w:gz") as archive:
        archive.add("x1data.npz")
    assert run(dataset="imblearn/ecoli", splits={"repeats": 1}).runs.n_pos[0] == 7
    assert "is the 1 set on this machine" in cli("check", write("s.yaml", "dataset: imblearn/*")).stderr
