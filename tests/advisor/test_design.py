import json
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import Remarked, cli, run
from sklearn.metrics import roc_auc_score

from rebalance.advisor.planning import plan_advice
from rebalance.advisor.request import Request
from rebalance.data.checks.relations import Search
from rebalance.data.loading import Loader
from rebalance.spec.open_file import open_file
from rebalance.validation import probe


def saved(table, name="d.csv"):
    table.to_csv(name, index=False)
    return name


def planned(table, **options):
    reading = options.pop("reading", {})
    plan, text = plan_advice(Request(Path(saved(table)), reading, "aroc", "quick", **options), Path("results"))
    return yaml.safe_load(text), Remarked.of(*plan.datasets.values(), *plan.remarks.values())


def days(numbers):
    return (pd.Timestamp("2023-01-01") + pd.to_timedelta(numbers, "D")).strftime("%Y-%m-%d")


def visits(people=150, seed=0, name="patient_id", form="P{}"):
    """Six like rows for each person, whose label no column predicts."""
    random, person = np.random.default_rng(seed), np.repeat(np.arange(people), 6)
    x = random.normal(size=(people, 4))[person] + 0.2 * random.normal(size=(len(person), 4))
    table = pd.DataFrame(x.round(3)).add_prefix("x")
    return table.assign(**{name: [form.format(p) for p in person], "y": (random.random(people) < 0.12)[person]})


