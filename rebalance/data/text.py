"""Text to word presence: lower case, tokens [a-z]{2,}, English stop words removed, Porter stems."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
from scipy import sparse

TOKEN = re.compile(r"[a-z]{2,}")


def stem_sets(texts: Iterable[str]) -> list[set[str]]:
    import Stemmer
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    stemmer = Stemmer.Stemmer("porter", 200_000)
    return [set(stemmer.stemWords(set(TOKEN.findall(text.lower())) - ENGLISH_STOP_WORDS)) for text in texts]


def stems_of_words(texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each word of the texts, after its stem."""
    import Stemmer

    stemmer = Stemmer.Stemmer("porter", 200_000)
    for words in (TOKEN.findall(text.lower()) for text in texts):
        yield from zip(stemmer.stemWords(words), words, strict=True)


def presence_matrix(
    rows: Sequence[Collection[str]], vocabulary: Sequence[str] | None = None
) -> tuple[sparse.csr_matrix, list[str]]:
    """A 0/1 matrix with a column per term. The vocabulary defaults to every term, sorted."""
    terms = sorted(set().union(*rows)) if vocabulary is None else list(vocabulary)
    position = {term: column for column, term in enumerate(terms)}
    columns = [sorted(position[term] for term in row if term in position) for row in rows]
    indptr = np.cumsum([0, *map(len, columns)])
    indices = np.fromiter((column for row in columns for column in row), np.int32, indptr[-1])
    return sparse.csr_matrix((np.ones(len(indices)), indices, indptr), (len(rows), len(terms))), terms
