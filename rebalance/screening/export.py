"""Writing records with all their fields."""

from typing import BinaryIO

from rebalance.core.arrays import Indices
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions

SUFFIXES = (".ris", ".csv")


def write_records(stream: BinaryIO, suffix: str, table: Table, options: ReadOptions, rows: Indices) -> None:
    """`table` is the whole file, and `rows` are positions in it."""
    raise NotImplementedError
