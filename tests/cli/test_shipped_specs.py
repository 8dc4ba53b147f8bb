import re
from pathlib import Path

import pytest
from helpers import ROOT, cli, read_rows

from rebalance.spec.shipped import shipped_specs

SLOWEST = ("ahr_selection", "reuters_frequent")  # these are only checked; scripts/reproduce.sh runs them


def shell(*arguments):
    return cli(*arguments).stdout


def with_ends_only(text):
    """Each long list of ratios, costs or sizes keeps its first and last two values."""
    axes = r"\b(ratios|fraction|C|minority|imbalance|tolerance): \[([^],]+, [^],]+), [^]]+, ([^],]+, [^],]+)\]"
    return re.sub(axes, r"\1: [\2, \3]", text)


@pytest.mark.parametrize("name", shipped_specs())
def test_a_shipped_spec_runs_with_one_split(name, request):
    shell("init", name)
    spec = Path(f"{name}.yaml")
    if re.search(r"reuters|breast|blood|yeast|imblearn", spec.read_text()):
        request.getfixturevalue("real_data")
    text = spec.read_text().replace("imblearn/*", "[imblearn/ecoli, imblearn/oil]")
    text = text.replace("dataset: yeast", "dataset: {name: yeast, task: ni_snyder_2001}")
    spec.write_text(re.sub(r"repeats: \d+", "repeats: 1", with_ends_only(text)))
    if name in SLOWEST:
        assert " fits" in shell("check", spec.name)
        return
    assert "AROC" in shell("run", spec.name, "--no-plot", "--jobs", "1")
    figures = {Path(line).name for line in shell("plot", "results").splitlines()}
    assert {row["status"] for row in read_rows(f"results/{name}/runs.csv")} <= {"ok", "flat", "stock"}
    shipped = {path.name for path in (ROOT / "results" / name).glob("*.png")}
    assert figures == shipped - {"critical-difference.png"}
