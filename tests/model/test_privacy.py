"""A model file describes groups, and a page holds no cells. All people here are simulated."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, cli, load, model_contents, read_rows, study, write
from scipy import sparse

from rebalance.advisor.planning import plan_advice
from rebalance.advisor.request import Request
from rebalance.core.anonymity import People
from rebalance.core.arrays import dense
from rebalance.features.preprocessing import Features, fit_preprocessor
from rebalance.learners.landmarks import neighbourhood_means
from rebalance.model.model_file import load_model

PLANTED, FOLDER = "zq", "zqfolder"  # every planted string holds these two letters
ROWS = 240


def people(seed=0):
    random = np.random.default_rng(seed)
    ill = np.arange(ROWS) % 8 == 0
    tags = ["".join(random.choice(list("bcdfghjk"), 7)) for _ in range(ROWS)]
    towns = np.where(np.arange(ROWS) % 20 == 0, [f"zq{tags[row // 80]}" for row in range(ROWS)], "capital")
    words = random.choice(["fever", "cough", "visit", "check", "clinic"], (ROWS, 4))
    return pd.DataFrame(
        {
            "name": [f"{tag}@example.org" for tag in tags],
            "patient_id": [f"zq{row // 6}" for row in range(ROWS)],
            "case_no": 7_310_000 + np.arange(ROWS) // 6 * 37,
            "town": np.where(np.arange(ROWS) % 3 == 1, "coast", towns),
            "note": [
                " ".join([*row, tag * bool(i % 2), "zqsecret" * (i < 4)])
                for i, (row, tag) in enumerate(zip(words, tags, strict=True))
            ],
            "salary": random.normal(50_000 + 9000 * ill, 9000).round(3),
            "marker": random.normal(400 + 60 * ill, 50).round(5),
            "ill": np.where(ill, "yes", "no"),
        }
    )


@pytest.fixture(scope="module")
def advised(tmp_path_factory):
    folder = tmp_path_factory.mktemp(FOLDER)
    table = people()
    table.loc[1, "name"] = table.name[0].upper()
    table.loc[2, "name"] = table.name[0] + "."
    table.loc[5, "salary"] = 987_654_321.125
    write(folder / "people.csv", "zq confidential\n" + table.to_csv(index=False))
    result = cli("advise", folder / "people.csv", "--effort", "quick", "--out", folder / "results", "-j", 1)
    return table, folder / "results/people-advice", result.stderr


@pytest.mark.parametrize(
    "setting",
    [
        "machine=hsvm2,kernel=linear,scale=quantile",
        "machine=hsvm2,terms=characters",
        "kernel=rbf,scale=standard",
        "kernel=laplacian,scale=quantile",
        "machine=logistic",
        "machine=forest",
        "machine=boosting",
        "machine=blend,members=3",
    ],
)
def test_no_machine_of_advise_keeps_a_person(advised, setting):
    table, folder, _ = advised
    printed = json.loads(cli("fit", folder, "--setting", setting, "--json").stdout)
    header, numbers = model_contents("model.rbm")
    assert PLANTED not in header.casefold()
    assert not any(name[:7].casefold() in header for name in table.name)
    assert not np.isin([*table.case_no, *table.salary, *table.marker], numbers).any()
    assert printed["stored_rows"] == 0
    assert "capital" in header and "coast" in header


def test_a_report_holds_no_cell_and_no_folder_though_the_terminal_quotes_them(advised):
    _, folder, terminal = advised
    assert "987654321" in terminal and "zq confidential" in terminal
    page = re.sub(r'"data:[^"]*"', "", (folder / "report.html").read_text("utf-8")).casefold()
    assert PLANTED not in page and "example.org" not in page and "987654321" not in page
    assert "people.csv" in page and "at line 8" in page


def test_a_report_on_an_old_folder_leaves_out_the_cells_that_its_manifest_quotes():
    shutil.copytree(ROOT / "tests/fixtures/results-3/study", "old")
    manifest = json.loads(Path("old/manifest.json").read_text("utf-8"))
    manifest["spec"]["splits"]["test"] = "C:\\zq\\later.csv"
    manifest["warnings"] = [
        "d.csv: read 'ZQ' as 'zq' in name. If a column's spellings differ in meaning, list it under `verbatim`.",
        "d.csv: these categories are nearly the same, and are kept apart: 'zq' and 'zq.' in name. Mend any typos.",
        "d.csv: these cells lie far beyond the rest of their column: 987654321 in 'pay' at line 7 (with 1 other), "
        "-9.87654321e+20 in 'age' at line 9. One such value can silence its column in a scaled model.",
        "d.csv: a gap or one value all but decides the label: of the 12 rows with 'zq' in 'ward', 12 are positive "
        "(40% of all positives). If that is known only after the outcome, the scores will not hold on new rows.",
        "d.csv: skipped 1 line above the table: line 1 ('zq confidential'). `skip_rows` overrules that.",
        "/home/zq/d.csv, line 1 is taken as the header, though 'zq' recurs below. Set `header` to be sure.",
        "d.csv: for task a, these labels are all negative: b, zq.",
        "../zq/t.csv has labels that d.csv lacks: zq. They count as negative.",
        "d.csv: left out 1 label with too few rows for this design: 'zq' (1). For the first: task zq has too few.",
    ]
    write("old/manifest.json", json.dumps(manifest))
    cli("report", "old")
    page = re.sub(r'"data:[^"]*"', "", Path("old/report.html").read_text("utf-8")).casefold()
    assert PLANTED not in page and "87654321" not in page
    assert page.count('"warning">d.csv') == 8 and "at line 9" in page and "later.csv" in page


def test_the_page_of_evaluate_holds_no_cell():
    people().to_csv("d.csv", index=False)
    cli("fit", write("s.yaml", "dataset: d.csv\nscale: standard\nmachine: logistic"))
    later = people(1).assign(town="zqnewtown", marker=lambda table: table.marker + 50)
    later.loc[3, ["salary", "marker"]] = 987_654_000, 300
    Path(FOLDER).mkdir()
    later.to_csv(f"{FOLDER}/later.csv", index=False)
    result = cli("evaluate", "model.rbm", f"{FOLDER}/later.csv", "--by", "name", "--html", "page.html")
    assert "9.87654e+08" in result.stderr and "Its median is" in result.stderr and "zqnewtown" in result.stderr
    page = re.sub(r'"data:[^"]*"', "", Path("page.html").read_text("utf-8"))
    assert not any(cell in page for cell in (PLANTED, "example.org", "87654", "Its median"))
    assert "row 4 (line 5)" in page


@pytest.mark.parametrize("effort", ["quick", "thorough"])
@pytest.mark.parametrize("is_text", [False, True])
def test_advise_offers_a_table_no_machine_that_stores_rows(effort, is_text):
    random, table = np.random.default_rng(0), people()[["marker", "ill"]]
    if is_text:
        words = ["".join(letters) for letters in random.choice(list("bcdfghjk"), (700, 6))]
        table.insert(0, "text", [" ".join(random.choice(words, 40)) for _ in range(ROWS)])
    table.to_csv("d.csv", index=False)
    plan, _ = plan_advice(Request(Path("d.csv"), {}, "aroc", effort), Path("results"))
    assert all(cells["kernel"] in ("", "linear") or cells.get("landmarks") for cells in plan.cells)
    assert any(cells.get("landmarks") for cells in plan.cells)


def test_an_exact_kernel_is_given_on_request_and_its_rows_are_counted():
    table = people()[["salary", "marker", "ill"]]
    table.to_csv("d.csv", index=False)
    result = cli(
        "fit",
        write("s.yaml", "dataset: d.csv\nscale: none\nmachine: bsvc\nC: 1\nkernel: {name: rbf, gamma: scale}"),
        "--anyway",
    )
    held = np.isin(table.salary, model_contents("model.rbm")[1]).sum()
    assert held > 30
    assert f"holds {held} training rows" in result.stderr


@pytest.mark.parametrize("keys", ["", "features: {pool_below: 1}", "features: {terms: characters, gaps: mark}"])
@pytest.mark.parametrize("machine", ["machine: forest", "kernel: {name: rbf, gamma: scale, landmarks: 40}"])
def test_the_saved_model_is_the_measured_one(machine, keys):
    table = people()
    table.loc[[10, 13], "town"], table.loc[7:30:7, "marker"] = "Capital", None
    table.to_csv("d.csv", index=False)
    pd.concat([people(1), table[:45]]).to_csv("later.csv", index=False)
    spec = f"dataset: {{path: d.csv, verbatim: town}}\nscale: quantile\nsplits: {{test: later.csv}}\n{machine}\n{keys}"
    study(spec + "\nscores: yes")
    measured = pd.read_parquet("results/s/scores.parquet")
    cli("fit", "s.yaml")
    cli("predict", "model.rbm", "later.csv", "--out", "out.csv")
    assert [float(row["score"]) for row in read_rows("out.csv")] == pytest.approx(measured.score.tolist(), abs=1e-7)
    assert ("zqsecret" in model_contents("model.rbm")[0]) == ("pool_below" in keys)


def test_a_word_counts_from_five_training_rows_and_test_rows_do_not_help():
    texts = ["five four"] * 4 + ["five", "other", "four", "four"]
    pd.DataFrame({"text": [f"{t}x".replace(" ", "x ") for t in texts], "y": list("abababab")}).to_csv(
        "d.csv", index=False
    )
    data = load("d.csv", text="text")
    used = fit_preprocessor(data, np.arange(6), Features())[0].columns
    assert [data.fields[0].levels[column] for column in used] == ["fivex"]


def test_an_id_is_left_out_unless_it_is_given_a_type_and_a_measurement_is_not():
    random = np.random.default_rng(0)
    table = people()
    table.insert(0, "Apnea Index", random.integers(0, 90, ROWS))
    table.insert(0, "price", random.integers(1_000_000, 9_000_000, ROWS))
    table.to_csv("d.csv", index=False)
    assert load("d.csv").ids == ("name", "patient_id", "case_no")
    assert load("d.csv", numeric="case_no", nominal="patient_id").ids == ("name",)


def test_a_matrix_file_keeps_its_rows_as_landmarks():
    table = people()
    np.savez("d.npz", X=table[["salary", "marker"]].to_numpy(), y=table.ill == "yes")
    result = cli("fit", write("s.yaml", "dataset: d.npz\nkernel: {name: rbf, gamma: scale*16, landmarks: 10}"))
    support = load_model(Path("model.rbm")).machine.support
    assert np.isin(support[:, 0], table.salary).all()
    assert f"holds {len(support)} training rows" in result.stderr


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_a_landmark_is_the_mean_of_the_nearest_rows(form):
    rows = form(np.array([[0.0], [1], [2], [10], [11], [15]]))
    assert dense(neighbourhood_means(rows[[0, 5]], rows, People(3))).tolist() == [[1], [12]]


def test_stored_quantiles_and_ends_are_those_of_several_rows():
    values = np.array([0.1] * 5 + [1, 2, 3, 4, 987.25])
    assert People(5).sorted(values).means(np.array([0, 9])).tolist() == [0.1, 199.45]
    assert People(5).sorted(values).rounded_range() == (0.1, 990)
    assert People(1).sorted(values).rounded_range() == (0.1, 987.25)
