"""Every key that the manual's tables name is one that the spec accepts, in the section that the manual gives."""

import re

import pytest
from helpers import ROOT, cli, write

from rebalance.core.errors import RebalanceError
from rebalance.data.builtin import BUILT_IN
from rebalance.spec.load import load_spec

WORD = re.compile(r"`([A-Za-z][\w-]*)[`:]")


def named_in(page, heading, column_heads):
    """Each table row's first cell with each word in backticks, from those columns of the tables under the heading."""
    text = (ROOT / "docs" / page).read_text("utf-8").split(f"# {heading}\n")[1].split("\n#")[0]
    found = []
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        head, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
        for column in (column for column, name in enumerate(head) if name in column_heads):
            # Brackets hold a default, unless they offer another spelling. Values follow a colon.
            cells = ((row[0], re.sub(r"\((?!or ).*?\)|(?<=`):.*", "", row[column])) for row in rows)
            found += [(first, word) for first, cell in cells for word in WORD.findall(cell)]
    assert found
    return found


@pytest.mark.parametrize(
    ("page", "heading", "section"),
    [
        ("spec.md", "Top-level keys", None),
        ("spec.md", "`balancing`", "balancing"),
        ("spec.md", "`splits`", "splits"),
        ("spec.md", "`features`", "features"),
        ("spec.md", "Figures", "plot"),
        ("spec.md", "Tables", "table"),
        ("data.md", "Your files", "dataset"),
    ],
)
def test_each_key_of_a_section_is_known(page, heading, section):
    for _, key in named_in(page, heading, ("Key", "Keys")):
        # A key without a value is refused only after it has been found to be known.
        with pytest.raises(RebalanceError, match="has no value"):
            load_spec({"dataset": "s3"} | ({section: {key: None}} if section else {key: None}))


def test_each_parameter_of_a_generator_is_accepted_by_it():
    for sets, key in named_in("data.md", "Generators", ("Parameters and defaults",)):
        for name in WORD.findall(sets):
            parameter = "true_aroc" if key == "aroc" else key
            value = BUILT_IN[name].parameters[parameter]
            (section,) = load_spec({"dataset": {"name": name, key: value}}).spec.dataset
            assert getattr(section, parameter) == (value,)


def test_each_parameter_of_a_reference_machine_is_accepted_by_it():
    for machine, key in named_in("spec.md", "The reference machines", ("Parameters",)):
        with pytest.raises(RebalanceError, match=f"{key} of .*expected"):
            load_spec({"dataset": "s3", "machine": {"name": machine.strip("`"), "params": {key: "wrong"}}})


def test_true_aroc_has_two_spellings_and_takes_one_at_a_time():
    assert "true_aroc 0.85" in cli("check", write("s.yaml", "dataset: {name: logistic, true_aroc: 0.85}")).stdout
    both = write("s.yaml", "dataset: {name: logistic, true_aroc: 0.85, aroc: 0.7}")
    assert "Keep one" in cli("check", both, status=2).stderr
