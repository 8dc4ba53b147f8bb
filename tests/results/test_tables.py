import json
import statistics
from pathlib import Path

import pytest
from helpers import blobs, read_rows, study, write_table

from rebalance.results.columns import escape, unescape

SPEC = "dataset: d.csv\nmachine: [hsvm1, hsvm2]\nC: 10\nsplits: {repeats: 3}\n"
SPEC += "balancing: {mode: proportion, ratios: [0:1, 0.2:1, 1:1, 1:0]}\n"


RUNS, SUMMARY = Path("results/s/runs.csv"), Path("results/s/summary.csv")


@pytest.fixture(autouse=True)
def data(isolated):
    return write_table("d.csv", *blobs())


def test_tables_follow_the_contract():
    result = study(SPEC)
    runs, summary = read_rows(RUNS), read_rows(SUMMARY)
    assert list(runs[0])[:7] == ["dataset", "task", "machine", "kernel", "mode", "ratio", "C"]
    assert (len(runs), len(summary)) == (24, 8)
    assert [(r["ratio"], r["n_pos"], r["n_neg"]) for r in runs[:12:3]] == [
        ("0:1", "14", "0"),
        ("0.2:1", "14", "14"),
        ("1:1", "14", "70"),
        ("1:0", "0", "70"),
    ]
    assert max(float(r["gap"]) for r in runs) <= 1e-6
    values = [float(r["aroc"]) for r in runs[3:6]]
    assert (summary[1]["aroc_mean"], summary[1]["aroc_std"]) == (
        f"{statistics.mean(values):.6f}",
        f"{statistics.stdev(values):.6f}",
    )
    assert (summary[1]["neg_share"], summary[1]["n_splits"], summary[1]["n_ok"]) == ("0.2", "3", "3")
    sizes = json.loads(Path("results/s/manifest.json").read_text())["datasets"][0]["splits"][0]
    assert (sizes["train_pos"], sizes["test_neg"]) == ([14], [30])
    assert "'yes', is positive" in result.stderr
    assert "\x1b" not in result.output


@pytest.mark.parametrize(
    "text", ["=a", "+a", "-1+2", "@x", "\tx", " =a", "'=a", "'plain", "-1", "+0.5", "-1e-3", "0.2:1"]
)
def test_escaping_is_reversible_and_spares_numbers(text):
    assert unescape(escape(text)) == text
    assert (escape(text) == text) == (text in ("'plain", "-1", "+0.5", "-1e-3", "0.2:1"))
