"""Compute the tables of docs/reproduction.md from the shipped studies' results.

python scripts/claims/tables.py RESULTS_FOLDER PAGE
"""

import argparse
import re
import sys
from collections.abc import Iterable
from pathlib import Path

import ahr
import ensemble
import one_class_or_two
import oversampling_leak
import rebalancing
from claim_tools import Claim

from rebalance.core.errors import RebalanceError


def claims_table(claims: Iterable[Claim], *, with_analogues: bool = False) -> str:
    header = ["Where", "Claim", "Our figure", "Verdict", "Ten simulated draws", "On real yeast screens"]
    cells = ([c.source, c.statement, c.figure, c.verdict, c.over_draws, c.on_yeast] for c in claims)
    return "\n".join(f"| {' | '.join(row if with_analogues else row[:4])} |" for row in [header, ["---"] * 6, *cells])


def main(results: Path, page: Path) -> None:
    tables = {
        "rebalancing": rebalancing.table(results),
        "ahr": claims_table(ahr.claims(results), with_analogues=True),
        "draws": "\n".join(ahr.draws_table(results)),
        "row_length": "\n".join(ahr.row_length_table(results)),
        "ensemble": claims_table(ensemble.claims(results)),
        "table1": ensemble.table1(results),
        "leak": "\n".join(oversampling_leak.table()),
        "one_class_or_two": one_class_or_two.tables(results),
    }
    marked = re.compile(r"(<!-- computed: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    page.write_text(marked.sub(lambda m: f"{m[1]}\n{tables[m[2]]}\n\n{m[3]}", page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("page", type=Path)
    asked = parser.parse_args()
    try:
        main(asked.results, asked.page)
    except RebalanceError as error:
        sys.exit(f"{error} scripts/reproduce.sh runs every study.")
