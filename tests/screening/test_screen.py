import json
from pathlib import Path

import pandas as pd
import pytest
import rispy
from helpers import cli, write
from scipy.stats import hypergeom

import rebalance


def screen(*flags, status=0, file="papers.csv"):
    result = cli("screen", file, "--log", "log.csv", "--json", *flags, status=status)
    return result.stderr if status else json.loads(result.stdout)


def log():
    return pd.read_csv("log.csv", dtype={"label": str}, keep_default_na=False)


def fill_in(included, **saving):
    table = log()
    table.assign(label=table.row.map(included)).to_csv("log.csv", index=False, **saving)


def by_hand(labels):
    lines = (f"{row},{label},{order}\n" for order, (row, label) in enumerate(labels, 1))
    write("log.csv", "row,label,order\n" + "".join(lines))


def test_a_review_goes_from_a_few_words_to_its_included_records(included):
    state = screen("--search", "aspirin stroke", "--next", 20)
    assert (state["records"], state["read"], state["waiting"], state["can_stop"]) == (200, 0, 20, False)
    assert list(log())[:4] == ["row", "label", "title", "abstract"]
    while not state["can_stop"]:
        fill_in(included)
        state = screen("--next", 20)
    assert log().row.is_unique
    assert (state["found"], state["recall_at_least"] >= 0.95) == (20, True)
    assert state["read"] < 200
    assert f"after {state['read']} of 200" in state["methods"]
    before = Path("log.csv").read_bytes()
    screen("--next", 0, "--out", "in.ris")
    assert Path("log.csv").read_bytes() == before
    titles = pd.read_csv("papers.csv").title[[row - 1 for row, label in included.items() if label == "yes"]]
    assert [record["title"] for record in rispy.load(Path("in.ris"), encoding="utf-8")] == titles.tolist()


@pytest.mark.parametrize(
    "saving",
    [{"sep": ";", "encoding": "cp1252", "errors": "replace", "lineterminator": "\r\n"}, {"encoding": "utf-8-sig"}],
)
def test_a_log_that_a_spreadsheet_has_sorted_and_saved_means_the_same(included, saving):
    screen("--search", "aspirin", "--next", 120)
    fill_in(included)
    table, expected = log(), screen("--next", 0)
    table = table.assign(label=table.label.str.upper(), notes="mine, à voir").sort_values("row", ascending=False)
    table.to_csv("log.csv", index=False, **saving)
    before = Path("log.csv").read_bytes()
    assert screen("--next", 0) == expected
    assert screen("--next", 5)["waiting"] == 5
    assert Path("log.csv").read_bytes().startswith(before)


def test_the_stop_agrees_with_the_test_worked_by_hand(included):
    """With 20 found, a recall under 95% leaves 2 positives, which n negatives in a row must have missed."""
    needed = next(n for n in range(180) if hypergeom.pmf(0, 180, 2, n) < 0.05)
    for negatives in (needed - 1, needed):
        by_hand((row, "yes" if row <= 20 else "no") for row in range(1, 21 + negatives))
        assert screen("--next", 0)["can_stop"] == (negatives == needed)


def test_known_positives_maybes_and_skipped_records_are_no_evidence(included):
    def bound(labels, *flags):
        by_hand(labels)
        return screen("--next", 0, *flags)["recall_at_least"]

    labels = [(row, "yes" if row <= 20 else "no") for row in range(1, 171)]
    assert bound(labels) >= 0.95
    assert bound([*labels[:-10], (161, "maybe"), *labels[-9:]]) < 0.95
    assert bound([*labels[:30], (31, ""), (32, ""), *labels[32:]]) < 0.95
    pd.read_csv("papers.csv").assign(known=["yes"] * 20 + [""] * 180).to_csv("papers.csv", index=False)
    assert bound(labels[20:], "--target", "known") == bound(labels, "--target", "known") == 0


def test_the_log_remembers_where_the_review_started(included):
    known = [row for row, label in included.items() if label == "yes"][:2]
    table = pd.read_csv("papers.csv")
    table.assign(relevant=["yes" if row in known else "" for row in included]).to_csv("papers.csv", index=False)
    screen("--target", "relevant", "--next", 10)
    fill_in(included)
    state = screen("--next", 10)
    assert (state["found"], state["known"], state["read"]) == (12, 2, 12)
    assert not log().row.isin(known).any()


