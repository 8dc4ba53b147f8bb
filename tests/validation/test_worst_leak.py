from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rebalance.data.checks.relations import Search
from rebalance.data.loading import Loader
from rebalance.spec.open_file import open_file
from rebalance.validation.probe import probe


def leak_of(table):
    table.to_csv("d.csv", index=False)
    opened = open_file(Path("d.csv"), {"target": "y"}, {}, Loader())
    return probe(Search(opened.file, opened.dataset()), [])


@pytest.mark.parametrize(("strong", "mild"), [("opened", "closed"), ("closed", "opened")])
def test_of_two_dates_that_leak_the_one_that_leaks_more_decides_the_split(strong, mild):
    """Positives come in bursts on each of two unrelated dates, and two in three of them on the strong one."""
    random = np.random.default_rng(0)
    day = {name: random.integers(360, size=2000) for name in ("opened", "closed")}
    in_burst = {name: numbers // 4 % 9 == 4 for name, numbers in day.items()}
    risk = 0.005 + 0.65 * in_burst[strong] + 0.33 * in_burst[mild]
    table = pd.DataFrame({name: (np.datetime64("2023-01-01") + numbers).astype(str) for name, numbers in day.items()})
    table = table.assign(x=random.normal(size=2000), y=random.random(2000) < risk)
    assert leak_of(table.drop(columns=strong)).time.column == mild
    assert leak_of(table).time.column == strong
