import json

import pandas as pd
import pytest
from claims import claims, fitted, predicted
from helpers import cli

import rebalance


def test_a_frame_gets_the_commands_columns_under_its_own_index():
    fitted(rows=500)
    fresh = claims(200, 1).set_axis(range(900, 700, -1))
    expected, model = predicted(fresh, "--reasons", 1)[0], rebalance.load_model("model.rbm")
    found = model.predict(fresh.astype({"region": "category"}), reasons=1)
    assert found.index.equals(fresh.index)
    numbers = ["row", "score", "probability", "prediction", "contribution_1"]
    assert list(found) == list(expected)
    pd.testing.assert_frame_equal(found[numbers].reset_index(drop=True), expected[numbers], check_dtype=False)
    with pytest.warns(UserWarning, match="Column 'amount' is missing"):
        model.predict(fresh.assign(amount=None))
    with pytest.raises(rebalance.RebalanceError, match="amount"):
        model.predict(fresh.drop(columns="amount"))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_frame_gets_the_advice_and_results_of_its_file():
    frame = claims(300).drop(columns=["claim_id", "note"])
    frame.to_csv("d.csv", index=False)
    advice = rebalance.advise(frame, "fraud", effort="quick", svm_only=True, jobs=1)
    command = json.loads(cli("advise", "d.csv", "--effort", "quick", "--svm-only", "--json", "--jobs", 1).stdout)
    assert (advice.estimate, advice["evidence"]) == (command["estimate"], command["evidence"])
    advice.fit(top="10%").save("model.rbm")
    assert predicted(claims(2000, 1))[0].prediction.mean() == pytest.approx(0.1, abs=0.04)
    spec = {"scale": "standard", "splits": {"repeats": 2}}
    from_file = rebalance.run(spec | {"dataset": "d.csv"}, jobs=1).runs.aroc.tolist()
    assert rebalance.run(spec, data=frame, jobs=1).runs.aroc.tolist() == from_file
    assert rebalance.run(spec | {"dataset": {"path": frame}}, jobs=1).runs.aroc.tolist() == from_file
