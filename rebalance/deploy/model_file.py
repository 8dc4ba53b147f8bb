"""Saving and loading a model: a NumPy archive of plain arrays and one JSON header, with no pickle."""

import io
import json
import zlib
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import BadZipFile

import numpy as np
from scipy import sparse

from rebalance._version import __version__
from rebalance.core.errors import RebalanceError
from rebalance.core.files import atomic
from rebalance.deploy.model import TrainedModel
from rebalance.deploy.model_format import FORMAT_NAME, FORMAT_VERSION, MIGRATIONS, PARTS


def save_model(model: TrainedModel, path: Path) -> None:
    with atomic(path) as stream:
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
    header["model"] = _encode(model, arrays)
    np.savez_compressed(stream, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def _read(source: Path | BinaryIO, name: str) -> TrainedModel:
    try:
        with np.load(source, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["format_version"] > FORMAT_VERSION:
                raise RebalanceError(
                    f"{name} has format version {header['format_version']}, from a newer rebalance. Upgrade to read it."
                )
            content = header["model"]
            for version in range(header["format_version"], FORMAT_VERSION):
                content = MIGRATIONS[version](content)
            model: TrainedModel = _decode(content, arrays)
        # Scoring an empty row shows whether the parts fit together.
        model.scores(sparse.csr_matrix((1, model.layout.matrix_width)))
    except (OSError, ValueError, LookupError, TypeError, AttributeError, EOFError, BadZipFile, zlib.error) as error:
        raise RebalanceError(f"{name} is damaged, or is not a model file from `rebalance fit`.") from error
    return model


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    for name, part in PARTS.items():
        if type(value) is part.record:
            fields = {stored: _encode(getattr(value, own), arrays) for stored, own in part.attributes.items()}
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
        return part.record(**{part.attributes[name]: _decode(field, arrays) for name, field in value["fields"].items()})
    if "csr" in value:
        matrix = sparse.csr_matrix(_decode(value["csr"], arrays), tuple(value["shape"]))
        matrix.check_format()
        return matrix
    return arrays[value["array"]] if "array" in value else value["mapping"]
