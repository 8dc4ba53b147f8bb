import numpy as np
import pytest
from scipy.stats import chi2, chi2_contingency

from rebalance.stats.chance import g_statistic, is_beyond_chance


def test_the_g_statistic_is_scipys():
    expected = chi2_contingency([[30, 70], [50, 450]], correction=False, lambda_="log-likelihood").statistic
    assert g_statistic(30, 100, 50, 500) == pytest.approx(expected)


@pytest.mark.parametrize("level", [0.05, 1e-3, 1e-6])
def test_what_is_beyond_chance_has_a_p_value_a_little_under_the_level(level):
    g = np.linspace(0, 40, 4001)
    assert level / 10 < chi2.sf(g[is_beyond_chance(g, level)].min(), 1) < level
