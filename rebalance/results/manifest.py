"""manifest.json: its typed form. The fields' names are the format, so a change to them needs a step in upgrade/."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from rebalance.core.errors import RebalanceError
from rebalance.core.outputs import Output
from rebalance.results.measures import MeasureEntry
from rebalance.results.traits import SettingTraits
from rebalance.spec.table_defaults import TableDefaults
from rebalance.upgrade.results import FORMAT_VERSION, Content, comparable_manifest, upgraded_manifest

FILE_NAME = "manifest.json"
DRAWS = "draws"  # the design of a simulation


class DamagedManifestError(RebalanceError):
    pass


class SplitEntry(BaseModel):
    """Sizes before thinning and balancing: one per split if they can differ, else one for all.

    For draws, they are those of one example.
    """

    design: str
    repeats: int  # the number of splits
    folds: int | None
    train: float | None
    seed: int
    train_pos: list[int]
    train_neg: list[int]
    test_pos: list[int]
    test_neg: list[int]


class DriversEntry(BaseModel):
    """The columns that a stand-in model leans on most, in order, and its AROC on held-out training rows."""

    columns: list[str]
    aroc: float | None = None
    # These two are measured only if that AROC is high.
    first_alone: float | None = None
    without_first: float | None = None


class DatasetEntry(BaseModel):
    dataset: str
    task: str
    parameters: dict[str, int | float | str]
    sha256: str  # of the values as they were read
    file_sha256: str  # of the file's bytes; empty for a built-in set
    reading_keys: str  # a hash of the spec's keys that say how to read the file
    simulated: bool
    is_from_function: bool = False  # the spec names its generator, which is not built in
    independent_splits: bool
    grouped: bool
    rows_hash: str = ""  # the same for data sets that differ only in how they are split
    rows: int
    columns: int
    positives: int
    axis_names: list[str]
    is_one_of_each: bool = False  # the task comes from `positive: each`
    length_aroc: float | None = None  # of row length alone, if that clearly ranks sparse rows or texts
    target: str | None = None  # the label column
    features: list[str] = []  # the named columns that the study learnt from
    ids: list[str] = []  # the columns that were left out because they only name rows
    group: str | None = None  # the column whose groups stay whole
    time: str | None = None  # the column that orders the splits
    split_reason: str = ""  # a clause on why `advise` chose that column itself
    copies: int = 0  # rows that repeat another exactly or nearly, and stay on its side of every split
    doubts: list[str] = []  # a short sentence on each thing that could make the estimate wrong, the gravest first
    drivers: DriversEntry | None = None  # only for a file in a nested study
    splits: list[SplitEntry]
    caveat: str = Field(default="", exclude=True)  # a sentence on why `file_sha256` is not certain


class Manifest(BaseModel):
    format: str = "rebalance-results"
    format_version: int = FORMAT_VERSION
    name: str
    spec: dict[str, Any]
    table_defaults: TableDefaults
    setting_columns: list[str]
    traits: SettingTraits
    measures: list[MeasureEntry]
    datasets: list[DatasetEntry] = Field(min_length=1)
    warnings: list[str]
    solver_version: int
    versions: dict[str, str]
    plugins: dict[str, str] = {}  # each one's content hash
    changes: list[str] = Field(default=[], exclude=True)  # sentences on the rules that have changed since

    @property
    def has_each_label(self) -> bool:
        return any(entry.is_one_of_each for entry in self.datasets)

    @property
    def simulated(self) -> set[str]:
        return {entry.dataset for entry in self.datasets if entry.simulated}

    def has_draws(self, row: Mapping[str, str]) -> bool:
        """Whether the splits behind that row of the tables are the draws of a simulation."""
        if row.get("splits"):
            return row["splits"] == DRAWS
        return self.datasets[0].splits[0].design == DRAWS  # without that column, the study has one design


def _text(manifest: Manifest) -> str:
    return json.dumps(manifest.model_dump(), indent=1, ensure_ascii=False) + "\n"


def write_manifest(output: Output, manifest: Manifest) -> None:
    output.write(_text(manifest))


def is_current(folder: Path, manifest: Manifest) -> bool:
    path = folder / FILE_NAME
    return path.exists() and path.read_bytes() == _text(manifest).encode()


def read_manifest(folder: Path) -> Manifest:
    return _read(folder / FILE_NAME, upgraded_manifest)


def read_for_comparison(folder: Path, new: Manifest, files: Mapping[str, Sequence[Path]]) -> Manifest:
    """The folder's manifest, ready to be compared with that of a new run. `files` has each data set's files."""
    return _read(folder / FILE_NAME, partial(comparable_manifest, new=new.model_dump(), files=files))


def _read(path: Path, upgrade: Callable[[Content, Path], Content]) -> Manifest:
    try:
        return Manifest.model_validate(upgrade(json.loads(path.read_bytes()), path))
    except OSError as error:
        raise DamagedManifestError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise DamagedManifestError(
            f"{path} is damaged, or is not a rebalance manifest. Run the study again."
        ) from error
