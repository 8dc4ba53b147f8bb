"""The Newton step's linear systems, against a direct solve."""

import numpy as np
import pytest
from scipy import sparse

from rebalance.solvers.systems import ColumnSystem


def directly(z, free, sigma, right):
    return np.linalg.solve(np.eye(z.shape[1]) + z[free].T @ (sigma[free, None] * z[free]), right)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_a_column_system_stays_exact_while_rows_come_and_go_and_costs_change(form):
    random = np.random.default_rng(0)
    z, sigma, is_free = random.normal(size=(200, 12)), random.uniform(1, 3, 200), random.random(200) < 0.7
    system = ColumnSystem(form(z))
    for _ in range(60):
        is_free ^= random.random(200) < random.choice([0, 0.02, 0.5])
        sigma = sigma * random.choice([1, 1, 0.1, 10]) * np.where(random.random(200) < 0.02, 2, 1)
        free, right = np.flatnonzero(is_free), random.normal(size=12)
        assert system.solve(free, sigma, right) == pytest.approx(directly(z, free, sigma, right), rel=1e-8, abs=1e-18)


def test_a_huge_row_that_leaves_takes_no_digits_with_it():
    z, sigma, right = np.random.default_rng(1).normal(size=(50, 3)), np.ones(50), np.ones(3)
    z[0] *= 1e7
    system = ColumnSystem(z)
    system.solve(np.arange(50), sigma, right)
    rest = np.arange(1, 50)
    assert system.solve(rest, sigma, right) == pytest.approx(directly(z, rest, sigma, right), rel=1e-10)
