"""A person with many rows is still one person, in a model and on every page. All people here are simulated."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, load, model_contents, write
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from rebalance.core.anonymity import People
from rebalance.learners.landmarks import neighbourhood_means

PLANTED = "zq"  # every planted string holds these two letters
PEOPLE, VISITS = 60, 8


def visits(seed=0):
    """The people are the same for every seed, and their labels have nothing to do with who they are."""
    fixed, random, who = np.random.default_rng(99), np.random.default_rng(seed), np.arange(PEOPLE * VISITS) % PEOPLE
    tags = np.array([PLANTED + "".join(fixed.choice(list("bcdfghjk"), 6)) for _ in range(PEOPLE)], object)[who]
    ill = random.random(len(who)) < 0.15
    symptoms = random.choice(["fever", "cough", "visit", "check", "clinic", "ache", "rash"], (len(who), 5))
    notes = np.array([" ".join(row) for row in symptoms], object) + " " + tags + "ing"
    return pd.DataFrame(
        {
            "patient_id": [f"{PLANTED}{person}" for person in who],
            "c1": tags + " " + tags,
            "c2": tags + "@example.org",
            "town": np.where(who < 4, tags, np.where(who % 2, "capital", "coast")),
            "note": np.where(who == 7, f"[{PLANTED}]", notes),
            "salary": fixed.normal(50_000, 9000, PEOPLE).round(3)[who],
            "marker": random.normal(400 + 90 * ill, 50),
            "ill": np.where(ill, "yes", "no"),
        }
    )


def as_shared(page):
    return re.sub(r'"data:[^"]*"', "", Path(page).read_text("utf-8")).casefold()


@pytest.mark.parametrize(
    ("dropped", "keys"),
    [
        ([], ""),
        (["patient_id"], ""),
        (["patient_id", "c2"], ""),
        (["c1", "c2"], "ignore: patient_id"),
        (["c1", "c2"], "use: [town, note, salary, marker]"),
        (["c1", "c2"], "group: patient_id"),
    ],
)
@pytest.mark.parametrize("method", ["machine: logistic", "kernel: {name: rbf, gamma: scale, landmarks: 300}\nC: 1"])
def test_nothing_that_is_one_persons_own_reaches_a_model(dropped, keys, method):
    table = visits().drop(columns=dropped)
    table.to_csv("d.csv", index=False)
    visits(1).to_csv("later.csv", index=False)
    splits = "splits: {test: later.csv}" * ("ignore" in keys)  # which sorts the training rows
    cli("fit", write("s.yaml", f"dataset: {{path: d.csv, {keys}}}\nscale: quantile\n{method}\n{splits}"))
    header, numbers = model_contents("model.rbm")
    assert PLANTED not in header.casefold() and "capital" in header and "fever" in header
    assert not np.isclose(numbers[:, None], table.salary.unique(), rtol=1e-12).any()
    assert PLANTED not in cli("explain", "model.rbm", "--json").stdout


@pytest.mark.parametrize("dropped", [[], ["patient_id"]])
def test_nor_does_it_reach_an_export_or_a_page(dropped):
    pytest.importorskip("onnxruntime")
    for seed, name in enumerate(["d.csv", "later.csv"]):
        visits(seed).drop(columns=["note", *dropped]).to_csv(name, index=False)
    cli("advise", "d.csv", "--effort", "quick", "--svm-only", "-j", 1)
    cli("fit", "results/d-advice")
    cli("export", "model.rbm", "--out", "model.onnx")
    by = ["--by", "c1", "--by", "c2", "--by", "town"]
    assert PLANTED in cli("evaluate", "model.rbm", "later.csv", *by, "--html", "page.html").stdout
    assert not any(name.encode() in Path("model.onnx").read_bytes() for name in visits().town if PLANTED in name)
    assert PLANTED not in as_shared("page.html") + as_shared("results/d-advice/report.html")
    assert "capital" in as_shared("page.html")


def test_an_id_of_an_older_study_is_not_learnt_from_again():
    visits().to_csv("d.csv", index=False)
    cli("run", write("s.yaml", "dataset: d.csv\nmachine: logistic\nsplits: {repeats: 2}"), "--no-plot", "-j", 1)
    manifest = json.loads(Path("results/s/manifest.json").read_text("utf-8"))
    manifest["datasets"][0]["features"] += ["c1", "c2"]
    write("results/s/manifest.json", json.dumps(manifest))
    cli("fit", "s.yaml", "--data", "d.csv")
    assert PLANTED not in model_contents("model.rbm")[0]


@pytest.mark.parametrize(
    ("header", "form", "is_id"),
    [
        ("c", "a{}@example.org", True),
        ("c", "A B <a{}@example.org>", True),
        ("c", "+4917012345{:02}", True),
        ("c", "+49 170 12345{:02}", True),
        ("c", "(555) 010-99{:02}", True),
        ("c", "555.010.99{:02}", True),
        ("c", "0170/12345{:02}", True),
        ("c", "55501099{:02}", True),
        ("Last name", "x{}", True),
        ("patient", "x{}", True),
        ("customer_segment", "x{}", False),
        ("c", "0.1234567{:02}", False),
        ("c", "1{0:02}000-1{0:02}999", False),
        ("c", "03.02.20{:02} 10:30", False),
    ],
)
def test_contacts_and_names_are_ids_however_often_they_repeat(header, form, is_id):
    rows = np.arange(600)
    table = pd.DataFrame({header: [form.format(10 + row % 12) for row in rows], "x": rows % 7, "y": rows % 11 == 0})
    table.to_csv("d.csv", index=False)
    assert load("d.csv", dates="day-first").ids == (header,) * is_id


def test_a_value_that_all_of_a_few_groups_share_is_kept():
    x = sparse.csr_matrix(np.column_stack([np.ones(30), np.arange(30) < 20]))
    assert People(5, np.arange(30)[:, None] // 10).share(x).tolist() == [True, False]


def test_a_mean_takes_one_row_of_each_person():
    values, ids = np.array([1.0, 1, 1, 2, 2, 6, 50]), np.array([0, 0, 0, 1, 1, 2, 3])[:, None]
    assert People(3, ids).sorted(values).means(np.array([0, 6])).tolist() == [3, 58 / 3]
    assert neighbourhood_means(values[:1, None], values[:, None], People(3, ids)).tolist() == [[3]]


@given(st.integers(0, 10**6), st.integers(1, 3), st.integers(1, 40))
def test_repeating_every_row_changes_nothing_that_is_stored(seed, columns, repeats):
    random = np.random.default_rng(seed)
    values, x = random.normal(size=30), sparse.csr_matrix(random.random((30, 20)) < 0.15)
    rows = random.permutation(np.arange(30).repeat(repeats))
    people = People(5, np.column_stack([random.permutation(30)[rows] for _ in range(columns)]))
    nearest = [np.sort(values)[np.argsort(np.abs(np.sort(values) - value))[:5]].mean() for value in np.sort(values)]
    assert people.sorted(values[rows]).means(np.arange(30) * repeats) == pytest.approx(nearest)
    assert people.share(x[rows]).tolist() == (x.toarray().sum(axis=0) >= 5).tolist()
