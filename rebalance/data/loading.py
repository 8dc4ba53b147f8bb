"""Loading sources, each file once."""

from dataclasses import replace
from pathlib import Path

from rebalance.data.audit import column_warnings
from rebalance.data.builtin import BUILT_IN
from rebalance.data.dataset import Dataset
from rebalance.data.source import ReadOptions, Source
from rebalance.data.user_file import UserFile


class Loader:
    def __init__(self) -> None:
        self._files: dict[tuple[Path, Path | None, ReadOptions], UserFile] = {}

    def file(self, source: Source) -> UserFile | None:
        if source.path is None:
            return None
        key = (source.path, source.test_path, source.options)
        if key not in self._files:
            self._files[key] = UserFile(*key)
        return self._files[key]

    def dataset(self, source: Source) -> Dataset:
        file = self.file(source)
        if file is None:
            return BUILT_IN[source.name].load(source)
        dataset = file.dataset(source)
        return replace(dataset, notices=(*dataset.notices, *column_warnings(dataset)))