def test_it_starts_from_a_second_file(included):
    pd.DataFrame({"title": ["platelet clot and stroke"], "abstract": ["aspirin"]}).to_csv("seed.csv", index=False)
    screen("--like", "seed.csv", "--next", 5)
    screen("--next", 5)
    assert set(log().row.map(included)) == {"yes"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,phone\nA,1\n", "is not a log"),
        ("row,label\n1,yes\n".encode("utf-16"), "is not a log"),
        ("row,label\n1,yse\n", "line 2: the label 'yse'"),
        ("row,label\n1,yes\n1,no\n", "also stands in line 2"),
        ("row,label\n201,yes\n", "has no record 201"),
    ],
)
def test_a_bad_log_is_named_and_left_alone(included, content, cause):
    before = write("log.csv", content).read_bytes()
    assert cause in screen("--search", "aspirin", "--next", 5, status=2)
    assert Path("log.csv").read_bytes() == before


def test_a_log_that_was_cut_off_in_its_last_record_keeps_every_label(included):
    screen("--search", "aspirin", "--next", 6)
    fill_in(included)
    text = Path("log.csv").read_bytes()
    write("log.csv", text[: text.rstrip().rindex(b"\n") + 40])
    state = screen("--next", 2)
    assert (state["read"], state["waiting"], screen("--next", 0)) == (6, 2, state)


def test_a_duplicate_is_offered_once(included):
    table = pd.read_csv("papers.csv")
    pd.concat([table, table[:50]]).to_csv("papers.csv", index=False)
    assert screen("--search", "aspirin", "--next", 500)["duplicates"] == 50
    assert len(log()) == log().title.nunique() == 200


@pytest.mark.parametrize("batches", [[6], [1, 5]])
def test_a_likely_duplicate_follows_its_twin_with_a_mark(included, batches):
    table = pd.read_csv("papers.csv")
    pd.concat([table, table.assign(abstract="")]).to_csv("papers.csv", index=False)
    for count in batches:
        assert screen("--search", "aspirin", "--next", count)["duplicates"] == 0
        fill_in(included | {row + 200: label for row, label in included.items()})
    rows, marks = log().row.tolist(), pd.read_csv("log.csv").likely_duplicate_of
    assert [abs(first - second) for first, second in zip(rows[::2], rows[1::2], strict=True)] == [200] * 3
    assert marks[1::2].tolist() == rows[::2]
    assert marks[::2].isna().all()


def test_excluding_a_likely_duplicate_is_no_evidence_for_stopping(included):
    table = pd.read_csv("papers.csv")
    pd.concat([table, table.assign(abstract="")]).to_csv("papers.csv", index=False)
    screen("--search", "aspirin", "--next", 300)
    fill_in(included | {row + 200: label for row, label in included.items()})
    marked = screen("--next", 0)["recall_at_least"]
    pd.read_csv("log.csv", dtype=str).assign(likely_duplicate_of="").to_csv("log.csv", index=False)
    assert marked < screen("--next", 0)["recall_at_least"]


def test_a_title_stays_text_in_a_spreadsheet(included):
    table = pd.read_csv("papers.csv")
    table.assign(title="=1+" + table.title).to_csv("papers.csv", index=False)
    screen("--search", "aspirin", "--next", 3)
    assert log().title.str.startswith("'=1+").all()
    assert screen("--next", 0)["waiting"] == 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--next", 5], "No record is included"),
        (["--search", "aspirin"], "no terminal"),
        (["--next", 0, "--out", "log.csv"], "would overwrite the input"),
        (["--next", 0, "--out", "in.xlsx"], "RIS or CSV"),
        (["--next", 0, "--recall", "95"], "--recall takes a share"),
        (["--simulate"], "--log does not go with --simulate"),
    ],
)
def test_a_mistake_is_named_and_makes_no_log(included, flags, cause):
    assert cause in screen(*flags, status=2)
    assert not Path("log.csv").exists()


def test_python_does_the_same(included):
    report = rebalance.screen(pd.read_csv("papers.csv"), log="other.csv", search="aspirin", next=7)
    assert dict(report) | {"sources": {"papers.csv": 200}} == screen("--search", "aspirin", "--next", 7)
    assert Path("other.csv").read_bytes() == Path("log.csv").read_bytes()


