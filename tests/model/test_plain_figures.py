"""Figures in messages are ones that a person could act on."""

from types import SimpleNamespace

import numpy as np
import pytest

from rebalance.model.bounds import Bound, Check
from rebalance.model.promise import OperatingPoint, percent
from rebalance.verdict.wording import interval_text


def test_a_share_of_any_size_has_no_power_of_ten_and_is_close():
    for share in np.geomspace(1e-6, 1, 500):
        assert "e" not in percent(share)
        assert float(percent(share).removesuffix("%")) == pytest.approx(100 * share, rel=0.051)
    assert [percent(share) for share in (0, 9.8e-8, 0.00999)] == ["0.0%", "almost 0%", "1.0%"]


@pytest.mark.parametrize(("low", "words"), [(9.8e-8, "flag up to 56.1% of"), (0.02, "flag 2.0% to 56.1% of")])
def test_a_range_leaves_out_a_vanishing_lower_end(low, words):
    (warning,) = OperatingPoint(0, 0.05, 0.5, 0.5, {"flagged": (low, 0.561)}).warnings()
    assert words in warning


@pytest.mark.parametrize(("flagged", "is_hairline"), [(0.0499, False), (0.0503, True), (0.052, False)])
def test_a_miss_that_rounding_hides_is_a_hairline(flagged, is_hairline):
    assert Check(Bound("flagged", 0.05), flagged, (0.04, 0.06)).is_hairline_miss == is_hairline


def test_an_interval_that_leaves_out_zero_shows_no_zero():
    assert interval_text(SimpleNamespace(low=-0.024, high=-0.0002), 3) == "95% interval -0.0240 to -0.0002"
    assert interval_text(SimpleNamespace(low=-0.024, high=-0.0006), 3) == "95% interval -0.024 to -0.001"
