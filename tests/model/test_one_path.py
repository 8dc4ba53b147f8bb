"""A row gets the same score as a held-out row of a study, from a model file, and by itself."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from claims import claims, column, predicted, predictions
from helpers import cli, split_rows, study, write

import rebalance
from rebalance.learners import LEARNERS

QUICK = {
    "hsvm1": "C: 1\nbalancing: undersample",
    "hsvm2": "C: 1\nkernel: {name: laplacian, gamma: scale, landmarks: 30}",
    "bsvc": "C: 1\nbalancing: smote",
    "nusvc": "nu: 0.1",
    "forest": "grids: {machine: {name: forest, params: {trees: 10}}}",
    "boosting": "most_negatives: 150",
    "blend": "nested: aroc\nrace: {most_negatives: 120}\ngrids:\n"
    "- {machine: [logistic, boosting, hsvm2], C: [0.1, 1]}\n- {machine: {name: blend, params: {members: 2}}}",
}
ENSEMBLE = "C: 1\nnu: 0.1\nkernel: {name: rbf, gamma: scale}"
PREPARATIONS = [
    "scale: standard",
    "scale: tfidf\nfeatures: {pool_below: 3, gaps: mark}",
    "scale: quantile\nfeatures: {pool_below: 9, gaps: mark, binary: keep, select: chi2, fraction: 0.8}",
]


def every_kind_of_column(rows=300):
    random, table = np.random.default_rng(1), claims(rows).drop(columns="claim_id")
    return table.assign(
        # Many shops and words occur once, so held-out rows bring new ones. Some sort before all that train.
        shop=np.where(
            random.random(rows) < 0.3, [f"a{row}" for row in range(rows)], random.choice(["x", "y", ""], rows)
        ),
        note=table.note + [" a" + "".join(random.choice(list("bcdfghk"), 3)) for _ in range(rows)],
        opened=pd.Series(pd.date_range("2023-01-01", periods=rows, freq="31h")).where(random.random(rows) > 0.1),
        insured=random.integers(2, size=rows),
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("machine", "preparation"),
    [
        *product([name for name, learner in LEARNERS.items() if learner.traits.storable], PREPARATIONS),
        *product(["hsvm2", "logistic", "blend"], ["scale: tfidf\nfeatures: {terms: characters}"]),
        ("hsvm2", "scale: unit"),
    ],
)
def test_a_folds_scores_equal_those_of_fit_and_predict_on_the_same_rows(machine, preparation):
    table, keys = every_kind_of_column(), {"target": "fraud", "text": "note", "date": "opened", "nominal": "shop"}
    table.to_csv("d.csv", index=False)
    ((train, test),) = split_rows(dataset={"path": "d.csv", **keys}, splits={"repeats": 1})
    table.iloc[train].to_csv("train.csv", index=False)
    table.iloc[test].to_csv("test.csv", index=False)
    method = f"machine: {machine}\n{preparation}\n{QUICK.get(machine, ENSEMBLE if 'hkme' in machine else '')}"

    study(f"dataset: {keys | {'path': 'd.csv'}}\nsplits: {{repeats: 1}}\nscores: yes\n{method}")
    in_fold = pd.read_parquet("results/s/scores.parquet").query("machine == @machine")
    spec = f"dataset: {keys | {'path': 'train.csv'}}\nsplits: {{repeats: 1}}\n{method}"
    if machine == "blend":
        # Its members are chosen by a study, here one of these very rows: the same file, with its split given.
        spec = f"dataset: {keys | {'path': 'train.csv'}}\nsplits: {{test: test.csv}}\nscores: yes\n{method}"
        study(spec, "--overwrite")
        in_fold = pd.read_parquet("results/s/scores.parquet").query("machine == @machine")
    cli("fit", write("s.yaml", spec), "--setting", f"machine={machine}", "--anyway")
    assert in_fold.score.nunique() > 3
    assert column(predictions("test.csv"), "score") == pytest.approx(in_fold.score.to_numpy(), abs=1e-6)
    model, rows = rebalance.load_model("model.rbm"), table.iloc[test]
    one_by_one = pd.DataFrame(map(model.predict, rows.to_dict("records")), rows.index)
    pd.testing.assert_frame_equal(one_by_one, model.predict(rows)[one_by_one.columns], rtol=1e-11, atol=1e-11)


def shops(rows, seed):
    random = np.random.default_rng(seed)
    is_new = random.random(rows) < 0.05
    shop = np.where(is_new, [f"new{seed}-{row}" for row in range(rows)], random.choice(["a", "b", "c"], rows))
    return pd.DataFrame({"x": random.normal(size=rows), "shop": shop, "y": random.random(rows) < 0.01 + 0.7 * is_new})


def test_new_shops_are_as_risky_as_the_rare_ones_were():
    shops(2000, 0).to_csv("d.csv", index=False)
    cli("fit", write("s.yaml", "dataset: d.csv\nmachine: logistic\nfeatures: {pool_below: 5}"), "--cost-ratio", 3)
    fresh = shops(2000, 1)
    of_new_shops = predicted(fresh)[0].probability[fresh.shop.str.startswith("new")]
    assert of_new_shops.mean() == pytest.approx(0.71, abs=0.1)


@pytest.mark.parametrize("machine", ["hsvm2", "logistic", "forest", "boosting"])
def test_a_gap_is_seen_unless_the_spec_says_fill_and_reasons_name_it(machine):
    random = np.random.default_rng(0)
    y, income = random.random(900) < 0.08, random.integers(1, 4, 900).astype(str).astype(object)
    income[y] = "NA"
    pd.DataFrame({"noise": random.integers(2, size=900), "income": income, "y": y}).to_csv("d.csv", index=False)
    fresh, spec = (
        pd.DataFrame({"noise": 0, "income": ["NA", "2"]}),
        f"dataset: {{path: d.csv, keep: income}}\nmachine: {machine}\n",
    )
    cli("fit", write("s.yaml", spec + "features: {gaps: fill}"), "--anyway")
    assert predicted(fresh)[0].score.nunique() == 1
    cli("fit", write("s.yaml", spec), "--overwrite")
    out = predicted(fresh, "--reasons", 2)[0]
    assert (out.prediction.tolist(), out.reason_1[0]) == ([1, 0], "income is missing")
    assert (out.base_score + out.filter(like="contribution").sum(axis=1)).tolist() == pytest.approx(out.score.tolist())
    assert "a gap raises the score" in cli("explain", "model.rbm").stdout
