"""The short verdict: its length, its doubts, its design, and its sameness in every format."""

import html
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, figure_texts, study, write, write_table

import rebalance
from rebalance.commands.finished_study import findings_report
from rebalance.report.notes import Notes
from rebalance.results.folder import StudyFolder
from rebalance.verdict.findings import examine

NESTED = "nested: aroc\nscores: yes\nmachine: logistic\nbalancing: [none, cost]\n"
FOLDS = "dataset: d.csv\nsplits: {folds: 4}\n"
LEAK = "Column '<x>' alone nearly decides the label; if it is known only afterwards, the score will not hold."
REASON = "random splits score 0.87 where later rows score 0.78"


def edit_manifest(folder="results/s", **fields):
    path = Path(folder, "manifest.json")
    manifest = json.loads(path.read_text())
    manifest["datasets"][0] |= fields
    path.write_text(json.dumps(manifest))


def reported(folder="results/s"):
    """The text of `report` and its first verdict, without the time that the page takes."""
    findings = examine(StudyFolder(Path(folder)))
    return findings_report(findings, Notes(), {}, []).text(), findings.by_context[0].values


def squeezed(text):
    return " ".join(text.replace("`", "").split())


def page_text(folder):
    body = Path(folder, "report.html").read_text("utf-8").split("</h1>")[1]
    return squeezed(html.unescape(re.sub("<[^>]+>", "", body.replace("</p>", " "))))


def words(count, word):
    return " ".join([word] * count)


def test_the_same_verdict_opens_the_text_the_json_python_and_the_page():
    write_table("d.csv", *blobs(40, 300, shift=0.9))
    command, folder = ("advise", "d.csv", "--effort", "quick", "-j", 1), "results/d-advice"
    found = json.loads(cli(*command, "--json").stdout)
    opening = squeezed(f"d, positive class yes: {found['summary']}")
    assert squeezed(cli(*command).stdout).startswith(opening)
    assert squeezed(cli("report", folder).stdout).startswith(opening)
    assert page_text(folder).startswith(opening.replace("yes:", "yes", 1))
    in_python = rebalance.advise("d.csv", effort="quick", jobs=1)
    assert [in_python[key] for key in ("summary", "doubts", "split")] == [found["summary"], [], found["split"]]
    assert "Assumption: New rows are like these" in found["summary"]
    assert f"AROC of about {found['estimate']:.3f}" in found["summary"]
    # On linear data the linear models tie, and each has one figure wherever it is named.
    text = reported(folder)[0]
    assert "It ties with" in found["action"]
    assert not re.search("best|beat|Clearly behind:.*(linear SVM|logistic)", text)
    for kind in ("linear SVM", "kernel SVM", "logistic regression"):
        assert len(set(re.findall(rf"{kind} ?(0\.\d{{3}})", text + page_text(folder)))) == 1

    edit_manifest(folder, doubts=[LEAK])
    assert cli("report", folder).stdout.splitlines()[1] == f"  Doubt: {LEAK}"
    assert page_text(folder).index(LEAK) < page_text(folder).index("Expect")
    assert "<x>" not in Path(folder, "report.html").read_text("utf-8")

    doubts = [f"{number} {words(23, 'doubt')} stands." for number in range(6)]
    long_names = {"group": words(40, "name"), "grouped": True, "split_reason": words(20, "reason")}
    for count in range(7):
        edit_manifest(folder, doubts=doubts[:count], **long_names)
        text, values = reported(folder)
        short, rest = text.split("\n\n", 1)
        assert len(short.split()) < 120
        assert all(part in short for part in ("Train", "Expect", "Tested on whole groups", *doubts[: min(count, 1)]))
        left = [doubt for doubt in doubts[:count] if doubt not in short]
        assert squeezed(rest).startswith(" ".join(["More doubts", *left]) if left else "Detail")
        assert (f"{len(left)} more doubt" in short) == bool(left)
        assert values["doubts"] == doubts[:count]
        assert long_names["split_reason"] in text.lower()


@pytest.mark.parametrize("metric", ["aroc", "calibration_intercept", "recall@10%"])
def test_it_stays_under_120_words_whatever_the_names(metric):
    name = write_table(f"{words(40, 'a')}.csv", *blobs(), labels=("no", words(50, "yes")))
    study(f"dataset: {name}\nsplits: {{folds: 3}}\n" + NESTED.replace("aroc", metric))
    drivers = {"columns": [words(30, letter) for letter in "abc"]}
    edit_manifest(doubts=[words(200, "long")], group=words(40, "g"), split_reason=words(20, "why"), drivers=drivers)
    text, _ = reported()
    assert len(text.split("\n\n")[0].split()) < 120
    assert words(200, "long") in text


