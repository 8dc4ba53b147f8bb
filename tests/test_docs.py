import re

import numpy as np
import pandas as pd
from helpers import ROOT, blobs, cli, read_rows, write


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def write_loans():
    x, positive = blobs(20, 130, 1)
    ids = {"loan_id": [f"L{i:04}" for i in range(150)], "customer": [f"C{i // 2}" for i in range(150)]}
    loans = pd.DataFrame(ids | {"amount": x[:, 0], "region": np.resize(["north", "south"], 150)})
    loans.to_csv("applications.csv", index=False)
    loans.assign(defaulted=np.where(positive, "yes", "no")).to_csv("loans.csv", index=False)


def test_the_tutorial_runs_as_written():
    write_loans()
    for line in "".join(blocks("tutorial.md", "sh")).splitlines():
        cli(*line.split()[1:], *["--effort", "quick"] * ("advise" in line))
    assert list(read_rows("scores.csv")[0]) == ["loan_id", "customer", "row", "score", "probability", "prediction"]


def test_the_spec_references_examples_are_valid():
    write_loans()
    for example in blocks("spec.md", "yaml"):
        assert "fits" in cli("check", write("s.yaml", example.replace("breast", "s3"))).stdout


def test_the_python_examples_run():
    names = {}
    exec("\n".join(blocks("python.md", "python")), names)
    assert names["results"].summary.aroc_mean[0] > 0.85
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
