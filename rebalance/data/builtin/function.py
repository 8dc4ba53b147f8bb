"""A generator that a spec names, called as scikit-learn's are: `X, y = function(n_samples=..., random_state=...)`."""

import inspect
import threading
from collections.abc import Iterable
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Mask, canonical_csr
from rebalance.core.construction import Construction, built
from rebalance.core.errors import FIT_ERRORS, RebalanceError, did_you_mean, listed
from rebalance.core.plugins import Plugins, find
from rebalance.core.seeds import derive_seed
from rebalance.data.builtin.draws import TEST_ROWS, Scenario, require_both_classes
from rebalance.data.dataset import Dataset
from rebalance.data.source import Source

SUPPLIED = {"n_samples": "`rows`", "random_state": "`data_seed`"}  # each with the key that a spec has for it
# A generator may seed NumPy's global stream, which the threads of a cluster's worker share.
_ONE_CALL_AT_A_TIME = threading.Lock()


def generator_at(path: str, parameters: Iterable[str], plugins: Plugins) -> Construction:
    """The recipe for that function, which is not called. Raises ValueError unless it takes those parameters."""
    reference, names = find(path, plugins), list(parameters)
    is_of_library = reference.module.startswith("sklearn.datasets") and reference.attribute.startswith("make_")
    if not (reference.plugins or is_of_library):
        raise ValueError(
            f"'{path}' is not a generator. Name one such as sklearn.datasets.make_classification, or a function of "
            "a file given with --plugin"
        )
    if not callable(function := reference.load()) or isinstance(function, type):
        raise ValueError(f"'{path}' is not a function")
    signature = inspect.signature(function)
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values())
    if not (takes_any or SUPPLIED.keys() <= signature.parameters.keys()):
        raise ValueError(f"'{path}' must take the arguments n_samples and random_state, and return X and y")
    for name in names:
        if name in SUPPLIED:
            raise ValueError(f"`{name}` is set for each call. Remove it from `params`, and use {SUPPLIED[name]}")
        if not (name in signature.parameters or (takes_any and name.isidentifier())):
            others = [other for other in signature.parameters if other not in SUPPLIED]
            hint = did_you_mean(name, others) if others else "It has none."
            raise ValueError(f"{path} has no parameter '{name}'. {hint}")
    try:
        signature.bind(**dict.fromkeys([*SUPPLIED, *names]))
    except TypeError as error:
        raise ValueError(f"'{path}' cannot be called: {error}. Give it under `params`") from None
    return Construction(reference)


def load(source: Source) -> Dataset:
    given = dict(source.parameters)
    rows, data_seed, generate = int(given["rows"]), int(given.get("data_seed", 0)), partial(_generated, source)
    if source.is_drawn:
        scenario = Scenario(generate, rows, source.test_rows or TEST_ROWS, data_seed)
        _require_seeded(source, rows + scenario.test_rows)
        return scenario.example()
    _require_seeded(source, rows)
    dataset = generate(rows, data_seed)
    require_both_classes(dataset.positive, f"The rows of {source.name}", "`rows`")
    return dataset


def _require_seeded(source: Source, rows: int) -> None:
    """Settings share a draw by making it again from its seed, and the errors of means take draws as independent."""
    first, again = (_generated(source, rows, derive_seed("trial")).fingerprint for _ in range(2))
    fix = "Take all its random numbers from `numpy.random.default_rng(random_state)`."
    if first != again:
        raise RebalanceError(f"The generator {source.name} gives different rows for one `random_state`. {fix}")
    if source.is_drawn and first == _generated(source, rows, derive_seed("other trial")).fingerprint:
        raise RebalanceError(f"The generator {source.name} gives the same rows for another `random_state`. {fix}")


def _generated(source: Source, rows: int, seed: int) -> Dataset:
    assert source.function is not None
    function, seed = source.function.reference.load(), seed % 2**32
    given = ", ".join(f"{name} {value}" for name, value in source.parameters)
    try:
        with _ONE_CALL_AT_A_TIME:
            # Each call gets its own copy of the arguments, which it may change.
            arguments = {name: built(deepcopy(value), seed) for name, value in source.function.arguments.items()}
            returned = function(n_samples=rows, random_state=seed, **arguments)
    except FIT_ERRORS as error:
        raise RebalanceError(
            f"The generator {source.name} ({given}) raised {type(error).__name__}: {str(error).rstrip('.')}. "
            "Check its `params` and its code."
        ) from error
    try:
        x, positive = _checked(returned, rows)
    except ValueError as error:
        raise RebalanceError(f"The generator {source.name} ({given}) {error}.") from error
    return Dataset(source.name, "positive", x, positive, simulated=True)


def _checked(returned: Any, rows: int) -> tuple[sparse.csr_matrix, Mask]:
    """Raises ValueError with what the function returned, and what it should have."""
    if not isinstance(returned, tuple | list) or len(returned) != 2:
        found = f"{len(returned)} values" if isinstance(returned, tuple | list) else type(returned).__name__
        raise ValueError(f"returned {found}. It must return the pair X, y")
    try:
        x, y = returned[0] if sparse.issparse(returned[0]) else np.asarray(returned[0], float), np.asarray(returned[1])
    except (TypeError, ValueError) as error:
        raise ValueError(f"returned no arrays of numbers ({error}). Give categories as columns of 0 and 1") from error
    if x.ndim != 2 or x.shape[0] != rows or x.shape[1] == 0 or y.shape != (rows,):
        raise ValueError(
            f"returned X of shape {x.shape} and y of shape {y.shape} for n_samples={rows}. "
            f"They must be ({rows}, columns) and ({rows},)"
        )
    x, positive = canonical_csr(x.copy()), y == 1
    if not np.isfinite(x.data).all():
        raise ValueError("returned NaN or infinity in X. Every value must be a finite number")
    if y.dtype.kind not in "biuf" or not any((positive | (y == negative)).all() for negative in (0, -1)):
        labels = listed(sorted(set(map(repr, y.tolist()))), 5)
        raise ValueError(f"returned the labels {labels}. In y, a positive must be 1 and a negative 0")
    return x, positive
