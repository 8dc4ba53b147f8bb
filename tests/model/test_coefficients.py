import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import cli, write
from scipy.special import expit


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    ward = random.choice(["a", "b", "c"], 3000, p=[0.2, 0.6, 0.2])
    rows = pd.DataFrame({"age": random.normal(60, 15, 3000), "dose": random.random(3000) / 100, "ward": ward})
    rows["y"] = (random.random(3000) < expit(0.05 * rows.age - 90 * rows.dose + (ward == "c") - 6)).astype(int)
    rows.to_csv("d.csv", index=False)
    return rows


@pytest.mark.parametrize("scale", ["standard", "minmax"])
def test_coefficients_and_odds_ratios_are_those_of_statsmodels_whatever_the_scale(table, scale):
    cli("fit", write("s.yaml", f"dataset: d.csv\nmachine: logistic\nC: 1e5\nscale: {scale}"))
    found = json.loads(cli("explain", "model.rbm", "--json").stdout)
    ours = {(term["column"], term["term"]): term for term in found["coefficients"]}
    terms = [("ward", "'a' against 'b'"), ("ward", "'c' against 'b'"), ("age", "per unit"), ("dose", "per unit")]
    theirs = smf.logit("y ~ C(ward, Treatment('b')) + age + dose", table).fit(disp=0).params.tolist()
    assert [found["intercept"], *(ours[term]["coefficient"] for term in terms)] == pytest.approx(theirs, rel=2e-3)
    assert ours["age", "per unit"]["odds_ratio"] == pytest.approx(np.exp(theirs[3]), rel=1e-4)
    assert "odds ratio" in cli("explain", "model.rbm").stdout


def test_an_svm_has_no_odds_ratios_and_ranked_columns_no_coefficient(table):
    cli("fit", write("s.yaml", "dataset: d.csv\nscale: quantile\nbalancing: cost"))
    found = json.loads(cli("explain", "model.rbm", "--json").stdout)
    assert {(term["column"], term["odds_ratio"]) for term in found["coefficients"]} == {("ward", None)}
    assert "No one coefficient holds for" in cli("explain", "model.rbm").stderr
