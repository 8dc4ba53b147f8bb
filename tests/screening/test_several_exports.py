"""A label belongs to its paper, whatever becomes of the exports and the log. All records are simulated."""

import errno
import json
import re
import shutil
from pathlib import Path

import filelock
import numpy as np
import pandas as pd
import pytest
import rispy
from helpers import cli, write
from scipy.stats import hypergeom
from sklearn.metrics import cohen_kappa_score

import rebalance
from rebalance.upgrade.review_log import LOG_FORMAT
from tests.screening.conftest import simulated_references

FIXTURES = Path(__file__).parents[1] / "fixtures"


def screen(files, *flags, log="log.csv", count=0):
    result = cli("screen", *files.split(), "--log", log, "--json", "--next", count, *flags)
    return json.loads(result.stdout) | {"notes": result.stderr}


def refusal(files, *flags):
    return cli("screen", *files.split(), "--log", "log.csv", "--next", 0, *flags, status=2).stderr


def read(name="log.csv"):
    return pd.read_csv(name, dtype=str, keep_default_na=False)


def save(table, name="log.csv"):
    table.to_csv(name, index=False)


def as_ris(table, name):
    records = (
        f"TY  - JOUR\nTI  - {it.title}\nAB  - {it.abstract}\nDO  - {it.doi}\nER  - \n" for it in table.itertuples()
    )
    write(name, "\n".join(records))


@pytest.fixture
def papers():
    table = simulated_references(260, 26).assign(doi=[f"10.5555/{number}" for number in range(260)])
    save(table[:200].drop(columns="included"), "a.csv")
    return table


def label(papers, name="log.csv"):
    log = read(name)
    save(log.assign(label=np.where(log.title.isin(papers.title[papers.included]), "yes", "no")), name)
    return read(name)


def begun(papers, count=40):
    screen("a.csv", "--search", "aspirin", count=count)
    return label(papers)


def test_labels_follow_their_papers_into_other_files_and_formats(papers):
    log = begun(papers, 170)
    assert log.record.str.fullmatch("r[b-z]{11}").all()
    before = screen("a.csv")
    save(log.drop(columns=["title", "abstract", "doi"]))
    mixed = papers[:200].sample(frac=1, random_state=0)
    as_ris(mixed[:90], "b.ris")
    save(mixed[90:].drop(columns="included").set_axis(["Article Title", "Abstract Note", "DOI"], axis=1), "c.csv")
    after = screen("c.csv b.ris", "--out", "in.ris")
    assert after["sources"] == {"c.csv": 110, "b.ris": 90}
    assert after["recall_at_least"] == before["recall_at_least"] > 0.9
    assert {it["title"] for it in rispy.load(Path("in.ris"))} == set(log.title[log.label == "yes"])
    assert [[*mixed.title[90:], *mixed.title[:90]][int(row) - 1] for row in read().row] == log.title.tolist()


def test_earlier_reading_is_no_evidence_about_added_records(papers):
    found = (begun(papers, 190).label == "yes").sum()
    assert screen("a.csv")["can_stop"]
    as_ris(papers[:30], "copies.ris")
    assert screen("a.csv copies.ris")["can_stop"]
    as_ris(papers[200:], "new.ris")
    save(papers.drop(columns="included"), "all.csv")
    for files in ("all.csv", "a.csv new.ris"):
        state = screen(files)
        assert (state["can_stop"], state["before_update"]) == (False, 190)
        assert state["recall_at_least"] == pytest.approx(found / (found + 70))
    shutil.copy("log.csv", "rest.csv")
    assert not screen("a.csv new.ris", log="rest.csv", count=70)["can_stop"]  # offered, but not yet read
    screen("a.csv new.ris", count=20)
    hits = label(papers).label[190:].eq("yes").to_numpy()
    assert hits[: hits.sum()].all()
    # The run of 20 - k excluded records is all the evidence, and so short a run has not shown a good order.
    run, found = 20 - hits.sum(), found + hits.sum()
    least = next(missed for missed in range(1, 51) if hypergeom.pmf(0, 50 + run, missed, run) < 0.05)
    assert screen("a.csv new.ris")["recall_at_least"] <= found / (found + least - 1)


