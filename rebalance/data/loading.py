"""Loading sources, each file once."""

import hashlib
from dataclasses import replace
from pathlib import Path

from rebalance.data.builtin import BUILT_IN, function
from rebalance.data.cells.text import WORDS
from rebalance.data.checks.copies import copies_doubts, copies_fact, find_copies, one_of_each_case, with_copies_together
from rebalance.data.checks.leaks import leaks
from rebalance.data.checks.outliers import outlier_warning
from rebalance.data.checks.oversampling import made_up_rows
from rebalance.data.dataset import Dataset
from rebalance.data.keel_partitions import read_family
from rebalance.data.paths import keel_pairs, parquet_parts
from rebalance.data.readers import read_table
from rebalance.data.readers.table import Table
from rebalance.data.remarks import Remarks
from rebalance.data.source import ReadOptions, Source
from rebalance.data.user_file import UserFile


class Loader:
    def __init__(self) -> None:
        self._tables: dict[tuple[Path, ReadOptions], tuple[Table, set[str]]] = {}
        self._files: dict[tuple[Path, Path | None, ReadOptions, bool], UserFile] = {}
        self._datasets: dict[Source, tuple[Dataset, Remarks]] = {}
        self._checksums: dict[Path, str] = {}

    def table(self, path: Path, options: ReadOptions) -> Table:
        """The file's cells, which are kept for when its text is cut into other terms or its columns get more roles.

        A column's name in the options can show that the first row is a header. So the kept table serves only if the
        new names are those of columns that it knows already.
        """
        plain = replace(
            options, date=(), group=None, time=None, terms=WORDS, copies=None, unplaced="refuse", takes_all_text=False
        )
        key, named = (path, plain), {*options.date, *filter(None, [options.group, options.time])}
        if key in self._tables:
            table, earlier = self._tables[key]
            if earlier <= named <= {*earlier, *table.names, *options.training_columns}:
                return table
        table = read_family(path, options) if options.keel_partitions else read_table(path, options)
        self._tables[key] = table, named
        return table

    def file(self, source: Source) -> UserFile | None:
        """The source's file; None for a built-in set."""
        return self.user_file(source) if source.path else None

    def user_file(self, source: Source, *, has_labels: bool = True) -> UserFile:
        assert source.path is not None
        key = (source.path, source.test_path, source.options, has_labels)
        if key not in self._files:
            self._files[key] = UserFile(*key[:3], self.table, has_labels=has_labels)
        return self._files[key]

    def checksum(self, source: Source) -> str:
        """A SHA-256 over the bytes of all the source's files. It is empty for a built-in set."""
        hashes = []
        for path in files_of(source):
            if path not in self._checksums:
                with path.open("rb") as stream:
                    self._checksums[path] = hashlib.file_digest(stream, "sha256").hexdigest()
            hashes.append(self._checksums[path])
        return hashlib.sha256(" ".join(hashes).encode()).hexdigest() if len(hashes) > 1 else "".join(hashes)

    def dataset(self, source: Source) -> Dataset:
        return self._loaded(source)[0]

    def remarks(self, source: Source) -> Remarks:
        return self._loaded(source)[1]

    def _loaded(self, source: Source) -> tuple[Dataset, Remarks]:
        if source not in self._datasets:
            file = self.file(source)
            self._datasets[source] = _checked(file, source) if file else _built_in(source)
        return self._datasets[source]


def _built_in(source: Source) -> tuple[Dataset, Remarks]:
    dataset = function.load(source) if source.function else BUILT_IN[source.name].load(source)
    if source.function or source.is_drawn:
        generator = source.function.identity if source.function else source.name
        return replace(dataset, recipe=repr((generator, source.parameters, source.test_rows))), Remarks()
    return dataset, Remarks(warnings=BUILT_IN[source.name].warnings(dataset))


def _checked(file: UserFile, source: Source) -> tuple[Dataset, Remarks]:
    read, wish = file.dataset(source), source.options.copies
    copies, is_table = find_copies(read), read.is_users_table and not read.is_sparse_file
    dataset = with_copies_together(read, copies) if wish == "together" or (wish is None and is_table) else read
    doubts = (
        *made_up_rows(read, file.kept, stays_apart=wish == "apart"),
        *leaks(one_of_each_case(read, copies), file.kept),
        *copies_doubts(dataset, copies),
    )
    found = Remarks(tuple(copies_fact(read, dataset, copies)), tuple(outlier_warning(file)), doubts)
    return dataset, file.remarks(source, read) + found


def files_of(source: Source) -> list[Path]:
    named = [path for path in (source.path, source.test_path) if path]
    if source.options.keel_partitions:
        return [file for pair in keel_pairs(named[0]) for file in pair]
    return [file for path in named for file in (parquet_parts(path) if path.is_dir() else [path])]