@pytest.mark.parametrize(
    ("columns", "headers"),
    [
        (["title", "abstract"], {"title": "title", "abstract": "abstract"}),
        (["title", "abstract"], {"title": "Article Title", "abstract": "Abstract Note"}),
        (["title", "abstract"], {"title": "Title"}),
        (["abstract"], {"abstract": "abstract"}),
    ],
    ids=["same", "other-vendor", "titles-alone", "no-references"],
)
def test_known_positives_that_the_export_holds_too_are_included_and_no_evidence(included, columns, headers):
    table, known = pd.read_csv("papers.csv"), [row for row, label in included.items() if label == "yes"][:5]
    table[columns].assign(number=range(200)).to_csv("papers.csv", index=False)
    seeds = table.iloc[[row - 1 for row in known]]
    seeds[list(headers)].rename(columns=headers).assign(by="me").to_csv("seed.csv", index=False)
    screen("--like", "seed.csv", "--next", 60)
    assert not log().row.isin(known).any()
    fill_in(included)
    state = screen("--next", 0, "--out", "in.csv")
    assert (state["found"], state["known"], state["read"]) == (20, 5, 65)
    assert set(seeds.abstract) < set(pd.read_csv("in.csv").abstract)
    table[columns].assign(number=range(200)).drop(seeds.index).to_csv("rest.csv", index=False)
    by_hand((row - sum(other < row for other in known), included[row]) for row in log().row)
    assert screen("--next", 0, file="rest.csv")["recall_at_least"] == state["recall_at_least"]


@pytest.mark.parametrize("seed", ["Title,Abstract Note\nzzz,aspirin clot\n", "title\naspirin platelet clot\n"])
def test_the_abstracts_count_whatever_columns_the_second_file_has(included, seed):
    table = pd.read_csv("papers.csv")
    table.loc[100:, "title"] = table.abstract.str[:40]  # so only their abstracts tell these apart
    table.to_csv("papers.csv", index=False)
    write("seed.csv", seed)
    screen("--like", "seed.csv", "--next", 10)
    fill_in(included)
    screen("--next", 15)
    assert (log().row.map(included) == "yes").sum() == 20


def test_the_log_remembers_the_target_and_how_to_read_the_file(included):
    pd.read_csv("papers.csv").to_csv("papers.csv", index=False, encoding="utf-16")
    screen("--search", "aspirin", "--next", 2, "--encoding", "utf-16", "--recall", "99%", "--confidence", "90%")
    state = screen("--next", 2)
    assert (state["waiting"], state["recall"], state["confidence"]) == (4, 0.99, 0.9)
    state = screen("--next", 0, "--recall", "95%")
    assert (state["recall"], state["confidence"]) == (0.95, 0.9)


def test_a_log_in_which_windows_has_respelt_letters_still_matches(included):
    table = pd.read_csv("papers.csv")
    table.assign(title="TNF-\u03b1 in Łódź: " + table.title).to_csv("papers.csv", index=False)
    screen("--search", "aspirin", "--next", 40)
    text = Path("log.csv").read_text("utf-8-sig").translate(str.maketrans("\u03b1Łź", "aLz"))
    write("log.csv", text.encode("cp1252", "replace"))
    assert screen("--next", 0)["waiting"] == 40
    write("log.csv", text.replace("TNF", "EGF").encode("cp1252", "replace"))
    assert "has another title" in screen("--next", 0, status=2)


def test_no_cell_of_the_log_is_too_long_for_excel(included):
    table = pd.read_csv("papers.csv")[:30]
    table.assign(authors="Aa, B.; " * 5000).to_csv("papers.csv", index=False)
    screen("--search", "aspirin", "--next", 2)
    assert log().authors.str.len().max() < 32_767
    assert screen("--next", 0)["waiting"] == 2


def test_sparse_rows_are_the_same_record_only_if_their_features_are():
    write("pool.svm", "".join(f"1 {row}:1 {row + 1}:2\n" for row in range(1, 11)))
    write("seed.svm", "1 3:1 4:2\n1 5:1 6:3\n")
    assert screen("--like", "seed.svm", "--next", 20, file="pool.svm")["known"] == 1
    assert sorted(log().row) == [1, 2, *range(4, 11)]
