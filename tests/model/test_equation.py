import re

import numpy as np
import pandas as pd
import pytest
from helpers import cli, write
from scipy.special import expit

import rebalance


def rows(seed, days, wards, spread):
    random = np.random.default_rng(seed)
    age, day = random.normal(60, spread, 800), random.integers(*days, 800)
    table = pd.DataFrame({"age": np.where(random.random(800) < 0.1, np.nan, age), "ward": random.choice(wards, 800)})
    table["seen"] = (np.datetime64("2020-01-01") + day).astype(str)
    table.loc[:9, "seen"], table.loc[10:12, "ward"] = None, "seldom"
    return table.assign(y=(random.random(800) < expit(0.08 * age + day / 900 - 7.5)).astype(int))


def by_hand(text, table):
    score, dates, named = np.zeros(len(table)), pd.to_datetime(table.seen), []
    for line in text.partition("value if missing\n")[2].partition("\n\n")[0].splitlines():
        if not line.strip("- "):
            continue
        column, words, coefficient, *median = re.split(r"\s{2,}", line.strip())
        if column == "intercept":
            value = 1
        elif words == "the number":
            value = table[column].fillna(float(median[0]))
        elif trend := re.fullmatch(r"days since 1970-01-01 / (\S+), held within (\S+) and (\S+)", words):
            year, low, high = map(float, trend.groups())
            value = ((dates - pd.Timestamp(0)).dt.days / year).fillna(float(median[0])).clip(low, high)
        elif words.startswith("falls"):
            value = (dates.dt.day_name() == words.split()[-1]) | (dates.dt.month_name() == words.split()[-1])
        elif words == "is missing":
            value = table[column].isna()
        elif words == "is anything else":
            value = ~table[column].isin(named)
        else:
            named.append(words.split("'")[1])
            value = table[column] == named[-1]
        score += float(coefficient) * np.asarray(value, float)
    if limits := re.search(r"under (\S+) or over (\S+) .*r = (\S+)\.", text, re.DOTALL):
        low, high, r = map(float, limits.groups())
        e = score - score.clip(low, high)
        score = score.clip(low, high) + e * r / (abs(e) + r)
    slope, offset = map(float, re.search(r"exp\(-\((\S+) \* score (\S+?)\)", text).groups())
    return expit(slope * score + offset)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("extra", ["", "features: {gaps: mark}"])
def test_the_printed_equation_gives_the_probability_of_predict(extra):
    rows(0, (0, 1000), ["a", "b", "c"], 15).to_csv("d.csv", index=False)
    cli("fit", write("s.yaml", f"dataset: d.csv\nmachine: logistic\nC: 1\nscale: standard\n{extra}"))
    new = rows(1, (-200, 1400), ["a", "b", "c", "new"], 30)
    predicted = rebalance.load_model("model.rbm").predict(new, reasons=3, accept=["age", "ward", "seen"])
    assert by_hand(cli("explain", "model.rbm").stdout, new) == pytest.approx(predicted.probability, abs=1e-5)
    contributions = predicted.filter(like="contribution_").astype(float)
    assert contributions[predicted.prediction == 1].min().min() > 0 > contributions.min().min()
