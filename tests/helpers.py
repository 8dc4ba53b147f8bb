import csv
import sys
import warnings
from pathlib import Path

import numpy as np
from click.testing import CliRunner

import rebalance
from rebalance.cli import program
from rebalance.data.loading import Loader
from rebalance.sampling.modes import parse_balancing
from rebalance.settings import Kernel, Method
from rebalance.spec.load import load_spec
from rebalance.study.grid import expand

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "rebalance"]


def cli(*arguments, status=0):
    result = CliRunner().invoke(program, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def write(name, text):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(name)


def read_rows(path):
    with Path(path).open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def run(**spec):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return rebalance.run(spec, jobs=1)


def load(path, **keys):
    return Loader().dataset(expand(load_spec({"dataset": {"path": str(path), **keys}}))[0].source)


def method(machine, balancing="none", C=1.0, kernel=None, nu=None):
    return Method(machine, kernel or Kernel(), parse_balancing(*balancing.split()), C, nu)


def blobs(n_pos=20, n_neg=100, columns=3, shift=1.5, seed=0):
    random = np.random.default_rng(seed)
    positive = random.permutation(n_pos + n_neg) < n_pos
    return random.normal(size=(len(positive), columns)) + shift * positive[:, None], positive


def write_table(name, x, positive, labels=("no", "yes")):
    header = ",".join([*(f"x{column}" for column in range(x.shape[1])), "y"])
    rows = (
        ",".join([*map(repr, row), labels[label]]) for row, label in zip(x.tolist(), positive.tolist(), strict=True)
    )
    return write(name, "\n".join([header, *rows]) + "\n")
