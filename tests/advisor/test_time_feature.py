import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, run

from rebalance.advisor.planning import plan_advice
from rebalance.advisor.request import Request
from rebalance.data.columns.date_features import parts_that_recur

DAY = 86_400


@pytest.mark.parametrize(
    ("step", "days", "parts"),
    [
        (1 / 24, 10, {"hour"}),
        (1 / 24, 400, {"hour", "Monday"}),
        (1, 800, {"Monday", "May"}),
        (30, 900, {"May"}),
        (1, 1, set()),
    ],
)
def test_a_part_recurs_if_the_rows_show_two_of_its_cycles(step, days, parts):
    assert parts_that_recur(np.arange(0, days, step) * DAY) & {"hour", "Monday", "May", "trend"} == parts


def write_events(risk):
    random = np.random.default_rng(0)
    moments = pd.date_range("2024-01-01", periods=1500, freq="197min")
    events = pd.DataFrame({"at": moments, "noise": random.normal(size=1500)})
    events.assign(y=random.random(1500) < risk(moments)).to_csv("d.csv", index=False)


def test_advise_learns_from_the_hour_and_weekday_of_its_time_column_and_the_model_does_too():
    write_events(lambda moments: np.where((moments.hour > 17) & (moments.day_of_week == 4), 0.9, 0.005))
    arguments = ("advise", "d.csv", "--time", "at", "--effort", "quick", "--json", "--jobs", 1)
    assert json.loads(cli(*arguments).stdout)["estimate"] > 0.85
    cli("fit", "results/d-advice")
    moments = ["2031-03-07 20:00", "2031-03-04 09:00"]  # a Friday and a Tuesday
    pd.DataFrame({"at": moments, "noise": 0}).to_csv("new.csv", index=False)
    result = cli("predict", "model.rbm", "new.csv")
    assert ([line[-1] for line in result.stdout.split()[1:]], result.stderr) == (["1", "0"], "")
    plan, _ = plan_advice(Request(Path("d.csv"), {"ignore": ["at"]}, "aroc", time="at"), Path("other"))
    assert [field.name for dataset in plan.datasets.values() for field in dataset.fields] == ["noise"]


def test_neither_the_trend_nor_the_months_of_one_year_reach_the_machine():
    write_events(lambda moments: np.linspace(0.02, 0.4, 1500))
    results = run(
        dataset={"path": "d.csv", "date": "at"}, splits={"time": "at", "folds": 1}, machine="logistic", scores=True
    )
    scores = results.scores.set_index("row").score
    table = pd.read_csv("d.csv", parse_dates=["at"]).iloc[scores.index - 1]
    clock = table["at"].dt
    recurring = np.column_stack([table.noise, clock.hour + clock.minute / 60, np.eye(7)[clock.day_of_week]])
    assert recurring @ np.linalg.lstsq(recurring, scores)[0] == pytest.approx(scores.to_numpy())
