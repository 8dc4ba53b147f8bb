"""A two-class data set as the rest of the program sees it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Indices, Mask


@dataclass(frozen=True)
class Field:
    """A column of the user's file. It fills one matrix column if numeric, else one per level or stem."""

    name: str
    kind: Literal["numeric", "nominal", "text"]
    levels: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        return 1 if self.kind == "numeric" else len(self.levels)


@dataclass(frozen=True)
class Dataset:
    name: str
    task: str
    x: sparse.csr_matrix  # NaN marks a missing value
    positive: Mask
    fields: tuple[Field, ...] = ()  # empty when columns have no names
    groups: Indices | None = None
    n_train: int | None = None  # when set, the first n_train rows train and the rest test
    redraw: Callable[[int], "Dataset"] | None = None  # fresh rows for a split's seed
    simulated: bool = False
    notices: tuple[str, ...] = field(default=())

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that can change a fit: values, labels, groups and the fixed split."""
        content = hashlib.sha256(repr((self.x.shape, self.n_train)).encode())
        integers = (self.x.indptr, self.x.indices, np.empty(0) if self.groups is None else self.groups)
        for part in (*(np.asarray(part, "<i8") for part in integers), self.x.data, self.positive):
            content.update(np.ascontiguousarray(part).data)
        content.update(self.is_level.tobytes())
        return content.hexdigest()

    @cached_property
    def has_gaps(self) -> bool:
        return bool(self.fields) and bool(np.isnan(self.x.data).any())

    @cached_property
    def is_level(self) -> Mask:
        """For each matrix column, whether it stands for a level or a stem."""
        if not self.fields:
            return np.zeros(self.x.shape[1], bool)
        return np.repeat([f.kind != "numeric" for f in self.fields], [f.width for f in self.fields])
