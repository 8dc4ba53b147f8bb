"""How often each stem occurs in a row, in all of its text columns together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Mask, column_counts
from rebalance.data.cells.text import presence_matrix, stems, words
from rebalance.data.columns.kinds import Field
from rebalance.features.words import WordWeights

# They stay in the matrix, but are not worth marking or searching for. scikit-learn's list takes a second to import,
# and holds words such as fire and interest.
STOP_WORDS = """
a about above after again against all also although am among an and any are as at be because been before being below
between both but by can could did do does during each either et for from further had has have having he her here him
his how however if in into is it its may me might more most much must my neither no nor not of off on once only onto
or other our out over own per same several she should since so some such than that the their them then there therefore
these they this those though through thus to too under until up upon us very via vs was we were what when where whereas
whether which while who whom whose why will with within without would yet you your
"""
COMMONEST_IN_ENGLISH, LEAST_SHARE_IN_ENGLISH = ("the", "of", "and"), 0.05  # they are about a tenth of English prose
FEWEST_WORDS_IN_LONG_TEXT = 50


@dataclass(frozen=True)
class WordCounts:
    by_column: sparse.csr_matrix  # with the columns of the pool's matrix, of which only the stems are filled
    merging: sparse.csr_matrix  # a 1 for each of those columns and its stem
    stems: list[str]

    @classmethod
    def of(cls, x: sparse.csr_matrix, fields: Sequence[Field]) -> "WordCounts":
        """From a matrix whose text columns hold counts."""
        merging, names = presence_matrix(
            [field.levels[place]] if field.vocabulary and not is_ngram else []
            for field in fields
            for place, is_ngram in enumerate(field.is_ngram.tolist())
        )
        is_stem = np.diff(merging.indptr) > 0
        counts = sparse.csr_matrix((np.where(is_stem[x.indices], x.data, 0), x.indices, x.indptr), x.shape, copy=True)
        counts.eliminate_zeros()
        return cls(counts, merging, names)

    @cached_property
    def merged(self) -> sparse.csr_matrix:
        return (self.by_column @ self.merging).sorted_indices()

    @cached_property
    def _weights(self) -> WordWeights:
        return WordWeights.learn(self.merged, np.ones(len(self.stems), bool))

    @cached_property
    def tfidf(self) -> sparse.csr_matrix:
        """(1 + log count) idf, in rows of length 1."""
        x = self.merged
        return self._weights(sparse.csr_matrix((1 + np.log(x.data), x.indices, x.indptr), x.shape))

    def shared_out(self, by_stem: sparse.csr_matrix) -> sparse.csr_matrix:
        """Each row's value for a stem, shared among the text columns in proportion to the stem's count in each."""
        return self.by_column.multiply(by_stem.multiply(self.merged.power(-1)) @ self.merging.T).tocsr()

    @cached_property
    def is_stop_word(self) -> Mask:
        stop_stems = {stem for (stem,) in stems(STOP_WORDS.split())}
        return np.array([stem in stop_stems for stem in self.stems], bool)

    def of_search(self, search: str) -> Floats:
        """The idf of each stem that is searched for and occurs, and 0 for the others."""
        wanted = {stem for (stem,) in stems(words(search))}
        is_found = np.array([stem in wanted for stem in self.stems], bool) & (column_counts(self.merged) > 0)
        return self._weights.idf * (is_found & ~self.is_stop_word)

    @property
    def is_long_english(self) -> bool:
        """Whether these are texts such as English abstracts, on which character n-grams only cost time."""
        totals = np.ravel(self.merged.sum(axis=0))
        commonest = sum(totals[place] for place, stem in enumerate(self.stems) if stem in COMMONEST_IN_ENGLISH)
        is_long = totals.sum() >= FEWEST_WORDS_IN_LONG_TEXT * self.merged.shape[0]
        return bool(is_long and commonest >= LEAST_SHARE_IN_ENGLISH * totals.sum())
