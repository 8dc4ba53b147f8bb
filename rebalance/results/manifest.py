"""manifest.json: its typed form, and whether two of them describe the same data and splits."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from rebalance.core.errors import RebalanceError
from rebalance.core.files import write_text

FORMAT_VERSION = 1
FILE_NAME = "manifest.json"


class SplitEntry(BaseModel):
    """Sizes before thinning and balancing: one per split if groups make them differ, else one for all."""

    repeats: int
    train: float | None
    seed: int
    train_pos: list[int]
    train_neg: list[int]
    test_pos: list[int]
    test_neg: list[int]


class DatasetEntry(BaseModel):
    dataset: str
    task: str
    parameters: dict[str, int | float]
    sha256: str
    simulated: bool
    independent_splits: bool
    grouped: bool
    rows: int
    columns: int
    positives: int
    axis_names: list[str]
    splits: list[SplitEntry]


class Manifest(BaseModel):
    format_version: int
    name: str
    spec: dict[str, Any]
    setting_columns: list[str]
    datasets: list[DatasetEntry]
    warnings: list[str]
    solver_version: int
    versions: dict[str, str]

    @property
    def simulated(self) -> set[str]:
        return {entry.dataset for entry in self.datasets if entry.simulated}


def _text(manifest: Manifest) -> str:
    return json.dumps(manifest.model_dump(), indent=1, ensure_ascii=False) + "\n"


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_text(folder / FILE_NAME, _text(manifest))


def is_current(folder: Path, manifest: Manifest) -> bool:
    path = folder / FILE_NAME
    return path.exists() and path.read_bytes() == _text(manifest).encode()


def read_manifest(folder: Path) -> Manifest:
    path = folder / FILE_NAME
    try:
        content = json.loads(path.read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise RebalanceError(
                f"{path} has format version {content['format_version']}, from a newer rebalance. Upgrade to read it."
            )
        return Manifest.model_validate(content)
    except OSError as error:
        raise RebalanceError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, ValidationError) as error:
        raise RebalanceError(f"{path} is damaged, or is not a rebalance manifest.") from error


def conflict(old: Manifest, new: Manifest) -> str | None:
    """Why `new` is a different study from `old`, rather than an edit of its grid."""

    def by_name(manifest: Manifest) -> dict[tuple[object, ...], DatasetEntry]:
        return {(e.dataset, e.task, *sorted(e.parameters.items())): e for e in manifest.datasets}

    def splittings(entry: DatasetEntry) -> set[tuple[float | None, int]]:
        return {(split.train, split.seed) for split in entry.splits}

    earlier, pairs = by_name(old), []
    for name, entry in by_name(new).items():
        if name in earlier and earlier[name].sha256 != entry.sha256:
            return f"the data of {entry.dataset} has changed"
        pairs += [(before, entry) for before in old.datasets if before.sha256 == entry.sha256]
    if not pairs:
        return f"they are for other data ({old.datasets[0].dataset}, task {old.datasets[0].task})"
    for before, entry in pairs:
        if not splittings(before) & splittings(entry):
            return f"the splits of {entry.dataset} have another seed or training share"
    return None
