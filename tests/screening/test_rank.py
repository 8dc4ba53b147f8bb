"""`rank` on simulated pools."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, write
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC

import rebalance
from rebalance.screening.hiding import Hidden

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FILLERS = [first + vowel + last for first in "bdfklmprtv" for vowel in "aiou" for last in "kmptz"]
TOPIC = ["liver", "copper", "zinc", "enzyme", "serum", "biopsy"]


def papers(known, rows=400, relevant=40, seed=0):
    """The first rows are relevant, and the first of those are known to be."""
    random = np.random.default_rng(seed)
    texts = [
        " ".join([*random.choice(FILLERS, 12), *random.choice(TOPIC, 3 if row < relevant else 0, replace=False)])
        for row in range(rows)
    ]
    labels = ["yes"] * known + [None] * (rows - known)
    return pd.DataFrame({"paper_id": [f"P{row}" for row in range(rows)], "text": texts, "relevant": labels})


def ranked(table, *flags):
    table.to_csv("d.csv", index=False)
    messages = cli("rank", "d.csv", "--out", "out.csv", *flags).stderr
    return pd.read_csv("out.csv"), " ".join(messages.split())


@pytest.mark.parametrize("name", ["paper_id", "PAPER_ID", "1"])
def test_an_id_like_column_is_kept_however_nominal_names_it(name):
    assert "do not describe them: paper_id" in ranked(papers(3), "--target", "relevant")[1]
    assert "id columns" not in ranked(papers(3), "--target", "relevant", "--nominal", name)[1]


@pytest.mark.parametrize("known", [1, 3, 12])
def test_the_pool_comes_best_first_with_reasons_that_add_up(known):
    out, messages = ranked(papers(known), "--target", "relevant", "--reasons", 20)
    assert list(out)[:4] == ["paper_id", "row", "rank", "score"]
    assert sorted(out.row) == list(range(known + 1, 401))
    assert (out.paper_id == "P" + (out.row - 1).astype(str)).all()
    assert out["rank"].tolist() == list(range(1, 401 - known))
    assert out.score.is_monotonic_decreasing
    assert roc_auc_score(out.row <= 40, out.score) > (0.7 if known == 1 else 0.95)
    assert (out.base_score + out.filter(like="contribution").sum(axis=1)).tolist() == pytest.approx(out.score.tolist())
    assert known == 1 or out.reason_1[0] in {f"text has '{word}'" for word in TOPIC}
    assert ("Check: the known positives were hidden" in messages, "No check" in messages) == (known >= 5, known < 5)


@pytest.mark.parametrize(("known", "rejected"), [(1, 0), (4, 0), (4, 6)])
def test_the_default_on_sparse_rows_equals_scikit_learns_solution_of_the_same_problem(known, rejected):
    x = sparse.csr_matrix(np.random.default_rng(0).random((300, 600)) < 0.05, dtype=float)
    labels = np.repeat([1, -1, 0], [known, rejected, 300 - known - rejected])
    dump_svmlight_file(x, labels, "d.svm")
    out = rebalance.rank("d.svm", positive=1, pool=0).sort_values("row")

    # The positives share 2/3 of C and all others 1/3, among which a rejected row counts as ten.
    others = np.select([labels == -1, labels == 0], [10, 1], 0)
    weights = np.where(labels == 1, 2 / 3 / known, others / others.sum() / 3)
    rows = TfidfTransformer().fit_transform(x)
    oracle = LinearSVC(C=max(0.01, known - 1) / 2, dual=False, tol=1e-12).fit(rows, labels == 1, weights)
    assert out.score.to_numpy() == pytest.approx(oracle.decision_function(rows[labels == 0]), abs=1e-6)


def test_a_second_file_gives_the_same_scores_as_labels_in_the_first():
    table = papers(6)
    together = rebalance.rank(table, "relevant")
    apart = rebalance.rank(table[6:].drop(columns="relevant"), like=table[:6][["text"]])
    assert apart.index.tolist() == together.index.tolist()
    assert apart.score.tolist() == pytest.approx(together.score.tolist())
    assert apart.attrs == together.attrs


def test_a_table_with_gaps_and_categories_is_ranked():
    x, positive = blobs(40, 560, 4, shift=2)
    table = pd.DataFrame(x, columns=list("abcd")).mask(np.eye(600, 4, dtype=bool))
    known = np.where(positive & (np.cumsum(positive) <= 8), "fraud", None)
    out, _ = ranked(table.assign(shop=np.resize(["n", "s", "e"], 600), known=known), "--reasons", 1)
    assert roc_auc_score(positive[out.row - 1], out.score) > 0.95


def test_rejecting_the_top_rows_pushes_their_like_down():
    table = papers(3)
    table.loc[[0, 1, 2, *range(100, 160)], "text"] += " mouse rat cage"
    decoys = table.index[110:160]
    before = rebalance.rank(table, "relevant")["rank"][decoys].median()
    table.loc[100:109, "relevant"] = "no"
    after = rebalance.rank(table, "relevant")
    assert not after.index.isin(range(100, 110)).any()
    assert after["rank"][decoys].median() > before + 5
    assert after["rank"].loc[range(3, 40)].median() < after["rank"][decoys].median()


def test_the_check_foretells_where_unknown_positives_come():
    table = papers(40, rows=1500, relevant=140, seed=1)
    is_faint = (table.index < 140) & (table.index % 2 == 1)
    table.loc[is_faint, "text"] = table.text[is_faint].str.split().str[:12].str.join(" ")
    out = rebalance.rank(table, "relevant")
    fresh = (out["rank"][out.row <= 140] <= 0.1 * len(out)).mean()
    assert fresh == pytest.approx(0.55, abs=0.1)
    assert out.attrs["found_in_top"][0.1] / 40 == pytest.approx(fresh, abs=0.12)


@pytest.mark.parametrize("link", ["none", "copy", "group"])
def test_positives_that_share_nothing_are_not_found_through_a_copy_or_their_group(link):
    table, flags = papers(12, relevant=0).assign(study=np.arange(400) // 2), ["--ignore", "study"]
    if link != "none":
        table.loc[1:11:2, "text"] = table.text[0:11:2].to_numpy()
    if link == "group":
        table.loc[1:11:2, "text"] += [f" {word}" for word in FILLERS[:6]]
        flags = ["--group", "study"]
    _, messages = ranked(table, "--target", "relevant", "--terms", "words", *flags)
    assert "0 of 12 came in the top 1%" in messages
    assert "not come clearly higher than by chance" in messages


def test_only_a_clear_gain_moves_the_choice_and_no_positive_is_judged_by_its_own_vote():
    each, default = np.arange(5), np.full(5, 0.5)
    noisy, steady = default - [0.45, -0.2, 0.45, -0.2, 0], default - [0.05, 0.06, 0.04, 0.05, 0.05]
    assert Hidden(np.array([default, noisy]), each, each).best() == 0
    assert Hidden(np.array([default, noisy, steady]), each, each).best() == 2

    # The gain is 1.63 standard errors with all five, but 1 without either positive that gains.
    narrow = Hidden(np.array([default, default - [0.2, 0.2, 0, 0, 0]]), each, each)
    assert narrow.best() == 1
    assert narrow.cross_validated_depths().tolist() == default.tolist()


def test_the_check_reports_depths_that_the_choice_of_recipe_has_not_flattered(monkeypatch):
    """The second recipe wins by putting two positives in the top 1%. Without either one's vote, it does not win."""
    each, depths = np.arange(5), np.array([[0.2] * 5, [0.005, 0.005, 0.2, 0.2, 0.2]])
    monkeypatch.setattr("rebalance.screening.ranked.hide_in_turn", lambda *_: Hidden(depths, each, each))
    attrs = rebalance.rank(papers(5), "relevant").attrs
    assert attrs["chosen"].startswith("the known positives alone")
    assert attrs["found_in_top"] == {0.01: 0, 0.05: 0, 0.1: 0, 0.25: 5}


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (["title", "abstract"], "the words of title and abstract"),
        (["title", "year"], "the words of title, and by the column year"),
        (["year", "pages"], "the columns year and pages"),
    ],
)
def test_the_account_names_the_columns_and_leaves_the_setting_to_python(columns, expected):
    table = papers(3).rename(columns={"text": "title"})
    table = table.assign(abstract=papers(3, seed=1).text, year=1990 + table.index % 30, pages=table.index % 7)
    table = table[[*columns, "relevant"]]
    _, messages = ranked(table, "--target", "relevant")
    assert f"Ranked by {expected}." in messages
    assert "hsvm2" not in messages
    assert "(hsvm2, kernel " in rebalance.rank(table, "relevant").attrs["chosen"]


