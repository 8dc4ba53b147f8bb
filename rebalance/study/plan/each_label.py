"""`positive: each`: a task for every class or label of a file."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rebalance.core.errors import RebalanceError, counted, listed
from rebalance.core.quoting import Quoting
from rebalance.data.dataset import Dataset
from rebalance.data.loading import Loader
from rebalance.data.source import Source, Task
from rebalance.study.plan.grid import MOST_SETTINGS
from rebalance.study.plan.setting import Setting, by_source

EACH, MOST_LABELS = "each", 1000
Check = Callable[[Sequence[Setting], Dataset], None]  # raises RebalanceError if the settings cannot work on the data


def for_each_label(settings: Sequence[Setting], loader: Loader, check: Check) -> tuple[list[Setting], list[str]]:
    """The settings with a task for each label in the place of `each`, and a warning on the labels left out."""
    settings_of = by_source(settings)
    sizes = {source: found for source in settings_of if (found := _label_sizes(source, loader))}
    count = len(settings) + sum(len(settings_of[source]) * len(of_source) for source, of_source in sizes.items())
    if sizes and count > MOST_SETTINGS:
        raise RebalanceError(
            f"With `positive: each`, the grid has {count:,} settings, past the limit of {MOST_SETTINGS:,}. "
            "Shorten its lists, or name some labels."
        )
    usable, warnings = {}, []
    for source, of_source in sizes.items():
        errors = {label: _error(_for_label(settings_of[source], label), loader, check) for label in of_source}
        usable[source] = [label for label, error in errors.items() if not error]
        left_out = sorted(filter(errors.get, of_source), key=of_source.__getitem__, reverse=True)
        if not usable[source]:  # then rarity is not the cause, or no label escapes it
            raise RebalanceError(errors[left_out[0]])
        if left_out:
            names = ", ".join(f"'{label}' ({of_source[label]:,})" for label in left_out)
            warnings.append(
                f"{source.name}: left out {counted(len(left_out), 'label')} with too few rows for this design"
                + Quoting(f": {names}. For the first: {errors[left_out[0]]}", ".")
            )
    expanded: list[Setting] = []
    for setting in settings:
        if setting.source not in usable:
            expanded.append(setting)
        elif setting is settings_of[setting.source][0]:
            expanded += (s for label in usable[setting.source] for s in _for_label(settings_of[setting.source], label))
    return expanded, warnings


def _label_sizes(source: Source, loader: Loader) -> dict[str, int]:
    """The number of rows of each label, if the source has `positive: each`; otherwise nothing.

    If the file has a class that is itself named `each`, that class is meant.
    """
    file = loader.file(source)
    if not (file and source.task == Task(EACH, (EACH,))) or file.labels.has(EACH):
        return {}
    sizes = file.labels.sizes()
    if len(sizes) > MOST_LABELS:
        raise RebalanceError(
            f"{source.name} has {len(sizes):,} labels ({listed(sizes)}), and `positive: each` takes up to "
            f"{MOST_LABELS:,}. Check `target`, or name some labels."
        )
    return sizes


def _for_label(settings: Sequence[Setting], label: str) -> list[Setting]:
    source = replace(settings[0].source, task=Task(label, (label,), is_one_of_each=True))
    return [replace(setting, source=source) for setting in settings]


def _error(settings: Sequence[Setting], loader: Loader, check: Check) -> str:
    file = loader.user_file(settings[0].source)
    try:
        check(settings, file.dataset(settings[0].source))
    except RebalanceError as error:
        return str(error)
    return ""
