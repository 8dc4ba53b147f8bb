"""Saving and loading a model: a NumPy archive of plain arrays and one JSON header, with no pickle."""

import dataclasses
import hashlib
import io
import json
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from scipy import sparse

from rebalance._version import __version__
from rebalance.core.archives import ARCHIVE_FAULTS
from rebalance.core.errors import RebalanceError
from rebalance.core.outputs import Output
from rebalance.model.model_format import (
    FORMAT_NAME,
    FORMAT_VERSION,
    PARTS,
    SCORING_PARTS,
    Part,
    join_profile,
    split_profile,
)
from rebalance.model.trained_model import TrainedModel
from rebalance.upgrade.model import upgraded

PLAIN_TYPES: dict[Any, tuple[type, ...]] = {float: (float, int), int: (int,), str: (str,), bool: (bool,)}


def save_model(model: TrainedModel, output: Output) -> None:
    with output.open() as stream:
        _write(model, stream)


def load_model(path: Path) -> TrainedModel:
    if not path.is_file():
        raise RebalanceError(f"The model file {path} does not exist. `rebalance fit` writes one.")
    return _read(path, str(path))


def saved_and_loaded(model: TrainedModel) -> TrainedModel:
    """The model as its file will give it back."""
    stream = io.BytesIO()
    _write(model, stream)
    stream.seek(0)
    return _read(stream, "The new model")


def _write(model: TrainedModel, stream: BinaryIO) -> None:
    arrays: dict[str, Any] = {}
    header = {"format": FORMAT_NAME, "format_version": FORMAT_VERSION, "rebalance": __version__}
    content = _encode(model, arrays)
    split_profile(content)
    header |= {"model": content, "checksum": _checksum(content, arrays)}
    np.savez_compressed(stream, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def _read(source: Path | BinaryIO, name: str) -> TrainedModel:
    try:
        with np.load(source, allow_pickle=False) as archive:
            arrays = dict(archive)
            header = json.loads(arrays.pop("header").tobytes())
            if header["format_version"] > FORMAT_VERSION:
                raise RebalanceError(
                    f"{name} has format version {header['format_version']}, from a newer rebalance. Upgrade to read it."
                )
            content = header["model"]
            if "checksum" in header and header["checksum"] != _checksum(content, arrays):
                raise ValueError("the checksum differs")
            content = upgraded(content, header["format_version"], arrays)
            join_profile(content)
            model: TrainedModel = _decode(content, arrays)
        # Scoring an empty row shows whether the parts fit together.
        model.scores(sparse.csr_matrix((1, model.layout.matrix_width)))
    except (*ARCHIVE_FAULTS, LookupError, AttributeError) as error:
        raise RebalanceError(f"{name} is damaged, or is not a model file from `rebalance fit`.") from error
    return model


def _checksum(content: Any, arrays: dict[str, Any]) -> str:
    """SHA-256 of the header's model and of every array."""
    digest = hashlib.sha256(json.dumps(content).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def _require_sound(part: Part, values: dict[str, Any]) -> None:
    """A file without a checksum may hold anything, and a NaN would make a model flag nothing in silence."""
    for field in dataclasses.fields(part.record):
        if field.name not in values:
            continue
        value = values[field.name]
        if field.type in PLAIN_TYPES and not isinstance(value, PLAIN_TYPES[field.type]):
            raise TypeError(f"{field.name} has the wrong type")
        if part.record in SCORING_PARTS and isinstance(value, float | np.ndarray) and np.isnan(value).any():
            raise ValueError(f"{field.name} is not a number")


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    for name, part in PARTS.items():
        if type(value) is part.record:
            fields = {
                stored: _encode(getattr(value, attribute), arrays) for stored, attribute in part.attributes.items()
            }
            return {"part": name, "fields": fields}
    if sparse.issparse(value):
        return {"csr": _encode((value.data, value.indices, value.indptr), arrays), "shape": value.shape}
    if isinstance(value, np.ndarray):
        arrays[name := f"array{len(arrays)}"] = value
        return {"array": name}
    if isinstance(value, tuple):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, dict):
        return {"mapping": value}
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, arrays: Any) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, arrays) for item in value)
    if not isinstance(value, dict):
        return value
    if "part" in value:
        part = PARTS[value["part"]]
        values = {part.attributes[name]: _decode(field, arrays) for name, field in value["fields"].items()}
        _require_sound(part, values)
        return part.record(**values)
    if "csr" in value:
        matrix = sparse.csr_matrix(_decode(value["csr"], arrays), tuple(value["shape"]))
        matrix.check_format()
        return matrix
    return arrays[value["array"]] if "array" in value else value["mapping"]