def test_characters_are_chosen_where_words_never_repeat():
    table, random = papers(10, relevant=0), np.random.default_rng(0)
    table.loc[:39, "text"] += [f" {start}hepatolenticul{end}" for start, end in random.choice(FILLERS, (40, 2))]
    out, messages = ranked(table, "--target", "relevant", "--reasons", 1)
    assert "Ranked by parts of words in text. Of the methods tried, this one did clearly better" in messages
    assert "on character n-grams" in rebalance.rank(table, "relevant").attrs["chosen"]
    assert set(out.row[:30]) == set(range(11, 41))
    assert out.reason_1[:30].str.fullmatch(r"text has '\w{3}hepatolenticul\w{3}'").all()


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["yes", "no"] * 200, "leaves none to put in order"),
        ([None] * 400, "has no positive row"),
        (["cat", "dog", *[None] * 398], "Name the one for positive rows with --positive"),
    ],
)
def test_labels_that_do_not_settle_the_task_are_refused(labels, cause):
    papers(0).assign(relevant=labels).to_csv("d.csv", index=False)
    assert cause in cli("rank", "d.csv", "--target", "relevant", status=2).stderr


def test_labels_typed_into_the_output_are_not_overwritten():
    out, _ = ranked(papers(3))
    ranked(papers(4))
    out.assign(read="yes").to_csv("out.csv", index=False)
    kept = Path("out.csv").read_bytes()
    assert "--overwrite" in cli("rank", "d.csv", "--out", "out.csv", status=2).stderr
    assert "would overwrite the input" in cli("rank", "d.csv", "--out", "d.csv", "--overwrite", status=2).stderr
    assert Path("out.csv").read_bytes() == kept


@pytest.mark.parametrize("keys", [{}, {"unlabelled": "drop"}])
def test_advise_and_fit_point_to_rank(keys):
    papers(3).to_csv("d.csv", index=False)
    flags = [word for key, value in keys.items() for word in (f"--{key}", value)]
    assert "rebalance rank" in cli("advise", "d.csv", *flags, status=2).stderr
    assert "rebalance rank" in cli("fit", write("s.yaml", f"dataset: {keys | {'path': 'd.csv'}}"), status=2).stderr


def test_a_large_tie_at_the_top_is_pointed_out_and_reading_the_column_as_text_ends_it():
    media = [f"bronze {word}" for word in FILLERS[:10]] + [f"oil {word}" for word in FILLERS[10:80]] + ["ink"] * 300
    pd.DataFrame({"medium": media, "relevant": ["yes"] * 3 + [None] * 377}).to_csv("art.csv", index=False)
    assert "The top 77 rows have the same score" in cli("rank", "art.csv", "--target", "relevant").stderr
    as_text = cli("rank", "art.csv", "--target", "relevant", "--text", "medium", "--out", "ranked.csv")
    assert "same score" not in as_text.stderr
    assert set(pd.read_csv("ranked.csv").row[:7]) == set(range(4, 11))
