import numpy as np
import pandas as pd
import pytest
from helpers import cli, load, read_rows, write

ROWS = 400
RANDOM = np.random.default_rng(0)
POSITIVE = RANDOM.permutation(ROWS) < 40
IDS = {
    "anything": RANDOM.permutation(ROWS) + 1,
    "sampled": RANDOM.choice(8 * ROWS, ROWS, replace=False),
    "by tens": 10 * RANDOM.permutation(ROWS),
    "counter": np.cumsum(RANDOM.integers(1, 2000, ROWS)),
    "card": RANDOM.integers(10**11, 10**12, ROWS),
    "patient_id": np.repeat(RANDOM.choice(10**6, ROWS // 5), 5),
    "AccountNumber": np.repeat(RANDOM.integers(10**6, 10**7, ROWS // 5), 5),
    "InvoiceNo": [f"{'C' * (row % 9 == 0)}{536000 + row // 3}" for row in range(ROWS)],
    "email": [f"user{row}@example.org" for row in range(ROWS)],
}
FEATURES = {
    "price": RANDOM.integers(10**6, 10**7, ROWS),
    "sorted income": np.sort(RANDOM.lognormal(13, 1, ROWS).round()),
    "Apnea Index": RANDOM.integers(0, 120, ROWS),
    "atomic number": RANDOM.integers(1, 119, ROWS),
    "store_id": RANDOM.choice(list("abcdefghijkl"), ROWS),
    "key": RANDOM.normal(size=ROWS),
    "paid_at": (pd.Timestamp("2024-01-01") + pd.to_timedelta(RANDOM.permutation(ROWS) * 7, "h")).astype(str),
}


def table(name="d.csv", **columns):
    pd.DataFrame({**columns, "x": np.sin(np.arange(ROWS)) + POSITIVE, "y": POSITIVE}).to_csv(name, index=False)
    return name


def test_ids_are_told_from_measurements_by_their_values():
    dataset = load(table(**IDS, **FEATURES))
    assert dataset.ids == tuple(IDS)
    assert [field.name for field in dataset.fields] == [*FEATURES, "x"]


@pytest.mark.parametrize("seed", range(20))
def test_a_measurement_in_whole_numbers_is_never_an_id(seed):
    random = np.random.default_rng(seed)
    columns = {f"m{power}": random.lognormal(power, random.uniform(0.1, 1), ROWS).round() for power in range(2, 17)}
    assert load(table(**columns)).ids == ()


@pytest.mark.parametrize("key", ["keep", "numeric"])
def test_an_id_can_be_kept(key):
    assert [field.name for field in load(table(n=IDS["anything"]), **{key: "n"}).fields] == ["n", "x"]


def test_keeping_what_is_also_ignored_is_refused():
    said = cli("check", table(n=IDS["anything"]), "--keep", "n", "--ignore", "n", status=2).stderr
    assert "--keep names 'n', whose role is 'ignored'" in said


def test_every_command_obeys_what_check_shows():
    columns = {"who": IDS["sampled"], "price": FEATURES["price"]}
    shown = [line.split()[:2] for line in cli("check", table(**columns)).stdout.splitlines()]
    assert ["who", "id"] in shown
    assert ["price", "feature"] in shown
    cli("fit", write("s.yaml", "dataset: d.csv\nmachine: logistic\nfeatures: {pool_below: 1}\n"))
    cli("predict", "model.rbm", table("new.csv", **columns | {"who": IDS["sampled"] // 4}), "--out", "new-scores.csv")
    cli("predict", "model.rbm", "d.csv", "--out", "scores.csv")
    rows = read_rows("new-scores.csv")
    assert [int(row["who"]) for row in rows] == list(IDS["sampled"] // 4)
    assert [row["score"] for row in rows] == [row["score"] for row in read_rows("scores.csv")]
    pd.read_csv("d.csv").assign(y=["yes"] * 3 + [""] * (ROWS - 3)).to_csv("pool.csv", index=False)
    ranked = cli("rank", "pool.csv")
    assert "the columns price and x" in ranked.stderr
    assert ranked.stdout.startswith("who,row,")


def test_a_group_in_the_last_column_is_not_taken_for_the_label():
    dataset = load(write("d.csv", "x,y,who\n1,a,p\n2,b,q\n3,b,r\n"), group="who")
    assert dataset.positive.tolist() == [True, False, False]


def test_rank_refuses_a_file_whose_only_label_is_no():
    assert "has no positive row" in cli("rank", write("d.csv", "x,y\n1,no\n2,\n3,\n"), status=2).stderr
