"""The AHR data: the user's imported copy, or else the simulated stand-in under its own name."""

from pathlib import Path

from rebalance.core.errors import RebalanceError, did_you_mean
from rebalance.core.files import imports_folder
from rebalance.data.builtin.ahr_simulated import simulate
from rebalance.data.corpus import Corpus
from rebalance.data.dataset import Dataset
from rebalance.data.source import Source, Task

TASKS = ("change", "control", "either")
HOW_TO_IMPORT = "Import the KDD Cup 2002 files with `rebalance data import ahr` (see its --help)."


def imported_path() -> Path:
    return imports_folder() / "ahr.npz"


def load(source: Source) -> Dataset:
    task = source.task or Task("either", ("either",))
    for member in task.members:
        if member not in TASKS:
            raise RebalanceError(f"ahr has no task '{member}'. {did_you_mean(member, TASKS)}")
    if imported_path().exists():
        if source.parameters:
            raise RebalanceError(
                "`data_seed` draws the simulated stand-in, but the real AHR data is imported. Remove it."
            )
        corpus = Corpus.load(imported_path())
        return Dataset("ahr", task.name, corpus.x, corpus.rows_in(task.members))
    if not source.allow_simulated:
        raise RebalanceError(f"No AHR data is imported, and the spec has `allow_simulated: no`. {HOW_TO_IMPORT}")
    corpus = simulate(int(dict(source.parameters).get("data_seed", 0)))
    return Dataset("ahr-sim", task.name, corpus.x, corpus.rows_in(task.members), simulated=True)


def warnings(dataset: Dataset) -> tuple[str, ...]:
    warning = (
        "No AHR data is imported, so this is SIMULATED data (ahr-sim) of the same shape. Its only signal is that "
        "positives have more features, which is enough to give the paper's pattern. That mechanism was chosen with the "
        f"pattern known, and proves nothing about the real data. {HOW_TO_IMPORT} "
        "For the same question on real yeast screens, use `rebalance init yeast_proportions`."
    )
    return (warning,) if dataset.simulated else ()