@pytest.mark.parametrize(
    ("keys", "splits", "fields", "design", "column", "said"),
    [
        ("ignore: [g, day]", "folds: 3", {}, "random", None, "held back at random."),
        ("ignore: [g, day]", "folds: 3", {"grouped": True, "copies": 9}, "random", None, "repeated rows kept together"),
        ("ignore: day, group: g", "repeats: 3", {}, "group", "g", "whole groups (by 'g')"),
        ("ignore: g", "time: day, folds: 2", {}, "time", "day", "later rows (by 'day')"),
        ("ignore: g", "time: day", {"time": "day", "split_reason": REASON}, "time", "day", f", since {REASON}."),
        ("ignore: day, group: g", "test: t.csv", {}, "test", None, "separate test rows"),
    ],
)
def test_the_design_stands_beside_the_estimate(keys, splits, fields, design, column, said):
    for seed, name in enumerate(("d.csv", "t.csv")):
        x, positive = blobs(60, 240, 1, seed=seed)
        day = np.random.default_rng(seed + 7).permutation(300)
        pd.DataFrame({"x": x[:, 0], "g": day // 3 + 100 * seed, "day": day, "y": positive}).to_csv(name, index=False)
    study(f"dataset: {{path: d.csv, {keys}}}\nsplits: {{{splits}}}\n" + NESTED)
    edit_manifest(**fields)
    _, values = reported()
    assert (values["split"]["design"], values["split"]["column"]) == (design, column)
    assert re.fullmatch(r"[A-Z].+\.", values["split"]["why"])
    assert said in re.search("Expect.*\n(.*)", values["summary"])[1]


def test_a_study_without_skill_recommends_nothing():
    write_table("d.csv", *blobs(40, 200, shift=0))
    output = cli("advise", "d.csv", "--effort", "quick", "--svm-only", "-j", 1).stdout
    assert "Do not rely on a model yet" in output.splitlines()[0]
    assert "better than guessing" in output.splitlines()[1]
    assert not re.search("[Rr]ecommended|rebalance fit|Setting", output + " ".join(figure_texts("results/d-advice")))
    assert "Putting it to work" not in page_text("results/d-advice")


def test_a_plain_report_gives_its_doubts_first():
    write_table("d.csv", *blobs(40, 200, shift=0))
    study(FOLDS + "balancing: [none, cost]")
    edit_manifest(doubts=[LEAK])
    first, second, *_ = cli("report", "results/s").stdout.splitlines()
    assert first.endswith(LEAK)
    assert "better than guessing" in second
    assert LEAK in page_text("results/s")[:200]


def test_doubts_come_before_the_ranks_over_several_data_sets():
    for seed in range(3):
        write_table(f"d{seed}.csv", *blobs(seed=seed))
    study("dataset: [d0.csv, d1.csv, d2.csv]\nsplits: {folds: 2}\nbalancing: [none, cost]")
    edit_manifest(doubts=[LEAK])
    text, _ = reported()
    assert text.index(LEAK) < text.index("Across 3 data sets")


def test_the_study_raises_doubts_of_its_own_and_does_not_repeat_them_as_warnings():
    write_table("d.csv", *blobs(12, 100, shift=1.8))
    write(
        "mine.py",
        "from sklearn.naive_bayes import GaussianNB\nclass Broken(GaussianNB):\n"
        "    def fit(self, X, y):\n        raise ValueError('no')",
    )
    study(FOLDS + "nested: aroc\nmachine: [logistic, mine.Broken]", "--plugin", "mine.py", status=1)
    edit_manifest(simulated=True)
    simulated, few, failed = reported()[1]["doubts"]
    assert ("simulated" in simulated, "only 12 positives" in few, "4 of 8" in failed) == (True, True, True)
    assert "Warning" not in cli("report", "results/s").stderr


def test_a_clear_winner_is_named():
    x, positive = blobs(60, 300, 2, shift=0)
    write_table("d.csv", x * np.where(positive, 5, 1)[:, None], positive)
    study(FOLDS + "nested: aroc\nscores: yes\ngrids: [{machine: logistic}, {kernel: rbf, C: 1}]")
    text, values = reported()
    assert values["action"].endswith("(kernel SVM) with `rebalance fit`. It clearly beat every other kind tried.")
    assert "Clearly behind: logistic regression" in text
