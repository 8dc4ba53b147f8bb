"""Whether two manifests describe the same data and splits, so that one study may replace the other."""

from rebalance.results.manifest import DatasetEntry, Manifest


def conflict(old: Manifest, new: Manifest, *, any_splits: bool = False) -> str | None:
    """Why `new` is a different study from `old`, rather than an edit of its grid."""
    earlier, shares_data = {_name(entry): entry for entry in old.datasets}, False
    for entry in new.datasets:
        namesake = earlier.get(_name(entry))
        if namesake and namesake.sha256 != entry.sha256:
            return f"the data of {entry.dataset} has changed"
        # One file may stand in a study under several names, each with its own splits.
        before = [namesake] if namesake else [other for other in old.datasets if other.sha256 == entry.sha256]
        is_added = not namesake and any(_name(other) in earlier for other in new.datasets)
        if (
            before
            and not (is_added or any_splits)
            and all(_designs(other).isdisjoint(_designs(entry)) for other in before)
        ):
            return f"the splits of {entry.dataset} have another seed, training share or design"
        shares_data |= bool(before)
    return None if shares_data else f"they are for other data ({old.datasets[0].dataset}, task {old.datasets[0].task})"


def _name(entry: DatasetEntry) -> tuple[object, ...]:
    return entry.dataset, entry.task, *sorted(entry.parameters.items())


def _designs(entry: DatasetEntry) -> set[tuple[object, ...]]:
    return {(split.design, split.train, split.folds, split.seed) for split in entry.splits}
