"""Random streams named by coordinates, so that no result depends on the order of work."""

import hashlib

import numpy as np


def digest(*coordinates: str | int | float | None) -> str:
    return hashlib.sha256(repr(coordinates).encode()).hexdigest()[:24]


def derive_seed(*coordinates: str | int) -> int:
    return int(digest(*coordinates), 16)


def generator(*coordinates: str | int) -> np.random.Generator:
    return np.random.default_rng(derive_seed(*coordinates))
