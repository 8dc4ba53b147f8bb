"""Shares as the options of `fit` and `evaluate` read them."""

from types import SimpleNamespace

import pytest

from rebalance.core.errors import RebalanceError
from rebalance.model.bounds import Bound
from rebalance.model.training.thresholds import goal_of

LOADED = SimpleNamespace(spec=SimpleNamespace(nested=None), plugins=())
READERS = {
    "--top": lambda text: goal_of(LOADED, None, top=text).target.limit,
    "--min-recall": lambda text: goal_of(LOADED, None, min_recall=text).target.limit,
    "--min-precision": lambda text: goal_of(LOADED, None, min_precision=text).target.limit,
    "--confidence": lambda text: goal_of(LOADED, None, min_recall="80%", confidence=text).confidence,
    "--fail-over": lambda text: Bound.parse(f"flagged={text}", is_floor=False).limit,
    "--fail-under": lambda text: Bound.parse(f"recall={text}", is_floor=True).limit,
}


@pytest.mark.parametrize("option", READERS)
def test_every_option_reads_a_share_alike(option):
    read = READERS[option]
    for text in ("55,5%", "55.5%", " 55.5 % ", "0.555", "0,555"):
        assert read(text) == pytest.approx(0.555)
    for text in ("1", "1,000", "55", "101%", "-5%", "nan", "%", "5%%", ""):
        with pytest.raises(RebalanceError, match="100%"):
            read(text)
    if option != "--confidence":
        assert (read("100%"), read("1.0"), read("5%"), read("0.05")) == (1, 1, 0.05, 0.05)


def test_a_limit_that_is_no_share_is_a_plain_number():
    for name, limit in {"log_loss": 1, "calibration_slope": 1.5, "mcc": -0.2}.items():
        assert Bound.parse(f"{name}={limit}", is_floor=False).limit == limit


def test_a_limit_may_point_either_way():
    floor, ceiling = Bound.parse("flagged=10%", is_floor=True), Bound.parse("recall=10%", is_floor=False)
    assert [floor.holds(value) for value in (0.05, 3 / 30, 0.2)] == [False, True, True]
    assert [ceiling.holds(value) for value in (0.05, 3 / 30, 0.2)] == [True, True, False]
