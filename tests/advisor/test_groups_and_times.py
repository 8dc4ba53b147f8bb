"""The design that `advise` chooses for simulated tables, whatever the order of their rows and their headers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import load

from rebalance.advisor.design import choose_design
from rebalance.advisor.planning import plan_advice
from rebalance.advisor.request import Request
from rebalance.data.checks.groups import possible_groups
from rebalance.data.checks.relations import Search
from rebalance.data.checks.times import possible_times
from rebalance.data.loading import Loader


def request(table, split=None, **reading):
    table.to_csv("d.csv", index=False)
    return Request(Path("d.csv"), {"target": "y", **reading}, "aroc", "quick", **({"split": split} if split else {}))


def design(table, **reading):
    return choose_design(request(table, **reading), Loader())


def columns(chosen):
    return chosen.reading.get("group"), chosen.splits.get("time")


def doubts(table, **options):
    plan, _ = plan_advice(request(table, **options), Path("results"))
    return [doubt.text for remarks in plan.remarks.values() for doubt in remarks.doubts]


def noise(random, risk, **named):
    x = random.normal(size=(len(risk), 2)).round(2)
    return pd.DataFrame({**named, "a": x[:, 0], "b": x[:, 1], "y": random.random(len(risk)) < risk})


def dates(days, start="2021-01-01"):
    return (np.datetime64(start) + days).astype(str)


def visits(random, ids=lambda person: person + 1, people=150):
    """Six rows for each person, whose labels are independent, so that no probe would find the groups."""
    person = np.repeat(np.arange(people), 6)
    level = (random.normal(size=people)[person] + 0.5 * random.normal(size=len(person))).round(2)
    return noise(random, np.full(len(person), 0.12), patient_id=ids(person), level=level)


def bursts(random, name, written):
    share = random.random(1200)
    return noise(random, np.where(share * 30 // 1 % 6 == 2, 0.6, 0.02), **{name: written(share)})


def panel(random, years, subjects=40):
    year, firm = np.tile(np.arange(len(years)), subjects), np.repeat(np.arange(subjects), len(years))
    risk = np.where(year % 4 == 1, 0.5, 0.03)
    return noise(random, risk, firm_id=[f"F{number}" for number in firm], year=np.array(years)[year])


def with_gaps(random):
    table = visits(random, lambda person: [f"P{number}" for number in person])
    return table.assign(patient_id=table.patient_id.mask(random.random(len(table)) < 0.1))


def shops(random):
    shop = np.repeat(np.arange(30), 30)
    risk, size = np.where(shop % 6 == 0, 0.7, 0.02), random.normal(size=30)[shop].round(2)
    return noise(random, risk, shop=[f"S{number}" for number in shop], area=size)


TABLES = {
    "numbered people": (visits, "patient_id", None),
    "people from 1001": (lambda r: visits(r, lambda person: person + 1001), "patient_id", None),
    "few people, uneven visits": (lambda r: visits(r, people=50).sample(frac=0.7, random_state=0), "patient_id", None),
    "ids with gaps": (with_gaps, "patient_id", None),
    "shops": (shops, "shop", None),
    "dates": (lambda r: bursts(r, "opened", lambda s: dates((400 * s).astype(int))), None, "opened"),
    "runs of births": (
        lambda r: bursts(r, "dob", lambda s: dates((18_000 * s).astype(int), "1950-01-01")),
        None,
        "dob",
    ),
    "clock": (lambda r: bursts(r, "Time", lambda s: (900 * s).round(3)), None, "Time"),
    "panel": (lambda r: panel(r, range(1995, 2011)), None, "year"),
    "long panel": (lambda r: panel(r, range(1960, 2010), 22), None, "year"),
    "short years": (lambda r: panel(r, range(81, 89), 100), None, "year"),
}


@pytest.mark.parametrize("kind", TABLES)
def test_the_order_of_the_rows_and_the_names_of_dates_and_ids_change_nothing(kind):
    make, group, time = TABLES[kind]
    table = make(np.random.default_rng(0))
    first = design(table)
    assert columns(first) == (group, time)
    for seed, name in enumerate(["c1", "newborn_admitted"]):
        again = design(table.sample(frac=1, random_state=seed).rename(columns={group or time: name}))
        assert columns(again) == (group and name, time and name)
        assert (again.reason, again.splits["folds"]) == (first.reason, first.splits["folds"])  # with the probe's scores


def follow_up(random):
    """Events cut the time short, and the others leave at one of three planned ends."""
    event, end = random.exponential(4000, 1500).round(), random.choice([365, 730, 1095], 1500)
    end = np.where(random.random(1500) < 0.5, end, random.integers(1, 1095, 1500))
    return noise(random, 1.0 * (event < end), time=np.minimum(event, end))


def along(random, name, values, risk, written=lambda values: values):
    return noise(random, risk(values), **{name: written(values)}).sort_values(name)


HONEST = {
    "follow-up": follow_up,
    "season": lambda r: along(r, "month", r.integers(1, 13, 1500), lambda m: np.where(m % 6 == 0, 0.4, 0.05)),
    "age": lambda r: along(r, "age_year", r.integers(40, 95, 1500), lambda age: 0.02 + ((age - 60) / 50) ** 2),
    "built": lambda r: along(r, "built", r.integers(1900, 2020, 1500), lambda year: (2020 - year) / 400),
    "births": lambda r: along(
        r, "c1", r.integers(20_000, size=1500), lambda day: 0.4 * np.exp(-day / 5000), lambda d: dates(d, "1940-01-01")
    ),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", HONEST)
def test_durations_seasons_and_births_stay_features(kind, seed):
    table = HONEST[kind](np.random.default_rng(seed))
    chosen = design(table)
    assert columns(chosen) == (None, None)
    assert [field.name for field in chosen.opened.dataset().fields] == list(table.columns[:-1])


@pytest.mark.parametrize("seed", range(3))
def test_a_persons_whole_numbers_are_no_ids(seed):
    random, person = np.random.default_rng(seed), np.repeat(np.arange(150), 6)
    own = [random.integers(18, 90, 150), random.integers(100, 2000, 150), random.poisson(30, 150)]
    table = visits(random).assign(**{f"c{at}": values[person] for at, values in enumerate(own)})
    table = table.assign(c3=random.integers(1, 121, 900)).rename(columns={"patient_id": "who"})
    chosen = design(table)
    assert columns(chosen) == ("who", None)
    assert [field.name for field in chosen.opened.dataset().fields][-4:] == ["c0", "c1", "c2", "c3"]


def test_four_years_are_times():
    assert columns(design(panel(np.random.default_rng(0), range(2001, 2005), 200))) == (None, "year")


def test_a_panel_in_which_time_tells_nothing_is_split_by_its_subjects():
    table = visits(np.random.default_rng(0)).assign(year=np.tile(np.arange(2001, 2007), 150))
    assert columns(design(table)) == ("patient_id", None)


def test_subjects_that_come_and_go_stay_whole_in_a_split_by_time():
    table = bursts(np.random.default_rng(0), "opened", lambda s: dates((400 * s).astype(int))).sort_values("opened")
    assert columns(design(table.assign(case_id=np.arange(1200) // 3))) == ("case_id", "opened")


def test_the_widest_of_nested_ids_is_used_and_one_that_crosses_it_is_a_doubt():
    random = np.random.default_rng(0)
    table = visits(random).assign(family_id=lambda t: t.patient_id // 2)
    assert columns(design(table, ignore=["family_id"])) == ("family_id", None)
    assert not doubts(table)
    (doubt,) = doubts(table.assign(nurse_id=random.integers(100, size=900)))
    assert "rows with the same id fall on both sides" in doubt


@pytest.mark.parametrize("placeholder", ["0", "guest"])
def test_rows_with_a_placeholder_stand_alone(placeholder):
    table = visits(np.random.default_rng(0), lambda person: np.where(person < 50, placeholder, person.astype(str)))
    assert len(set(design(table).opened.dataset().groups)) == 100 + 300


def test_too_few_ids_with_positives_leave_a_doubt_and_no_stop():
    table = visits(np.random.default_rng(0)).assign(y=lambda t: t.patient_id.isin([20, 70, 120]))
    assert columns(design(table)) == (None, None)
    assert any("given column 'patient_id'" in doubt for doubt in doubts(table))


def test_a_repeated_id_can_be_kept_or_split_at_random():
    table = visits(np.random.default_rng(0))
    assert columns(design(table, keep=["patient_id"])) == (None, None)
    (doubt,) = doubts(table, split="random")
    assert "given column 'patient_id'" in doubt


def test_the_row_numbers_of_a_file_that_lists_shop_after_shop_are_no_time():
    opened = design(shops(np.random.default_rng(0)).assign(row=np.arange(900)), split="random").opened
    search = Search(opened.file, opened.dataset())
    assert [time.column for time in possible_times(search, [], [])] == ["row"]
    assert not possible_times(search, [], possible_groups(search, []))


def test_a_sample_of_numbered_subjects_with_uneven_visits_is_found_by_what_is_their_own():
    random = np.random.default_rng(0)
    numbers = np.sort(random.choice(300, 200, replace=False))
    who = np.arange(200).repeat(1 + random.poisson(np.linspace(9, 1, 200)))
    own = {"c1": numbers[who], "c2": random.normal(50, 10, 200)[who]}
    pd.DataFrame(own | {"x": random.normal(size=len(who)), "y": random.random(len(who)) < 0.1}).to_csv(
        "d.csv", index=False
    )
    assert load("d.csv").ids == ("c1",)


def test_hospitals_with_five_digit_codes_are_no_days():
    random = np.random.default_rng(0)
    hospital = np.arange(50).repeat(30)
    risk = np.where(random.random(50) < 0.2, 0.4, 0.03)[hospital]
    columns = {"c1": 30_001 + 7 * hospital, "x": random.normal(size=1500), "y": random.random(1500) < risk}
    pd.DataFrame(columns).to_csv("d.csv", index=False)
    design = choose_design(Request(Path("d.csv"), {}, "aroc", "quick"), Loader())
    assert "time" not in design.splits


def test_a_split_by_time_that_leaves_no_inner_fold_is_never_chosen():
    clock = 9000 * np.random.default_rng(0).uniform(size=700)
    pd.DataFrame({"Time": clock, "x": np.cos(np.arange(700)), "y": clock % 2250 < 360}).to_csv("d.csv", index=False)
    plan, _ = plan_advice(Request(Path("d.csv"), {}, "aroc", "quick"), Path("results"))
    assert all(shape.inner for shapes in plan.shapes.values() for shape in shapes)
