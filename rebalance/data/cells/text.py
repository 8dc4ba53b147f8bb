"""Cutting free text into terms, in any script and without guessing its language.

A word is two or more letters with their marks, in folded case. A word of ASCII letters alone stands for its Porter
stem. Scripts that are written without spaces have no such words, so there each character and each pair of neighbours
is one. English stop words are dropped only on request, since that list holds words such as fire, bill and not.
"""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import count

import numpy as np
import regex
from scipy import sparse

from rebalance.core.anonymity import People

WORDS, CHARACTERS = TERMS = ("words", "characters")
ASCII = "ascii"  # words of the letters a to z alone, which a model file may ask for
COUNTS = "counts"  # words, with how often each occurs in place of its presence
OPTIONS = "options"  # the items of a list such as 3,6
NGRAM = "#"  # starts a term that is a character n-gram. No word holds it
NGRAM_LENGTHS = (3, 4, 5)
WHAT_WORDS_ARE = "Digits, symbols and single letters are not words."

ASCII_WORD = re.compile(r"[a-z]{2,}")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
UNSPACED_RUN = regex.compile(rf"(?:{_UNSPACED}\p{{M}}*)+")
WORD = regex.compile(r"\p{L}[\p{L}\p{M}]+|\p{Hangul}")  # one Hangul syllable can be a whole word
LETTER_WITH_MARKS = regex.compile(r"\X")
PUNCTUATION_AT_ENDS = regex.compile(r"^\p{P}+|\p{P}+$")
INVISIBLE = regex.compile(r"\p{Cf}")  # such as soft hyphens, and the joiners within Persian words
# The dot that İ keeps in lower case, and what Arabic and Hebrew may write or leave out: vowel marks and the tatweel.
OPTIONAL_MARKS = regex.compile(r"(?<=i)\u0307|\u0640|(?=\p{Mn})[\u0591-\u05c7\u0610-\u06ed]")


def folded(text: str, *, keeps_marks: bool = False) -> str:
    """The text in folded case. Turkish has a dotless i, whose capital is the usual I, so it counts as an i."""
    text = text.casefold()
    return text if keeps_marks or text.isascii() else OPTIONAL_MARKS.sub("", text).replace("\u0131", "i")


def ascii_words(text: str) -> list[str]:
    """The first paper's recipe, which the built-in sets and older model files use for any text."""
    return ASCII_WORD.findall(text.lower())


def words(text: str, *, keeps_marks: bool = False) -> list[str]:
    if text.isascii():
        return ascii_words(text)
    spaced, of_unspaced = _by_spacing(text, longest=2, keeps_marks=keeps_marks)
    return WORD.findall(spaced) + of_unspaced


def tokens(text: str, *, keeps_marks: bool = False) -> list[str]:
    """What character n-grams are taken from: all that stands between spaces, with its digits and punctuation."""
    if text.isascii():
        return text.lower().split()
    spaced, of_unspaced = _by_spacing(text, longest=3, keeps_marks=keeps_marks)
    return spaced.split() + of_unspaced


def _by_spacing(text: str, longest: int, *, keeps_marks: bool) -> tuple[str, list[str]]:
    """The folded text without its runs in scripts that lack spaces, and those runs' pieces up to that length."""
    text, pieces = INVISIBLE.sub("", folded(unicodedata.normalize("NFKC", text), keeps_marks=keeps_marks)), []
    for letters in map(LETTER_WITH_MARKS.findall, UNSPACED_RUN.findall(text)):
        for length in range(1, longest + 1):
            pieces += ["".join(letters[start : start + length]) for start in range(len(letters) - length + 1)]
    return UNSPACED_RUN.sub(" ", text), pieces


def without_punctuation(token: str) -> str:
    return PUNCTUATION_AT_ENDS.sub("", token) or token


def word_count(text: str) -> float:
    """Where there are no spaces to count, a word is taken to be two characters long."""
    return len(text.split()) + (0 if text.isascii() else sum(map(len, UNSPACED_RUN.findall(text))) / 2)


def stems(distinct_words: Sequence[str], *, drops_stop_words: bool = False) -> list[list[str]]:
    """For each word, its one stem; or none, for a stop word that is dropped."""
    import Stemmer

    dropped: Collection[str] = ()
    if drops_stop_words:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        dropped = ENGLISH_STOP_WORDS
    stem = Stemmer.Stemmer("porter", 0).stemWord
    return [[] if word in dropped else [stem(word) if word.isascii() else word] for word in distinct_words]


