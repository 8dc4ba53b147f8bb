import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from helpers import all_rows, blobs, load, method, run, write_table
from scipy import sparse
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from rebalance.features.preprocessing import Features, fit_preprocessor
from rebalance.learners.kernels import Kernel
from rebalance.solvers import drifting
from rebalance.solvers import rows as signed_rows
from rebalance.solvers.interior import interior_point
from rebalance.solvers.newton import Piecewise, Point
from rebalance.validation.trainer import train


def awkward_table(seed):
    """Offsets, huge and tiny scales, copied columns and rows, and categories from common to unique."""
    random = np.random.default_rng(seed)
    rows = random.choice([40, 150, 600])
    positive = random.permutation(rows) < max(4, rows * random.choice([0.03, 0.3]))
    blocks = []
    for _ in range(random.integers(1, 7)):
        scale, offset = 10.0 ** random.integers(-8, 7), random.choice([0, 0, 50, 2000, -1e6])
        column = (random.normal(size=rows) + positive * random.random() * 2) * scale + offset
        blocks += [sparse.csr_matrix(column[:, None] * (random.random((rows, 1)) < random.choice([1, 1, 1, 0.1])))]
        blocks += blocks[-1:] * (random.random() < 0.2)
    for _ in range(random.integers(0, 4)):
        codes = random.zipf(random.choice([1.05, 1.5]), rows) % random.choice([3, 40, 5000])
        blocks.append(sparse.csr_matrix((np.ones(rows), (np.arange(rows), np.unique(codes, return_inverse=True)[1]))))
    x = sparse.hstack(blocks, format="csr")
    kept = random.integers(rows, size=rows) if random.random() < 0.3 else np.arange(rows)
    positive[:2] = True, False
    x = sparse.vstack([x[:2], x[kept[2:]]], format="csr")
    return x.toarray() if random.random() < 0.5 else x, positive, 10.0 ** random.integers(-2, 4)


@pytest.mark.parametrize("machine", ["hsvm1", "hsvm2", "bsvc"])
def test_any_awkward_table_is_certified(machine):
    def status(seed):
        x, positive, C = awkward_table(seed)
        return train(all_rows(x, positive), method(machine, ["none", "cost"][seed % 2], C, Kernel())).status

    assert [seed for seed in range(70) if status(seed) == "uncertified"] == []