def test_a_label_stays_when_a_fuller_duplicate_arrives(papers):
    save(papers[:200][["title", "doi"]].assign(abstract=""), "a.csv")
    log = begun(papers, 10)
    as_ris(papers[:200], "full.ris")
    for files, duplicates in (("full.ris a.csv", 200), ("full.ris", 0)):
        save(log)
        state = screen(files, "--out", "in.csv", count=5)
        assert (state["duplicates"], state["read"], state["absent"]) == (duplicates, 10, 0)
        assert read().title.is_unique
        assert set(read("in.csv").abstract) == set(papers.abstract[papers.title.isin(log.title[log.label == "yes"])])


def test_a_label_without_its_paper_is_kept_and_named(papers):
    log = begun(papers)
    save(read("a.csv").query("title != @log.title[0]"), "b.csv")
    state = screen("b.csv", "--decisions", "all.csv", count=1)
    assert (state["absent"], state["read"], "in line 2" in state["notes"]) == (1, 39, True)
    assert read().record[0] == read("all.csv").record.iloc[-1] == log.record[0]
    assert "would lack 1 included record" in refusal("b.csv", "--out", "in.ris")
    assert screen("a.csv")["read"] == 40
    as_ris(papers[200:], "other.ris")
    assert "No record of log.csv is in other.ris" in refusal("other.ris")


def test_records_that_are_alike_keep_their_own_labels(papers):
    alike = pd.DataFrame({"title": "Editorial", "abstract": "", "link": ["x", "y", "y"]})
    save(table := pd.concat([papers[:20][["title", "abstract"]], alike]), "a.csv")
    screen("a.csv", "--search", "editorial", count=23)
    log = read()
    assert log.record.is_unique
    save(log.assign(label=np.where(log.row == "21", "yes", "no")))
    save(table[::-1], "a.csv")
    screen("a.csv", "--out", "in.csv")
    assert read("in.csv").link.tolist() == ["x"]


def test_without_the_order_of_reading_there_is_no_bound(papers):
    log = begun(papers, 190)
    by_label = log.sort_values("label", ascending=False, ignore_index=True)
    save(by_label)
    assert screen("a.csv")["can_stop"]
    for damaged in (by_label.drop(columns="order"), log.assign(order=log.order.where(log.index < 189, ""))):
        save(damaged)
        state = screen("a.csv")
        assert (state["recall_at_least"], state["can_stop"], state["read"]) == (0, False, 190)
        assert "`order` column" in cli("screen", "a.csv", "--log", "log.csv", "--next", 1).stdout
        label(papers)
        assert not screen("a.csv")["can_stop"]
    save(log[::-1].reset_index(drop=True).assign(order=log.order, start=log.start))
    assert screen("a.csv")["recall_at_least"] == 0
    save(log[::-1].reset_index(drop=True).assign(record=log.record))
    assert "has another title" in refusal("a.csv")


def test_an_old_log_as_the_second_file_gives_only_its_included_records(papers):
    log = begun(papers)
    assert screen("a.csv", "--like", "log.csv", log="new.csv")["found"] == (log.label == "yes").sum() < 40


def test_decisions_hold_every_record_and_the_reviewers_columns(papers):
    log = begun(papers).assign(reason="=wrong design, à voir")
    log.to_csv("log.csv", index=False, encoding="cp1252")
    as_ris(papers[150:], "b.ris")
    text = cli("screen", "a.csv", "b.ris", "--log", "log.csv", "--next", 0, "--decisions", "all.csv").stdout
    assert "310 (200 in a.csv, 110 in b.ris)" in text
    table = read("all.csv")
    assert table.source.tolist() == ["a.csv"] * 200 + ["b.ris"] * 110
    copies = table[table.duplicate_of != ""]
    assert (len(copies), table.set_index("row").title[copies.duplicate_of].tolist()) == (50, copies.title.tolist())
    assert table.label.tolist() == table.title.map(log.set_index("title").label).fillna("unread").tolist()
    assert set(table.reason[table.label != "unread"]) == {"'=wrong design, à voir"}
    assert "would overwrite the input" in refusal("a.csv b.ris", "--decisions", "log.csv")
    write("mine.csv", "my own work")
    assert "is kept" in refusal("a.csv b.ris", "--decisions", "mine.csv")