def bursts(seed=0):
    random, day = np.random.default_rng(seed), np.arange(1000) // 3
    risk = np.where(day // 4 % 9 == 4, 0.7, 0.01)
    return pd.DataFrame({"opened": days(day), "x": random.normal(size=1000), "y": random.random(1000) < risk})


def honest(seed):
    random = np.random.default_rng(seed)
    x, age, region = random.normal(size=1000), random.integers(18, 90, 1000), random.integers(5, size=1000)
    risk = x + age / 20 + region / 2 + random.logistic(size=1000)
    columns = {"opened": days(np.sort(random.integers(400, size=1000))), "shop": random.integers(30, size=1000)}
    table = pd.DataFrame({**columns, "x": x, "age": age, "region": region, "y": risk > np.quantile(risk, 0.92)})
    return table.assign(shop="S" + table.shop.astype(str), region="r" + table.region.astype(str))


@pytest.mark.parametrize(("name", "form"), [("patient_id", "P{}"), ("who", "P{}"), ("subject", "{}")])
def test_hidden_groups_are_kept_whole(name, form):
    spec, dataset = planned(visits(name=name, form=form))
    assert spec["dataset"]["group"] == name
    assert not dataset.doubts


def test_an_ignored_column_can_be_the_group():
    assert planned(visits(), reading={"ignore": ["patient_id"]})[0]["dataset"]["group"] == "patient_id"


def test_runs_in_time_are_split_by_time():
    assert planned(bursts().sample(frac=1, random_state=0))[0]["splits"]["time"] == "opened"


def test_gaps_do_not_hide_a_group_or_a_time():
    spec, dataset = planned(visits().assign(patient_id=lambda t: t.patient_id.mask(t.index < 12)))
    assert (spec["dataset"]["unplaced"], len(set(dataset.groups))) == ("allow", 148 + 12)
    spec, dataset = planned(bursts().assign(opened=lambda t: t.opened.mask(t.index % 50 == 49)))
    assert spec["splits"]["time"] == "opened"
    assert (dataset.times[49::50] == dataset.times.min()).all()


@pytest.mark.parametrize("seed", range(6))
def test_harmless_dates_and_categories_cost_nothing(seed):
    spec, dataset = planned(honest(seed))
    assert not {"group", "time"} & {*spec["dataset"], *spec["splits"]}
    assert [field.name for field in dataset.fields] == ["opened", "shop", "x", "age", "region"]
    assert not dataset.doubts


def test_random_splits_can_be_forced_and_are_then_doubted():
    spec, dataset = planned(visits(), split="random")
    assert "group" not in spec["dataset"]
    assert "Random splits are too kind, given column 'patient_id'" in dataset.doubts[0].text
    (entry,) = run(dataset=saved(bursts()), splits={"repeats": 1}).manifest["datasets"]
    assert "given column 'opened'" in entry["doubts"][0]
    assert "Give one of them" in cli("advise", "d.csv", "--split", "random", "--time", "opened", status=2).stderr


def test_the_promise_holds_for_new_people_and_the_spec_holds_the_choice():
    advice = json.loads(cli("advise", saved(visits()), "--effort", "quick", "-j", 1, "--json").stdout)
    assert (advice["split"]["design"], advice["split"]["column"]) == ("group", "patient_id")
    assert "0 fits computed" in cli("run", advice["spec"], "--no-plot", "-j", 1).stderr
    assert "by group" in cli("fit", advice["spec"], "--anyway").stdout
    fresh = visits(3000, seed=1)
    cli("predict", "model.rbm", saved(fresh, "new.csv"), "--out", "scores.csv")
    low, high = advice["estimate_interval"]
    assert low < roc_auc_score(fresh.y, pd.read_csv("scores.csv").score) < high
    assert advice["estimate"] < 0.8


LEAKS = {
    "number": lambda y, random: np.where(y, -5, 5) + random.normal(size=len(y)),
    "category": lambda y, random: np.where(y, "written off", random.choice(["open", "paid"], len(y))),
    "gap": lambda y, random: np.where(y | (random.random(len(y)) < 0.2), random.choice(["a", "b"], len(y)), ""),
    "code": lambda y, random: np.where(y & (random.random(len(y)) < 0.8), -999, random.normal(size=len(y)).round(2)),
    "date": lambda y, random: days(400 * y + random.integers(300, size=len(y))),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_column_that_gives_the_label_away_stops_advise_until_the_user_chooses(kind):
    table = honest(0)
    table.insert(0, "after it", LEAKS[kind](table.y.to_numpy(), np.random.default_rng(0)))
    said = cli("advise", saved(table), status=2).stderr
    assert '--ignore "after it"' in said
    assert '--keep "after it"' in said
    assert not Path("results").exists()
    assert not planned(table, reading={"ignore": ["after it"]})[1].doubts
    (doubt,) = planned(table, reading={"keep": ["after it"]})[1].doubts
    assert "kept on request" in doubt.text


def test_a_lesser_doubt_stands_in_the_first_lines_of_every_format():
    table = honest(0)
    table.insert(0, "strong", 2.35 * table.y + np.random.default_rng(0).normal(size=len(table)))
    command, words = ["advise", saved(table), "--effort", "quick", "--svm-only", "-j", 1], "nearly gives the label away"
    assert words in " ".join(cli(*command).stdout.split()[:120])
    advice = json.loads(cli(*command, "--json").stdout)
    assert words in advice["doubts"][0]
    assert words in Path(advice["report"]).read_text("utf-8")


def test_a_spreadsheets_day_numbers_are_a_date_to_split_by():
    table = bursts().assign(opened=42_064 + np.arange(1000) // 3).sample(frac=1, random_state=0)
    spec, dataset = planned(table)
    assert (spec["splits"]["time"], spec["dataset"]["date"]) == ("opened", ["opened"])
    assert np.ptp(dataset.times) == 333 * 86_400


def test_a_date_in_three_columns_is_one_time():
    when = pd.DatetimeIndex(days(np.arange(1000)))
    is_positive = np.random.default_rng(0).random(1000) < np.where(np.arange(1000) // 15 % 7 == 3, 0.7, 0.01)
    table = pd.DataFrame({"Year": when.year, "Month": when.strftime("%b"), "Day": when.day, "y": is_positive})
    spec, dataset = planned(table)
    assert spec["splits"]["time"] == "Day"
    assert dataset.times.astype("M8[s]").tolist() == when.tolist()
    assert "time" not in planned(table.drop(columns="Year"))[0]["splits"]


def test_a_first_period_of_one_date_still_allows_a_split_by_time():
    random, day = np.random.default_rng(0), np.repeat([0, 1, 2, 3, 4], [600, 100, 100, 100, 100])
    is_positive = random.random(1000) < np.array([0.05, 0.6, 0.02, 0.6, 0.02])[day]
    spec, dataset = planned(pd.DataFrame({"opened": days(day), "x": random.normal(size=1000), "y": is_positive}))
    assert spec["splits"]["time"] == "opened"
    assert not dataset.doubts


def test_copies_do_not_make_a_measurement_look_like_a_group():
    random = np.random.default_rng(0)
    income = random.lognormal(10, 0.4, 600).round()
    table = pd.DataFrame({"income": income, "x": random.normal(size=600), "y": random.random(600) < 0.1})
    opened = open_file(Path(saved(pd.concat([table, table]))), {}, {"copies": "together"}, Loader())
    with mock.patch.object(probe, "_clear_fall", return_value=(0.9, 0.5)):
        assert probe.probe(Search(opened.file, opened.dataset()), []) is None


@pytest.mark.parametrize("name", ["patient_id", "subject"])
def test_a_persons_income_stays_a_feature_beside_their_number(name):
    table = visits(name=name, form="{}")
    table.insert(0, "income", np.repeat(np.random.default_rng(0).lognormal(10, 0.5, 150).round(), 6))
    spec, dataset = planned(table)
    assert spec["dataset"]["group"] == name
    assert dataset.fields[0].name == "income"


def test_fit_does_not_recommend_what_the_verdict_warned_of():
    cli("advise", saved(visits(60)), "--effort", "quick", "--svm-only", "-j", "1")
    result = cli("fit", "results/d-advice", status=1)
    assert "Trained the best model that was tried" in result.stdout
    assert "rebalance predict" not in result.stdout
    assert "guessing" in result.stderr