def places(rows, seed=0):
    """Latitude and longitude within one town, beside a category for each row."""
    x, positive = blobs(rows // 10, rows - rows // 10, 2, seed=seed)
    return sparse.hstack([x * 0.03 + [52.3, -104.9], sparse.identity(rows)], format="csr"), positive


@pytest.mark.parametrize("power", [1, 2])
def test_offsets_give_the_oracles_optimum_by_factors_and_by_iteration(power, monkeypatch):
    x, positive = places(400)
    w, b = cp.Variable(x.shape[1]), cp.Variable()
    loss = cp.pos(1 - cp.multiply(np.where(positive, 1, -1), x @ w + b))
    oracle = cp.Problem(cp.Minimize(cp.sum_squares(w) + b**2 + 10 * cp.sum(loss**power))).solve(cp.CLARABEL)
    for limit in (8000, 0):
        monkeypatch.setattr(signed_rows, "NEVER_FACTORISE", limit)
        monkeypatch.setattr(signed_rows, "ALWAYS_FACTORISE", limit)
        fit = train(all_rows(x, positive), method(f"hsvm{power}", C=10))
        assert (fit.status, fit.objective) == ("ok", pytest.approx(oracle, rel=1e-6))
        assert fit.scores(x) == pytest.approx(x @ w.value + b.value, abs=1e-3)


def test_a_sparse_tables_filled_columns_are_centred():
    x, positive = places(400)
    frame = pd.DataFrame(x[:, :2].toarray(), columns=["lat", "lon"])
    frame.assign(ticket=[f"T{row}" for row in range(400)], y=positive).to_csv("d.csv", index=False)
    dataset = load("d.csv", keep="ticket")
    preprocessor, prepared = fit_preprocessor(dataset, np.arange(300), Features("standard", pool_below=1))
    expected = StandardScaler().fit(frame[:300]).transform(frame)
    assert sparse.issparse(prepared)
    assert preprocessor.transform(dataset.x)[:, :2].toarray() == pytest.approx(expected)


@pytest.mark.parametrize("machine", ["hsvm1", "hsvm2"])
def test_a_solve_that_breaks_down_returns_the_best_point_that_it_saw(machine, monkeypatch):
    x, positive = blobs(30, 200, 300, shift=0.1)
    exact = train(all_rows(x, positive), method(machine, C=0.01)).objective

    def astray(self, start, polish):
        return Point(start.w + 100, start.beta)

    monkeypatch.setattr(Piecewise, "descend", astray)
    fit = train(all_rows(x, positive), method(machine, C=0.01))
    assert fit.objective == pytest.approx(exact, rel=0.1)


@pytest.mark.parametrize("cheap", [0, 10**9])
def test_the_interior_point_start_finds_the_margin_with_stale_factors_or_fresh(cheap, monkeypatch):
    monkeypatch.setattr(drifting, "FEWEST_ITERATIONS", cheap)
    random = np.random.default_rng(0)
    z = sparse.diags(random.choice([1.0, -1.0], 1500)) @ sparse.random(1500, 400, 0.03, "csr", rng=random)
    beta = cp.Variable(1500)
    cp.Problem(cp.Minimize(cp.sum_squares(z.T @ beta) - 2 * cp.sum(beta)), [beta >= 0, beta <= 50]).solve(cp.CLARABEL)
    assert interior_point(z, np.full(1500, 50.0)).w == pytest.approx(z.T @ beta.value, abs=1e-3)


@pytest.mark.parametrize("C", [1e-4, 0.1, 10])
@pytest.mark.parametrize("balancing", ["none", "cost", "undersample"])
@pytest.mark.parametrize("columns", [2, 300])
def test_linear_bsvc_has_libsvms_optimum_and_free_bias(columns, balancing, C):
    x, positive = blobs(20, 100, columns, shift=2 / columns**0.5)
    data, chosen = all_rows(x + 1000, positive), method("bsvc", balancing, C, Kernel())
    sample = chosen.sampler.draw(data.training)
    peer = SVC(kernel="linear", C=C, tol=1e-9).fit(x[sample.rows], sample.positive, sample.row_weights)
    ours, theirs = train(data, chosen).scores(x + 1000), peer.decision_function(x)
    if (balancing, C) == ("cost", 1e-4):  # a range of b is optimal, and round-off keeps libsvm from its middle
        theirs += (1 - theirs[positive].max() - 1 - theirs[~positive].min()) / 2
    assert ours == pytest.approx(theirs, abs=2e-5)


def test_a_tiny_nu_ranks_as_a_small_one():
    x, positive = blobs(10, 50, 2)
    tiny, small = (
        train(all_rows(x, positive), method("nusvc", kernel=Kernel("rbf", gamma=0.3), nu=nu)) for nu in (1e-6, 1e-3)
    )
    assert (tiny.status, 1000 * tiny.scores(x)) == ("ok", pytest.approx(small.scores(x), abs=1e-6))


def test_libsvms_iteration_limit_is_not_printed(capfd):
    x, positive = blobs(8, 12, 2, shift=0)
    fit = train(all_rows(x * 1000, positive), method("bsvc", C=1e9, kernel=Kernel("poly", 2)))
    assert (fit.status, capfd.readouterr().err) == ("uncertified", "")


@pytest.mark.parametrize(("factor", "offset"), [(1e-9, 0), (1e-40, 0), (1e60, 0), (1, 1.7e9)])
def test_a_forest_does_not_mind_a_columns_unit_or_origin(factor, offset):
    x, positive = blobs(60, 300, 2)
    found = []
    for values in (x, x * factor + offset):
        write_table("d.csv", values, positive)
        found.append(run(dataset="d.csv", machine={"name": "forest", "params": {"trees": 20}}, splits={"repeats": 2}))
    assert found[1].runs.aroc.tolist() == pytest.approx(found[0].runs.aroc.tolist(), abs=0.002)
