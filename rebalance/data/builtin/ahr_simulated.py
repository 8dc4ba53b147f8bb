"""A simulated stand-in with the published shape of the AHR data. It holds no biology."""

from functools import cache

import numpy as np
from scipy import sparse

from rebalance.core.arrays import canonical_csr, column_counts
from rebalance.core.seeds import generator
from rebalance.data.builtin.synthetic import top_scoring
from rebalance.data.corpus import Corpus

CLASS_SIZES = {"nc": 4380, "control": 70, "change": 57}
GENES, FEATURES = sum(CLASS_SIZES.values()), 18_330

# These three give about 14,600 features that only the negatives of a 70% split use, as published.
MEDIAN_DRAWS_PER_GENE = 40
DRAWS_LOG_DEVIATION = 0.9
ZIPF_OFFSET = 10

INFORMATIVE_FEATURES = 10
INFORMATIVE_DENSITY = 0.05
REGION_SHARE = 0.22
LABEL_NOISE = 0.5  # the share of each class drawn from all genes instead of its region


@cache
def simulate(seed: int = 0) -> Corpus:
    """Zipf feature use over log-normal gene sizes; labels as in S2, but half of them are pure noise."""
    random = generator(seed, "ahr")
    background = _background(random, FEATURES - INFORMATIVE_FEATURES)
    informative = random.random((GENES, INFORMATIVE_FEATURES)) < INFORMATIVE_DENSITY
    shared_direction = random.normal(size=INFORMATIVE_FEATURES)
    labels = np.zeros(GENES, int)
    for label, size in list(enumerate(CLASS_SIZES.values()))[1:]:
        direction = shared_direction + 0.5 * random.normal(size=INFORMATIVE_FEATURES)
        region = top_scoring(informative @ direction, REGION_SHARE)
        noisy = round(size * LABEL_NOISE)
        labels[random.choice(np.flatnonzero(region & (labels == 0)), size - noisy, replace=False)] = label
        labels[random.choice(np.flatnonzero(labels == 0), noisy, replace=False)] = label
    x = sparse.hstack([sparse.csr_matrix(informative), background], format="csr")
    # Feature scores break ties by column, which must not favour the informative ones.
    x = canonical_csr(x[:, random.permutation(FEATURES)])
    membership = np.column_stack([labels == 0, labels == 1, labels == 2, labels > 0])
    return Corpus(x, (*CLASS_SIZES, "either"), membership)


def _background(random: np.random.Generator, features: int) -> sparse.csr_matrix:
    draws = np.ceil(random.lognormal(np.log(MEDIAN_DRAWS_PER_GENE), DRAWS_LOG_DEVIATION, GENES)).astype(int)
    popularity = 1 / (np.arange(features) + ZIPF_OFFSET)
    genes = np.repeat(np.arange(GENES), draws)
    used = random.choice(features, len(genes), p=popularity / popularity.sum())
    x = sparse.csr_matrix((np.ones(len(genes)), (genes, used)), (GENES, features))
    # A column of the real matrix exists only because some gene has it.
    unused = np.flatnonzero(column_counts(x) == 0)
    x += sparse.csr_matrix((np.ones(len(unused)), (random.choice(genes, len(unused)), unused)), x.shape)
    return x.sign()
