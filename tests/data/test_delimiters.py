"""Finding the delimiter when the cells hold other ones."""

from itertools import permutations

import pytest
from helpers import write

from rebalance.data.readers import read_table
from rebalance.data.source import ReadOptions


@pytest.mark.parametrize(("delimiter", "inner"), list(permutations(",;|\t", 2)))
@pytest.mark.parametrize("title", ["", "Search results\n\n"])
@pytest.mark.parametrize("quote", ["", '"'])
def test_the_delimiter_is_the_one_that_splits_the_header(delimiter, inner, title, quote):
    rows = [delimiter.join(f"{quote}{cell}{quote}" for cell in (i, f"May{inner}{i}(2)", 2000 + i)) for i in range(30)]
    text = title + "\n".join([delimiter.join(["PMID", "Citation", "Year"]), *rows])
    table = read_table(write("d.csv", text), ReadOptions())
    assert table.names == ("PMID", "Citation", "Year")
    assert table.as_written("Citation") == [f"May{inner}{i}(2)" for i in range(30)]


@pytest.mark.parametrize("top", ["Loans, 2024\nrate;y\n", "rate, net;y\n", ""])
def test_decimal_commas_do_not_outvote_semicolons(top):
    table = read_table(write("d.csv", top + "".join(f"{i},5;{i % 2}\n" for i in range(30))), ReadOptions())
    assert table.column(table.names[0]).tolist() == [f"{i},5" for i in range(30)]
