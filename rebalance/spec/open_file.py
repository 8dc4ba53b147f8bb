"""Opening a data file for a command that has no spec. Its options are the keys of a spec's `dataset` section."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rebalance.core.errors import RebalanceError
from rebalance.data.dataset import Dataset
from rebalance.data.loading import Loader
from rebalance.data.remarks import Remarks
from rebalance.data.source import ReadOptions, Source
from rebalance.data.user_file import UserFile
from rebalance.spec.dataset_section import DatasetSection, ReadingSection
from rebalance.spec.load import validate_section
from rebalance.spec.sources import sources
from rebalance.spec.splits_section import SplitsSection


@dataclass(frozen=True)
class OpenFile:
    """A file with checked options. It is read when it is first needed, and then never again."""

    source: Source
    loader: Loader

    @property
    def file(self) -> UserFile:
        """The cells and the encoded columns. Unlike `dataset`, these do not need labels that make two classes."""
        return self.loader.user_file(self.source)

    def dataset(self) -> Dataset:
        return self.loader.dataset(self.source)

    def remarks(self) -> Remarks:
        return self.loader.remarks(self.source)


def open_files(
    path: Path, options: Mapping[str, Any], splits: Mapping[str, Any] | None = None, loader: Loader | None = None
) -> Iterator[OpenFile]:
    """Each data set that a file, a folder or a glob gives. `splits` can name a `time` column or a `test` file."""
    section = validate_section(DatasetSection, "dataset", {"path": str(path), **options})
    found = sources(section, validate_section(SplitsSection, "splits", splits or {}), Path())
    return (OpenFile(source, loader or Loader()) for source in dict.fromkeys(found))


def open_file(
    path: Path, options: Mapping[str, Any], splits: Mapping[str, Any] | None = None, loader: Loader | None = None
) -> OpenFile:
    opened, *others = open_files(path, options, splits, loader)
    if others:
        raise RebalanceError(f"{path} gives several data files. Name one of them, or join them into one.")
    return opened


def read_options(options: Mapping[str, Any]) -> ReadOptions:
    """The checked options alone, for a file that is read in pieces and never held whole."""
    return validate_section(ReadingSection, "dataset", options).options
