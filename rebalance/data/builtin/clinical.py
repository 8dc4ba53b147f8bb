"""The ensemble paper's two real data sets, complete rows only."""

import re

import numpy as np

from rebalance.core.arrays import canonical_csr
from rebalance.core.errors import RebalanceError
from rebalance.data.dataset import Dataset
from rebalance.data.downloads import Remote, fetch
from rebalance.data.source import Source

BREAST = Remote(
    "https://archive.ics.uci.edu/ml/machine-learning-databases/breast-cancer-wisconsin/breast-cancer-wisconsin.data",
    "402c585309c399237740f635ef9919dc512cca12cbeb20de5e563a4593f22b64",
)
BLOOD = Remote("https://lib.stat.cmu.edu/datasets/biomed.data", None)
BLOOD_COUNTS = {"carriers": 67, "normals": 127}


def breast(source: Source) -> Dataset:
    lines = fetch(BREAST).read_text("ascii").split()
    table = np.array([line.split(",") for line in lines if "?" not in line], float)
    return Dataset(source.name, "malignant", canonical_csr(table[:, 1:-1]), table[:, -1] == 4)


def blood(source: Source) -> Dataset:
    """The file is a shell archive, which is read as text. A row ends with its four measurements."""
    path = fetch(BLOOD)
    text, parts = path.read_text("latin-1"), []
    for name, expected in BLOOD_COUNTS.items():
        section = "".join(re.findall(rf"DD {name}'(.*?)//GO", text, re.DOTALL))
        rows = re.findall(r"^-(?:\S+[ \t]+){4}((?:\d+(?:\.\d*)?[ \t]*){4})$", section, re.MULTILINE)
        complete = [row.split() for row in rows if len(row.split()) == 4]
        if len(complete) != expected:
            raise RebalanceError(
                f"{path} has {len(complete)} complete {name}, not {expected}. Replace it with {BLOOD.url}"
            )
        parts.append(np.array(complete, float))
    positive = np.repeat([True, False], list(BLOOD_COUNTS.values()))
    return Dataset(source.name, "carrier", canonical_csr(np.vstack(parts)), positive)