def test_a_second_reviewer_reads_the_same_records_and_is_compared(papers):
    first = begun(papers)
    save(first.assign(label=""), "second.csv")
    save(read("a.csv")[::-1], "b.csv")
    state = screen("b.csv", "--against", "log.csv", log="second.csv")
    assert (state["waiting"], state["agreement"]) == (40, {"both": 0, "kappa": None, "conflicts": []})
    theirs = first.label.where(np.arange(40) % 5 > 0, np.random.default_rng(0).choice(["yes", "no", "maybe"], 40))
    save(read("second.csv").assign(label=theirs)[:35], "second.csv")
    before = Path("second.csv").read_bytes()
    found = rebalance.screen(["a.csv"], log="log.csv", against="second.csv")["agreement"]
    assert found["both"] == 35
    assert found["kappa"] == pytest.approx(cohen_kappa_score(first.label[:35], theirs[:35]))
    assert found["conflicts"] == sorted(map(int, first.row[:35][(first.label != theirs)[:35]])) != []
    assert Path("second.csv").read_bytes() == before
    assert "no file none.csv" in refusal("a.csv", "--against", "none.csv")


def test_python_takes_a_list_of_frames_and_paths(papers):
    report = rebalance.screen(["a.csv", papers[200:]], log="log.csv", search="aspirin", next=3, decisions="all.csv")
    assert (list(report["sources"].values()), len(read("all.csv"))) == ([200, 60], 260)


def test_a_drive_without_locks_is_named_and_still_serves(papers, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(filelock.FileLock, "acquire", refuse)
    state = screen("a.csv", "--search", "aspirin", count=2)
    assert (state["waiting"], "cannot lock files" in state["notes"]) == (2, True)


@pytest.mark.parametrize("version", range(1, LOG_FORMAT + 1))
def test_a_log_of_each_format_opens_whole(version):
    shutil.copytree(FIXTURES / f"log-{version}", ".", dirs_exist_ok=True)
    before, expected = read(), json.loads(Path("state.json").read_text())
    state = screen("papers.ris")
    counts = ("records", "read", "found", "maybe", "waiting", "recall_at_least")
    assert [state[name] for name in counts] == [expected[name] for name in counts]
    assert read()[list(before)].drop(columns="start").equals(before.drop(columns="start"))
    assert read().record.equals(read(FIXTURES / f"log-{LOG_FORMAT}/log.csv").record)


def test_an_old_log_gains_keys_only_if_its_rows_match():
    shutil.copytree(FIXTURES / "log-1", ".", dirs_exist_ok=True)
    records, old = re.findall(r"(?s)TY.*?ER  - \n", Path("papers.ris").read_text()), read()
    write("turned.ris", "\n".join(records[::-1]))
    write("more.ris", "\n".join([*records, "TY  - JOUR\nTI  - A later paper\nER  - \n"]))
    assert "has another title" in refusal("turned.ris")
    assert read().equals(old)
    assert screen("more.ris")["before_update"] > 0
    assert screen("turned.ris")["read"] == (old.label != "").sum()
    save(old[["row", "label", "order", "start"]])
    assert "no key and no title" in refusal("more.ris")
    assert "could not be checked" in screen("turned.ris")["notes"]
    assert "record" not in read()
    save(old.assign(start='{"log_format": 99}'))
    assert "newer rebalance" in refusal("papers.ris")
