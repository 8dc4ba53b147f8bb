"""Run one checkout on many files in a single process, so that its imports are paid for once.

`estimates.py` starts this with the checkout on PYTHONPATH. It reads a JSON list of jobs on standard input, and prints
a line of JSON as each ends.
"""

import gc
import json
import sys
import tempfile
import traceback
from contextlib import chdir
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from click.testing import CliRunner, Result

import rebalance
from rebalance.advisor.planning import plan_advice
from rebalance.advisor.request import Request
from rebalance.cli import program


class StoppedError(Exception):
    """A command ended without its output."""


def command(*arguments: str) -> Result:
    """Status 1 is no stop: it comes with the output, and warns of a model with no skill or of a broken column."""
    result = CliRunner().invoke(program, arguments, catch_exceptions=False)
    if result.exit_code == 2:
        raise StoppedError(f"{arguments[0]}: {result.stderr.rpartition('Error: ')[2].strip()}")
    if result.exit_code > 2:
        sys.exit(result.exit_code)
    return result


def design_in(spec_text: str) -> dict[str, Any]:
    spec = yaml.safe_load(spec_text)
    return {"group": spec["dataset"].get("group"), "time": spec["splits"].get("time")}


def planned(file: str, target: str, effort: str) -> dict[str, Any]:
    try:
        _, spec_text = plan_advice(Request(Path(file), {"target": target}, "aroc", effort), Path("results"))
    except rebalance.RebalanceError as error:
        return {"stop": str(error)}
    return design_in(spec_text)


def fitted(file: str, target: str, effort: str, held_out: str) -> dict[str, Any]:
    has_anyway = any(option.name == "anyway" for option in program.commands["fit"].params)
    found: dict[str, Any] = {}
    try:
        advice = json.loads(
            command("advise", file, "--target", target, "--json", "--effort", effort, "--jobs", "1").stdout
        )
        spec = Path(advice["spec"])
        found |= design_in(spec.read_text()) | {key: advice[key] for key in ("estimate", "estimate_interval", "split")}
        command("fit", str(spec.parent), *["--anyway"] * has_anyway)
        command("predict", "model.rbm", held_out, "--out", "scores.csv")
    except StoppedError as error:
        return found | {"stop": str(error)}
    return found | {"scores": pd.read_csv("scores.csv").score.tolist()}


def main(checkout: Path) -> None:
    if Path(rebalance.__file__).resolve().parents[1] != checkout:
        sys.exit(f"Python took rebalance from {rebalance.__file__}, and not from {checkout}.")
    gc.set_threshold(50_000)  # as the `rebalance` command does
    for job in json.load(sys.stdin):
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            try:
                found = fitted(**job) if "held_out" in job else planned(**job)
            except Exception as error:  # a crash is a result, and the other tables must still run
                traceback.print_exc()
                found = {"stop": f"crash: {error!r}"}
        print(json.dumps(found), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