def ngrams(distinct_tokens: Sequence[str]) -> list[list[str]]:
    """For each token, its runs of three to five characters. A space marks its start and its end."""

    def of_token(token: str) -> list[str]:
        padded = f" {token} "
        if UNSPACED_RUN.match(token):  # it is a short piece already
            return [NGRAM + padded]
        return [NGRAM + padded[i : i + length] for length in NGRAM_LENGTHS for i in range(len(padded) - length + 1)]

    return list(map(of_token, distinct_tokens))


def shown(term: str) -> str:
    """A term for a reader: the n-gram ' bro' as bro…, since it starts a word that goes on."""
    if not term.startswith(NGRAM):
        return term
    return f"…{term.removeprefix(NGRAM)}…".replace("… ", "").replace(" …", "")


def term_matrix(
    texts: Sequence[str], terms: str | None, *, drops_stop_words: bool = False, keeps_marks: bool = False
) -> tuple[sparse.csr_matrix, list[str]]:
    """A 0/1 matrix with a column for each stem and, if `terms` asks for characters, then for each n-gram.

    With `COUNTS`, the matrix holds each stem's count. Each distinct word is stemmed or cut up once.
    """
    if terms == OPTIONS:
        return presence_matrix(re.findall(r"[^\s,]+", text) for text in texts)
    split = ascii_words if terms == ASCII else partial(words, keeps_marks=keeps_marks)
    x, names = _presence_of_terms(
        texts, split, partial(stems, drops_stop_words=drops_stop_words), counts=terms == COUNTS
    )
    if terms == CHARACTERS:
        of_ngrams, ngram_names = _presence_of_terms(texts, partial(tokens, keeps_marks=keeps_marks), ngrams)
        x, names = sparse.hstack([x, of_ngrams], format="csr"), names + ngram_names
    return x, names


def _presence_of_terms(
    texts: Iterable[str],
    split: Callable[[str], list[str]],
    to_terms: Callable[[Sequence[str]], list[list[str]]],
    *,
    counts: bool = False,
) -> tuple[sparse.csr_matrix, list[str]]:
    by_part, parts = presence_matrix(map(split, texts), counts=counts)
    by_term, names = presence_matrix(to_terms(parts))
    x = by_part @ by_term
    if not counts:
        x.data[:] = 1
    x.sort_indices()
    return x, names


def stem_sets(texts: Iterable[str]) -> list[set[str]]:
    """Each text's set of stems, by the first paper's recipe: see `ascii_words`."""
    x, names = _presence_of_terms(texts, ascii_words, partial(stems, drops_stop_words=True))
    return [{names[column] for column in columns} for columns in np.split(x.indices, x.indptr[1:-1])][: x.shape[0]]


def usual_words(texts: Iterable[str], people: People) -> dict[str, str]:
    """For each stem, the word that most often stands behind it, where the two differ and enough people use it."""
    x, found = presence_matrix(map(words, texts), counts=True)
    uses, is_shared = np.bincount(x.indices, x.data, len(found)), people.share(x)
    rarest_first = [found[at] for at in np.argsort(-uses, kind="stable")[::-1] if is_shared[at]]
    usual = {stem: word for word, found in zip(rarest_first, stems(rarest_first), strict=True) for stem in found}
    return {stem: word for stem, word in usual.items() if stem != word}


def presence_matrix(
    rows: Iterable[Collection[str]], vocabulary: Sequence[str] | None = None, *, counts: bool = False
) -> tuple[sparse.csr_matrix, list[str]]:
    """A matrix of 0 and 1, or of counts, with a column per term. The vocabulary defaults to every term, sorted.

    scikit-learn's CountVectorizer gives the same matrix, but is slower and refuses an empty vocabulary.
    """
    numbers: dict[str, int] = defaultdict(count().__next__)
    columns, ends = array("i"), array("q", [0])
    for row in rows:
        columns.extend(map(numbers.__getitem__, row if counts else set(row)))
        ends.append(len(columns))
    x = sparse.csr_matrix((np.ones(len(columns)), np.asarray(columns), np.asarray(ends)), (len(ends) - 1, len(numbers)))
    if counts:
        x.sum_duplicates()
    terms = sorted(numbers) if vocabulary is None else list(vocabulary)
    return in_vocabulary(x, list(numbers), terms), terms


def in_vocabulary(x: sparse.csr_matrix, names: Sequence[str], vocabulary: Sequence[str]) -> sparse.csr_matrix:
    """The matrix with its named columns moved to their places in the vocabulary, less those that have none."""
    position = {term: column for column, term in enumerate(vocabulary)}
    places = np.array([position.get(name, -1) for name in names], x.indices.dtype)[x.indices]
    known = places >= 0
    ends = x.indptr if known.all() else np.append(0, np.cumsum(known))[x.indptr]
    moved = sparse.csr_matrix((x.data[known], places[known], ends), (x.shape[0], len(vocabulary)))
    moved.sort_indices()
    return moved
