import numpy as np
import pytest
from helpers import all_rows, blobs, method
from imblearn import combine, over_sampling, under_sampling
from scipy import sparse

from rebalance.core.seeds import derive_seed
from rebalance.core.training import TrainingSet
from rebalance.sampling import SAMPLERS, named_sampler
from rebalance.sampling.ratios import RatioSampler
from rebalance.sampling.steps import Steps
from rebalance.validation.trainer import train


def sample(balancing, n_pos=10, n_neg=90):
    return named_sampler(*balancing.split()).draw(TrainingSet(*blobs(n_pos, n_neg)))


@pytest.mark.parametrize(
    ("balancing", "counts", "weights"),
    [
        ("none", (10, 90), (1, 1)),
        ("proportion 0:1", (10, 0), (1, 1)),
        ("proportion 1:0", (0, 90), (1, 1)),
        ("proportion 0.25:0.25", (3, 23), (1, 1)),
        ("mixture 0.05", (10, 1), (1, 1)),
        ("mixture 2", (10, 20), (1, 1)),
        ("mixture 35", (10, 90), (1, 1)),
        ("weight 0.5", (10, 90), (1.5 / 20, 0.5 / 180)),
        ("weight 1", (10, 0), (0.1, 0)),
        ("weight -1", (0, 90), (0, 1 / 90)),
        ("cost", (10, 90), (9, 1)),
        ("undersample", (10, 10), (1, 1)),
        ("oversample", (90, 90), (1, 1)),
        ("smote", (90, 90), (1, 1)),
    ],
)
def test_modes_worked_by_hand(balancing, counts, weights):
    drawn = sample(balancing)
    assert (drawn.positive.sum(), (~drawn.positive).sum()) == counts
    assert drawn.weights(np.array([True, False])) == pytest.approx(weights)


def test_smaller_samples_nest_inside_larger_ones():
    assert set(sample("mixture 1").rows) < set(sample("proportion 0.5:1").rows) < set(sample("mixture 8").rows)


def test_smote_rows_lie_between_positives():
    x, positive = np.array([[0.0, 0], [1, 2], *[[5, 5]] * 30]), np.arange(32) < 2
    drawn = named_sampler("smote").draw(TrainingSet(x, positive))
    new = drawn.source.x[32:]
    assert new[:, 1] == pytest.approx(2 * new[:, 0])
    assert len(set(new[:, 0])) == 28
    assert drawn.note == "SMOTE lowered k to 1"


def configured(mode, **values):
    return named_sampler(mode).with_values(values)


@pytest.mark.parametrize(
    ("sampler", "counts", "weights"),
    [
        (configured("cost", weight=3), (10, 90), (3, 1)),
        (configured("smote", amount=0.25), (23, 90), (1, 1)),
        (configured("smote", amount=0.05), (10, 90), (1, 1)),
        (configured("oversample", amount=0.5), (45, 90), (1, 1)),
        (configured("undersample", amount=0.25), (10, 40), (1, 1)),
        (configured("near-miss", amount=0.5), (10, 20), (1, 1)),
        (Steps("s", (configured("smote", amount=0.5), configured("cost"))), (45, 90), (2, 1)),
        (
            Steps("s", (configured("cost"), configured("undersample", amount=0.5), configured("smote"))),
            (20, 20),
            (9, 1),
        ),
    ],
    ids=str,
)
def test_options_and_steps_worked_by_hand(sampler, counts, weights):
    drawn, quota = sampler.draw(TrainingSet(*blobs(10, 90))), sampler.quota(10, 90)
    assert (drawn.n_pos, drawn.n_neg) == (quota.n_pos, quota.n_neg) == counts
    assert (drawn.pos_weight, drawn.neg_weight) == (quota.pos_weight, quota.neg_weight) == weights


SEED = derive_seed(0, "smote") % 2**32


@pytest.mark.parametrize(
    ("sampler", "peer"),
    [
        (
            configured("smote", k=2, amount=0.5),
            over_sampling.SMOTE(k_neighbors=2, sampling_strategy=0.5, random_state=SEED),
        ),
        (configured("adasyn"), over_sampling.ADASYN(random_state=SEED)),
        (configured("borderline-smote", k=3), over_sampling.BorderlineSMOTE(k_neighbors=3, random_state=SEED)),
        (configured("smote-enn"), combine.SMOTEENN(random_state=SEED)),
        (configured("smote-tomek"), combine.SMOTETomek(random_state=SEED)),
        (configured("tomek"), under_sampling.TomekLinks()),
        (configured("enn"), under_sampling.EditedNearestNeighbours()),
        (configured("near-miss"), under_sampling.NearMiss()),
    ],
    ids=str,
)
def test_named_samplers_give_imbalanced_learns_rows(sampler, peer):
    x, positive = blobs(shift=0.8)
    drawn, (expected_x, expected_y) = sampler.draw(TrainingSet(x, positive)), peer.fit_resample(x, positive.astype(int))
    assert np.array_equal(drawn.x, expected_x)
    assert np.array_equal(drawn.positive, expected_y)


@pytest.mark.parametrize("n_pos", [1, 2, 20])
@pytest.mark.parametrize("mode", [name for name, sampler in SAMPLERS.items() if not isinstance(sampler, RatioSampler)])
def test_every_mode_copes_with_few_or_far_positives_and_sparse_rows(mode, n_pos):
    x, positive = blobs(n_pos, 40, shift=30)
    drawn = SAMPLERS[mode].draw(TrainingSet(sparse.csr_matrix(x), positive))
    assert drawn.n_pos >= n_pos
    assert drawn.n_neg >= n_pos
    assert sparse.issparse(drawn.x)


def test_samplers_with_equal_counts_never_share_a_problem():
    x, positive = blobs(shift=0.8)
    fold, modes = all_rows(x, positive), ("smote", "borderline-smote", "oversample", "undersample", "near-miss")
    together = [train(fold, method("hsvm2", mode)).objective for mode in modes]
    assert together == pytest.approx([train(all_rows(x, positive), method("hsvm2", mode)).objective for mode in modes])
    assert len(set(together)) == len(modes)
