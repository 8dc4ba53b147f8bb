"""A presence matrix with several named classes, and its file form."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from scipy import sparse

from rebalance.core.archives import ARCHIVE_FAULTS
from rebalance.core.arrays import Mask
from rebalance.core.errors import RebalanceError, did_you_mean
from rebalance.core.files import atomic

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Corpus:
    x: sparse.csr_matrix
    classes: tuple[str, ...]
    membership: Mask  # rows by classes

    def rows_in(self, names: Sequence[str]) -> Mask:
        for name in names:
            if name not in self.classes:
                raise RebalanceError(f"There is no task '{name}'. {did_you_mean(name, self.classes)}")
        return self.membership @ np.isin(self.classes, names)

    def save(self, path: Path) -> None:
        with atomic(path) as stream:
            self.write(stream)

    def write(self, stream: BinaryIO) -> None:
        np.savez(
            stream,
            format_version=FORMAT_VERSION,
            data=self.x.data,
            indices=self.x.indices,
            indptr=self.x.indptr,
            shape=self.x.shape,
            classes=np.array(self.classes),
            membership=self.membership,
        )

    @classmethod
    def load(cls, path: Path) -> "Corpus":
        try:
            with np.load(path, allow_pickle=False) as saved:
                x = sparse.csr_matrix((saved["data"], saved["indices"], saved["indptr"]), saved["shape"])
                return cls(x, tuple(saved["classes"].tolist()), saved["membership"])
        except ARCHIVE_FAULTS as error:
            raise RebalanceError(f"{path} is damaged ({error}). Delete it and try again.") from error
