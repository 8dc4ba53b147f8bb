"""The ranker that `rank` and `screen` share, on simulated papers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.svm import LinearSVC

import rebalance
from rebalance.core.errors import RebalanceError
from rebalance.data.loading import Loader
from rebalance.screening import ranked
from rebalance.screening.known import NEGATIVE, POSITIVE, UNKNOWN
from rebalance.screening.pool import PoolRequest, read_pool
from rebalance.screening.ranker import Ranker

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FILLERS = [first + vowel + last for first in "bdklmprv" for vowel in "aiou" for last in "kmpz"]  # their own stems


def papers(rows=300, relevant=30, length=20):
    random = np.random.default_rng(0)
    titles = [" ".join(random.choice(FILLERS, 8)) for _ in range(rows)]
    abstracts = [" ".join(random.choice(FILLERS, length)) + " of the and" * (length // 20) for _ in range(rows)]
    abstracts[:relevant] = [f"{text} zinc liver with zinc" for text in abstracts[:relevant]]
    return pd.DataFrame({"title": titles, "abstract": abstracts})


def pool_of(table, terms=None):
    table.to_csv("d.csv", index=False)
    return read_pool(PoolRequest(Path("d.csv"), None, {"header": True}, (), terms, True), terms or "words", Loader())


def states_of(positives, negatives=0, rows=300):
    return np.repeat([POSITIVE, UNKNOWN, NEGATIVE], [positives, rows - positives - negatives, negatives])


@pytest.mark.parametrize(("negatives", "weight"), [(0, 0), (2, 10), (74, 1 + 222 / 4 / 74)])
def test_the_scores_equal_scikit_learns_on_presence_beside_log_counts(negatives, weight):
    table, states = papers(), states_of(4, negatives)
    presence = sparse.hstack([CountVectorizer(binary=True).fit_transform(table[name]) for name in table])
    counts = TfidfVectorizer(sublinear_tf=True).fit_transform(table.title + " " + table.abstract)
    x = sparse.hstack([TfidfTransformer().fit_transform(presence), counts]) / np.sqrt(2)
    others = np.select([states == NEGATIVE, states == UNKNOWN], [weight, 1], 0)
    weights = np.where(states == POSITIVE, 2 / 3 / 4, others / others.sum() / 3)
    oracle = LinearSVC(C=3 * 3 / 2, dual=False, tol=1e-12).fit(x, states == POSITIVE, weights)
    assert Ranker(pool_of(table)).order(states).scores == pytest.approx(oracle.decision_function(x), abs=1e-6)


def test_rank_gives_the_same_scores_with_reasons_that_add_up_over_columns():
    table = papers().assign(year=1990 + np.arange(300) % 30)
    table.loc[10, "title"] += " zinc"
    table.loc[11, "abstract"] = None
    out = rebalance.rank(table.assign(known=["yes"] * 4 + [None] * 296), "known", reasons=40).sort_index()
    assert out.score.to_numpy() == pytest.approx(Ranker(pool_of(table)).order(states_of(4)).scores[4:], abs=1e-6)
    assert (out.base_score + out.filter(like="contribution").sum(axis=1)).tolist() == pytest.approx(out.score.tolist())
    assert {"abstract has 'zinc'", "title has 'zinc'"} <= set(out.loc[10].filter(like="reason"))


@pytest.mark.parametrize("terms", [None, "characters"])
def test_an_order_depends_only_on_the_states_and_marks_no_stop_word(terms, capfd):
    ranker = Ranker(pool_of(papers(), terms))
    first = ranker.order(states_of(5, 9))
    ranker.order(states_of(20, 100))
    assert np.array_equal(ranker.order(states_of(5, 9)).scores, first.scores)
    assert {"zinc", "liver"} <= first.telling_stems
    assert "with" not in first.telling_stems
    assert capfd.readouterr() == ("", "")


def test_a_search_orders_the_records_and_goes_on_helping():
    pool = pool_of(papers())
    ranker = Ranker(pool, "The LIVERS of unicorns")
    order = ranker.order(states_of(0, 3))
    assert np.flatnonzero(order.scores).tolist() == list(range(30))
    assert order.telling_stems == {"liver"}
    odd_positive = states_of(1)[::-1]
    with_search, without = (np.argsort(-each.order(odd_positive).scores)[:30] for each in (ranker, Ranker(pool)))
    assert (with_search < 30).sum() > (without < 30).sum() + 10


@pytest.mark.parametrize("search", ["unicorns", "of the", "42"])
def test_a_search_that_finds_nothing_is_refused(search):
    with pytest.raises(RebalanceError, match="has a word of the search"):
        Ranker(pool_of(papers()), search)


def test_a_table_of_numbers_is_ordered_but_cannot_be_searched():
    x, positive = blobs(30, 270, 3, shift=3)
    pool = pool_of(pd.DataFrame(x, columns=list("abc")))
    order = Ranker(pool).order(np.where(positive & (np.cumsum(positive) <= 5), POSITIVE, UNKNOWN))
    assert positive[np.argsort(-order.scores)[:30]].mean() > 0.8
    assert not order.telling_stems
    with pytest.raises(RebalanceError, match="no free text to search"):
        Ranker(pool, "zinc")


@pytest.mark.parametrize("states", [states_of(0), states_of(300), states_of(30, 270), states_of(299)])
def test_any_states_give_a_score_for_each_row(states):
    assert np.isfinite(Ranker(pool_of(papers())).order(states).scores).sum() == 300


@pytest.mark.parametrize(("length", "is_english", "expected"), [(80, True, False), (80, False, True), (20, True, True)])
def test_character_ngrams_are_tried_except_on_long_english_texts(length, is_english, expected):
    table = papers(80, length=length).assign(known=["yes"] * 5 + [None] * 75)
    if not is_english:
        table["abstract"] = table.abstract.str.replace("of the and", "der die und")
    table.to_csv("d.csv", index=False)
    pool = ranked.rank_pool(PoolRequest(Path("d.csv"), None, {"target": "known"})).pool
    assert pool.dataset.is_ngram.any() == expected
    assert pool.words.merged[0, pool.words.stems.index("zinc")] == 2
