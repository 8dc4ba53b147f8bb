import csv
import re
import sys
import warnings
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from click.testing import CliRunner
from matplotlib.text import Text

import rebalance
from rebalance.cli import program
from rebalance.core.formulas import aroc as aroc_of
from rebalance.core.scored_labels import ScoredLabels
from rebalance.data.dataset import Dataset
from rebalance.data.loading import Loader
from rebalance.learners import LEARNERS
from rebalance.report.figures import study_figures, style
from rebalance.results.folder import StudyFolder
from rebalance.sampling import named_sampler
from rebalance.spec.load import load_spec
from rebalance.study.plan.grid import expand
from rebalance.study.plan.planner import make_plan
from rebalance.validation.fold import Fold
from rebalance.validation.method import Method, Tuning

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


def run(plugins=(), **spec):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return rebalance.run(spec, jobs=1, plugins=plugins)


@dataclass(frozen=True)
class Remarked(Dataset):
    """A data set and the remarks on it in one object, for tests that look at both."""

    facts: tuple = ()
    warnings: tuple = ()
    doubts: tuple = ()

    @classmethod
    def of(cls, dataset, remarks):
        return cls(**{field.name: getattr(dataset, field.name) for field in fields(dataset)}, **vars(remarks))


def load(path, **keys):
    loader, source = Loader(), expand(load_spec({"dataset": {"path": str(path), **keys}}))[0].source
    return Remarked.of(loader.dataset(source), loader.remarks(source))


def method(machine, balancing="none", C=1.0, kernel=None, nu=None):
    learner = LEARNERS[machine]
    values = {
        "C": C,
        "nu": nu,
        **({"kernel": kernel.name, "degree": kernel.degree, "gamma": kernel.gamma} if kernel else {"kernel": "linear"}),
    }
    learner = learner.with_values({key: value for key, value in values.items() if value and learner.takes(key)})
    return Method.of(learner, named_sampler(*balancing.split()), Tuning())


def all_rows(x, positive, groups=None):
    """A fold that trains on every row, unprepared."""
    rows = np.arange(len(positive))
    return Fold(Dataset("d", "t", x, positive, groups=groups), rows, rows[:0], None, 0)


def aroc(scores, positive):
    return aroc_of(ScoredLabels(scores, positive))


def split_rows(**spec):
    """The training and test rows of each split of the spec's first setting."""
    plan = make_plan(load_spec(spec))
    setting = plan.settings[0]
    folds = (setting.fold(plan.datasets[setting.source], index) for index in range(plan.n_splits(setting)))
    return [(fold.train, fold.test) for fold in folds]


def study(text, *flags, status=0):
    return cli("run", write("s.yaml", text), "--no-plot", "--jobs", 1, *flags, status=status)


def figures(folder):
    with style.applied():
        return [figure for _, figure in study_figures(StudyFolder(Path(folder)))]


def figure_texts(folder):
    with style.applied():
        return [text.get_text() for figure in figures(folder) for text in figure.findobj(Text)]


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


def model_contents(path):
    """A model file's header as text, and every number in its header and its arrays."""
    with np.load(path) as archive:
        arrays = dict(archive)
    header = arrays.pop("header").tobytes().decode()
    written = np.array(re.findall(r"\d+\.?\d*(?:e[-+]\d+\b)?", header), float)
    return header, np.concatenate([written, *(array.astype(float).ravel() for array in arrays.values())])
