"""Reading a spec, and turning validation errors into messages with a line."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from rebalance.core.errors import RebalanceError
from rebalance.core.plugins import Plugins
from rebalance.spec.dataset_section import DatasetSection
from rebalance.spec.method_sections import BalancingSection, KernelSection
from rebalance.spec.schema import FeaturesSection, Spec
from rebalance.spec.splits_section import SplitsSection
from rebalance.spec.table_defaults import TableDefaults
from rebalance.spec.values import Section
from rebalance.spec.yaml_text import MOST_BYTES, Document

S = TypeVar("S", bound=Section)
SECTIONS: dict[str, type[Section]] = {
    "balancing": BalancingSection,
    "kernel": KernelSection,
    "features": FeaturesSection,
    "splits": SplitsSection,
    "dataset": DatasetSection,
}


@dataclass(frozen=True)
class LoadedSpec:
    spec: Spec
    name: str
    folder: Path  # what its paths are relative to
    plugins: Plugins = ()
    defaults: TableDefaults = field(default_factory=TableDefaults)


def load_spec(source: Path | Mapping[str, Any], plugins: Plugins = (), data: str | None = None) -> LoadedSpec:
    """`data` is a file to read in place of the spec's own."""
    if isinstance(source, Mapping):
        spec = validate(_with_data(dict(source), data), None, plugins)
        return LoadedSpec(spec, spec.name or "study", Path(), plugins)
    document = Document(_read(source), str(source))
    spec = validate(_with_data(document.content, data), document, plugins)
    return LoadedSpec(spec, spec.name or source.stem.strip(".") or "study", source.parent, plugins)


def _with_data(content: Any, data: str | None) -> Any:
    if data is None or not isinstance(content, dict):
        return content
    section = content.get("dataset")
    if isinstance(section, list | tuple):
        raise RebalanceError("`data` takes the place of one data set, and the spec lists several.")
    keys = section if isinstance(section, Mapping) else {}
    return content | {"dataset": {key: entry for key, entry in keys.items() if key != "format"} | {"path": data}}


def validate(content: Any, document: Document | None = None, plugins: Plugins = ()) -> Spec:
    if not isinstance(content, dict):
        origin = document.origin if document else "The spec"
        raise RebalanceError(f"{origin} is not a spec: expected keys such as `dataset:` and `machine:`.")
    try:
        return Spec.model_validate(content, context=plugins)
    except ValidationError as error:
        raise RebalanceError("\n".join(_message(e, document) for e in error.errors()[:5])) from error


def validate_section(section: type[S], name: str, keys: Mapping[str, Any]) -> S:
    """One section by itself, for a command that has no spec. Its messages are those that a spec would get."""
    try:
        return section.model_validate(dict(keys))
    except ValidationError as error:
        faults: list[ErrorDetails] = [{**fault, "loc": (name, *fault["loc"])} for fault in error.errors()[:5]]
        raise RebalanceError("\n".join(_message(fault, None) for fault in faults)) from error


def _read(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            raw = stream.read(MOST_BYTES + 1)
        if len(raw) > MOST_BYTES:
            raise RebalanceError(f"{path} is larger than the limit of {MOST_BYTES // 1024} KiB for a spec.")
        return raw.decode("utf-8-sig")
    except OSError as error:
        raise RebalanceError(f"Cannot read the spec {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise RebalanceError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def _message(error: ErrorDetails, document: Document | None) -> str:
    keys = [part for part in error["loc"] if isinstance(part, str) and not part.startswith("[")]
    key = error.get("ctx", {}).get("key")
    problem = error["msg"].removeprefix("Value error, ")
    if error["type"] == "unknown_key" and not keys:
        for name, section in SECTIONS.items():
            if key in section.model_fields and key != "params":
                problem = f"unknown key '{key}' at this level. Did you mean to put it under `{name}`?"
                break
    elif error["type"] == "model_type":
        problem = f"expected keys and values, not '{error['input']}'"
    elif error["type"] == "missing":
        problem = "this key is required"
    elif problem.startswith("Input should"):
        problem = f"'{error['input']}' {problem.removeprefix('Input ').split(', unable')[0]}"
    place = "" if document is None else f"{document.origin}, line {document.line_of([*error['loc'], key or ''])}: "
    return f"{place}{'.'.join(keys) + ': ' if keys else ''}{problem}{'' if problem[-1] in '.?' else '.'}"
