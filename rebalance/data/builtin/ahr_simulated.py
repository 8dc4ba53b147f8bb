"""A simulated stand-in with the published shape of the AHR data. It holds no biology.

Its only signal is annotation bias: the more features a gene has, the more likely it is to be positive.
"""

from functools import lru_cache

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, canonical_csr, column_counts
from rebalance.core.seeds import generator
from rebalance.data.corpus import Corpus

CLASS_SIZES = {"nc": 4380, "control": 70, "change": 57}
GENES, FEATURES = sum(CLASS_SIZES.values()), 18_330

# With positives of ordinary length, these three give the published 14,600 features that only training negatives use.
# The longer positives cover about a thousand more of them, and nothing was adjusted to make up for that.
MEDIAN_DRAWS_PER_GENE = 40
DRAWS_LOG_DEVIATION = 0.9
ZIPF_OFFSET = 10

LENGTH_EXPONENT = 0.54  # scripts/claims/length_exponent.py measures it on the real yeast screens


@lru_cache(maxsize=1)
def simulate(seed: int = 0) -> Corpus:
    """Zipf feature use over log-normal gene sizes. A gene with n features is positive in proportion to (n + 1)^a."""
    random = generator(seed, "ahr")
    x = canonical_csr(_background(random))
    lengths = np.diff(x.indptr)
    by_length = np.argsort(lengths, kind="stable")
    weights = (lengths[by_length] + 1.0) ** LENGTH_EXPONENT
    positives = by_length[systematic_sample(weights, CLASS_SIZES["control"] + CLASS_SIZES["change"], random)]
    labels = np.zeros(GENES, int)
    labels[positives] = 1
    labels[positives[systematic_sample(np.ones(len(positives)), CLASS_SIZES["change"], random)]] = 2
    membership = np.column_stack([labels == 0, labels == 1, labels == 2, labels > 0])
    return Corpus(x, (*CLASS_SIZES, "either"), membership)


def systematic_sample(weights: Floats, count: int, random: np.random.Generator) -> Indices:
    """Positions drawn in proportion to their weights, by even steps through the cumulative weight from a random start.

    Independent draws of so few positives vary so much in length that the seed would decide the result.
    """
    cumulative = np.cumsum(weights)
    return np.searchsorted(cumulative, (random.random() + np.arange(count)) / count * cumulative[-1])


def _background(random: np.random.Generator) -> sparse.csr_matrix:
    draws = np.ceil(random.lognormal(np.log(MEDIAN_DRAWS_PER_GENE), DRAWS_LOG_DEVIATION, GENES)).astype(int)
    popularity = 1 / (np.arange(FEATURES) + ZIPF_OFFSET)
    genes = np.repeat(np.arange(GENES), draws)
    used = random.choice(FEATURES, len(genes), p=popularity / popularity.sum())
    x = sparse.csr_matrix((np.ones(len(genes)), (genes, used)), (GENES, FEATURES))
    # A column of the real matrix exists only because some gene has it.
    unused = np.flatnonzero(column_counts(x) == 0)
    x += sparse.csr_matrix((np.ones(len(unused)), (random.choice(genes, len(unused)), unused)), x.shape)
    # Feature scores break ties by column, which must not favour the popular features.
    return x.sign()[:, random.permutation(FEATURES)]
