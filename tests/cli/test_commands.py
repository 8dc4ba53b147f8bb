import re
import subprocess
import sys

import pytest
from helpers import blobs, cli, write, write_table

from rebalance.cli import program

SPEC = "dataset: d.csv\nmachine: [hsvm1, hsvm2]\nC: 10\nsplits: {repeats: 3}\n"
SPEC += "balancing: {mode: proportion, ratios: [0:1, 0.2:1, 1:1, 1:0]}\n"


@pytest.fixture(autouse=True)
def data(isolated):
    return write_table("d.csv", *blobs())


def test_check_counts_rows_and_fits():
    output = cli("check", write("s.yaml", SPEC)).stdout
    assert ["proportion", "0.2:1", "14", "14"] in [line.split() for line in output.splitlines()]
    assert "8 settings, 24 fits" in output


def test_init_writes_a_spec_that_checks_and_never_overwrites():
    for name in ("synthetic_s1", "mine"):
        cli("init", name)
        assert "fits" in cli("check", f"{name}.yaml").stdout
    write("mine.yaml", "dataset: s3")
    assert "has changed since" in cli("init", "mine", status=2).stderr


def test_help_shows_examples_and_imports_nothing_heavy():
    assert all("Example" in cli(name, "--help").stdout for name in program.commands)
    code = "import sys, rebalance.cli; print({'numpy', 'pydantic', 'yaml', 'rich'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize("name", ["advise", "check", "evaluate", "explain", "fit", "predict", "rank", "screen"])
def test_help_lists_each_option_once_with_the_commands_own_first_and_those_for_reading_last(name):
    _, *parts = re.split(r"^(\w[\w ]+):$", cli(name, "--help").stdout, flags=re.MULTILINE)
    listed = [re.findall(r"^  (?:-\w, )?(--[\w-]+)", part, re.MULTILINE) for part in parts[1::2]]
    options = [option for parameter in program.commands[name].params for option in parameter.opts if "--" in option]
    assert sorted(option for section in listed for option in section) == sorted([*options, "--help"])
    assert parts[0] == "Options"
    assert len(listed[0]) <= 10
    if "--encoding" in options:
        assert (parts[-2], "--encoding" in listed[-1]) == ("Reading the file", True)
