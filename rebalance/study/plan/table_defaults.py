"""What a spec leaves unsaid about preparing its data. A user's table gets other defaults than the papers' matrices."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from rebalance.data.dataset import Dataset
from rebalance.data.source import Source
from rebalance.features.preprocessing import Features
from rebalance.features.scaling import is_binary
from rebalance.results.manifest import FILE_NAME, DamagedManifestError, read_manifest
from rebalance.spec.load import LoadedSpec
from rebalance.spec.table_defaults import TableDefaults
from rebalance.study.plan.setting import Setting, by_source

UNSTATED = ""  # a setting's `scale`, until its data is known


def as_stored(loaded: LoadedSpec, folder: Path) -> LoadedSpec:
    """The spec with the defaults that its study in that folder was first run with, so that it keeps its meaning."""
    if not (folder / FILE_NAME).is_file():
        return loaded
    try:
        return replace(loaded, defaults=read_manifest(folder).table_defaults)
    except DamagedManifestError:  # whoever goes on to use the folder reports or mends that
        return loaded


def with_defaults(
    settings: Sequence[Setting], datasets: Mapping[Source, Dataset], defaults: TableDefaults
) -> list[Setting]:
    usual = {source: _usual(dataset, defaults) for source, dataset in datasets.items()}

    def filled(stated: Features, default: Features) -> Features:
        return replace(stated, scale=stated.scale or default.scale, gaps=stated.gaps or default.gaps)

    return list(dict.fromkeys(replace(s, features=filled(s.features, usual[s.source])) for s in settings))


def default_notes(
    settings: Sequence[Setting], datasets: Mapping[Source, Dataset], defaults: TableDefaults
) -> Iterator[tuple[Source, str]]:
    """For settings as the spec states them, a sentence on each default that changes their data."""
    for source, of_source in by_source(settings).items():
        dataset, stated = datasets[source], {setting.features for setting in of_source}
        usual, today = _usual(dataset, defaults), _usual(dataset, TableDefaults())
        if today.scale != "none" and any(not features.scale for features in stated):
            yield source, _SCALED if usual.scale != "none" else _as_before("numbers are not scaled", "scale: standard")
        if today.gaps and any(not features.gaps for features in stated):
            yield source, _MARKED if usual.gaps else _as_before("gaps are not marked", "features: {gaps: mark}")


_SCALED = "numbers are scaled to mean 0 and deviation 1. To leave them as they are, set `scale: none`."
_MARKED = "a missing number gets the median, and a column that marks it. For no mark, set `features: {gaps: fill}`."


def _as_before(what: str, key: str) -> str:
    return f"{what}, as when this study was first run. For today's default, set `{key}`."


def _usual(dataset: Dataset, defaults: TableDefaults) -> Features:
    """A default that would change nothing is left out, so that it adds no column to the tables."""
    if not dataset.is_users_table or dataset.is_sparse_file:
        return Features()
    has_numbers = (~dataset.is_level & ~is_binary(dataset.x)).any()
    marks_gaps = dataset.has_gaps and defaults.gaps == "mark"
    return Features(defaults.scale if has_numbers else "none", gaps="mark" if marks_gaps else None)
