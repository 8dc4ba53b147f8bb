"""Whether two manifests describe the same data and splits, so that one study may replace the other."""

from rebalance.results.manifest import DRAWS, DatasetEntry, Manifest, SplitEntry


def conflict(old: Manifest, new: Manifest) -> str | None:
    """Why `new` is a different study from `old`, and not an edit of its grid or a corrected reading of its files."""
    earlier, shares_data = {_name(entry): entry for entry in old.datasets}, False
    for entry in new.datasets:
        namesake = earlier.get(_name(entry))
        if namesake and (change := _change(namesake, entry)):
            return change
        # One file may stand in a study under several names, each with its own splits.
        before = [namesake] if namesake else [other for other in old.datasets if other.sha256 == entry.sha256]
        is_added = not namesake and any(_name(other) in earlier for other in new.datasets)
        if before and not is_added and all(_designs(other).isdisjoint(_designs(entry)) for other in before):
            size = "`test_rows`" if entry.splits[0].design == DRAWS else "training share"
            return f"the splits of {entry.dataset} have another seed, {size} or design"
        shares_data |= bool(before)
    return None if shares_data else f"they are for other data ({old.datasets[0].dataset}, task {old.datasets[0].task})"


def read_differently(old: Manifest, new: Manifest) -> list[str]:
    """For two manifests that do not conflict, a sentence on each data set that gives other values than it did."""
    earlier, sentences = {_name(entry): entry for entry in old.datasets}, []
    for entry in new.datasets:
        namesake = earlier.get(_name(entry))
        if namesake is None or namesake.sha256 == entry.sha256:
            continue
        if entry.is_from_function:
            sentences.append(f"The generator {entry.dataset} gives other rows than when these results were written.")
        elif entry.simulated:
            sentences.append(
                f"The simulation behind {entry.dataset} has changed since the release that wrote these results, "
                "as the changelog explains."
            )
        else:
            corrected = f"The reading of {entry.dataset} was corrected since the release that wrote these results."
            sentences.append(f"{corrected} {namesake.caveat}".strip())
    return list(dict.fromkeys(sentences))


def _change(old: DatasetEntry, new: DatasetEntry) -> str | None:
    """How the data set has changed, in words, or None if it has not.

    The same bytes under the same keys count as the same data, even if this release reads them differently. So
    does the same generator with the same parameters, which only a release or an edit of its code can change.
    """
    if old.sha256 == new.sha256 or (old.simulated and new.simulated):
        return None
    if old.file_sha256 and old.file_sha256 == new.file_sha256:
        if old.copies != new.copies:
            return f"the copies among the rows of {new.dataset} are split in another way"
        return None if old.reading_keys == new.reading_keys else f"{new.dataset} is read with other keys"
    return f"the data of {new.dataset} has changed"


def _name(entry: DatasetEntry) -> tuple[object, ...]:
    return entry.dataset, entry.task, *sorted(entry.parameters.items())


def _designs(entry: DatasetEntry) -> set[tuple[object, ...]]:
    return {(split.design, split.train, split.folds, split.seed, _drawn_test_rows(split)) for split in entry.splits}


def _drawn_test_rows(split: SplitEntry) -> int | None:
    return split.test_pos[0] + split.test_neg[0] if split.design == DRAWS else None
