import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from helpers import ROOT, blobs, cli, read_rows, write


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    """GitHub's anchor for each heading: lower case, without punctuation, and with hyphens for spaces."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def write_loans():
    x, positive = blobs(40, 260, 1, shift=2)
    ids = {"loan_id": [f"L{i:04}" for i in range(300)], "customer": [f"C{i // 2}" for i in range(300)]}
    loans = pd.DataFrame(ids | {"amount": x[:, 0], "region": np.resize(["north", "south"], 300)})
    loans.to_csv("applications.csv", index=False)
    loans = loans.assign(defaulted=np.where(positive, "yes", "no"))
    loans[:150].to_csv("loans.csv", index=False)
    loans[150:].to_csv("last-month.csv", index=False)


def shell(script):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(["sh", "-c", script], env=os.environ | {"PATH": path}, capture_output=True).returncode


def test_every_link_and_anchor_resolves():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))]
    broken = []
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.name}: {link}")
    assert links
    assert broken == []


def test_the_tutorial_runs_as_written_and_its_gate_stops_a_bad_model():
    write_loans()
    *training, predicting, budgeted, evaluating, ranking = "".join(blocks("tutorial.md", "sh")).splitlines()
    for line in training:
        cli(*line.split()[1:], *["--effort", "quick"] * ("advise" in line))
    (gate, monthly), good = blocks("tutorial.md", "bash"), pd.read_csv("last-month.csv")
    good.assign(defaulted=np.roll(good.defaulted, 1)).to_csv("last-month.csv", index=False)
    assert (shell(gate), Path("live.rbm").exists()) == (1, False)
    good.to_csv("last-month.csv", index=False)
    assert shell(gate) == 0
    loans = pd.read_csv("loans.csv")
    for labels, status in ((np.roll(loans.defaulted, 1), 1), (loans.defaulted, 0)):
        loans.assign(defaulted=labels).to_csv("all-but-last-month.csv", index=False)
        assert shell(monthly) == status
        assert Path("new.rbm").exists() == (status == 0)
        assert Path("live.rbm").read_bytes() == Path("loans.rbm" if status else "new.rbm").read_bytes()
    cli(*predicting.split()[1:])
    outputs = ["row", "score", "probability", "prediction", "base_score", "reason_1", "contribution_1"]
    assert list(read_rows("scores.csv")[0]) == ["loan_id", "customer", *outputs]
    for line in (budgeted, evaluating):
        assert "The budget of" in cli(*line.split()[1:]).output
    write("papers.csv", "title,relevant\ncopper in the liver,yes\nrain on the coast,\nzinc for the liver,\n")
    cli(*ranking.split()[1:])
    assert [row["title"] for row in read_rows("ranked.csv")] == ["zinc for the liver", "rain on the coast"]


def test_the_spec_references_examples_are_valid():
    write_loans()
    for example in blocks("spec.md", "yaml"):
        assert "fits" in cli("check", write("s.yaml", example.replace("breast", "s3"))).stdout


def test_the_python_examples_run():
    write_loans()
    names = {}
    exec("\n".join(blocks("python.md", "python")), names)
    assert names["results"].summary.aroc_mean[0] > 0.85
    assert len(names["scored"].reason_2) == 300
    assert names["search"].best_score_ > 0.7


def test_the_plugin_example_runs_as_written():
    libraries, own = blocks("extending.md", "yaml")
    assert "6 settings" in cli("check", write("s.yaml", libraries)).stdout
    write("mine.py", *blocks("extending.md", "python"))
    write("mine.yaml", own)
    for line in blocks("extending.md", "sh")[0].splitlines():
        output = cli(*line.split()[1:]).stdout
    assert "Expect cost (tuned threshold)" in output
    assert float(read_rows("results/mine/summary.csv")[1]["aroc_mean"]) > 0.7


def test_the_tutorials_review_runs_as_written():
    topics = ["aspirin for stroke prevention" if row % 8 == 0 else "rain on the coast" for row in range(40)]
    titles = [f"{topic}, trial {'abcdefgh'[row % 8]}{'abcde'[row // 8]}x" for row, topic in enumerate(topics)]
    write("papers.ris", "".join(f"TY  - JOUR\nTI  - {title}\nER  - \n" for title in titles))
    pd.DataFrame({"title": titles, "included": [int("aspirin" in t) for t in titles]}).to_csv(
        "labelled.csv", index=False
    )
    commands = [shlex.split(block)[1:] for block in blocks("tutorial.md", "console")]
    at_terminal, batch, export, several, update, second, compare, decisions, replay = commands
    cli(*at_terminal, "--next", 5)
    pd.read_csv("log.csv").assign(label="yes").to_csv("log.csv", index=False)
    for command in (batch, export, replay):
        cli(*command)
    assert Path("included.ris").read_text("utf-8").count("aspirin") == 5
    assert "data:image/png" in Path("recall.html").read_text("utf-8")

    Path("log.csv").unlink()
    write("pubmed.nbib", "".join(f"PMID- {row}\nTI  - {title}\n\n" for row, title in enumerate(titles[:20], 1)))
    for name, part in (("embase.ris", titles[20:30]), ("update.ris", titles[30:])):
        write(name, "".join(f"TY  - JOUR\nTI  - {title}\nER  - \n" for title in part))
    cli(*several, "--next", 5)
    pd.read_csv("log.csv").assign(label=["yes"] * 4 + ["no"]).to_csv("log.csv", index=False)
    assert "Read 5 of 40 records" in cli(*update, "--next", 0).stdout
    pd.read_csv("log.csv").assign(label="").to_csv("second.csv", index=False)
    assert "waiting for a label: 5" in cli(*second, "--next", 0).stdout
    pd.read_csv("second.csv").assign(label="yes").to_csv("second.csv", index=False)
    assert "both labelled 5 records, with 1 conflict" in cli(*compare).stdout
    cli(*decisions)
    assert len(read_rows("decisions.csv")) == 30
