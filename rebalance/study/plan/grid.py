"""From a spec's axes to its list of settings."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from rebalance.core.errors import RebalanceError
from rebalance.data.cells.text import CHARACTERS, WORDS
from rebalance.data.source import Source
from rebalance.features.preprocessing import Features
from rebalance.spec.dataset_section import PARAMETERS, DatasetSection
from rebalance.spec.load import LoadedSpec
from rebalance.spec.schema import Grid
from rebalance.spec.sources import sources
from rebalance.study.plan.cells import taken_from_generators
from rebalance.study.plan.methods import count_methods, methods_by_block
from rebalance.study.plan.setting import Setting
from rebalance.study.plan.table_defaults import UNSTATED
from rebalance.validation.method import Method

MOST_SETTINGS = 100_000
MOST_FITS = 2_000_000


def expand(loaded: LoadedSpec) -> list[Setting]:
    """Every distinct setting, in the spec's order."""
    blocks = loaded.spec.blocks()
    sizes = [_size(block, loaded) for block in blocks]
    fits = sum(size * block.splits.least_count for size, block in zip(sizes, blocks, strict=True))
    for count, limit, what in ((sum(sizes), MOST_SETTINGS, "settings"), (fits, MOST_FITS, "fits")):
        if count > limit:
            raise RebalanceError(
                f"{loaded.name}: the grid has {count:,} {what}, past the limit of {limit:,}. "
                "Shorten its lists, or divide it into several specs."
            )
    # All settings of a file share one matrix, so that they can race and blend. It holds n-grams if any needs them.
    asked = {terms for block in blocks for section in block.features for terms in section.terms or ()}
    terms = CHARACTERS if CHARACTERS in asked else WORDS
    by_block = zip(blocks, methods_by_block(blocks, loaded.plugins), strict=True)
    distinct: dict[Setting, Setting] = {}
    for setting in (s for block, methods in by_block for s in _settings(block, methods, loaded, terms)):
        earlier = distinct.setdefault(setting, setting)
        if setting.label and earlier.label not in ("", setting.label):
            raise RebalanceError(
                f"{loaded.name}: '{earlier.label}' and '{setting.label}' label the same setting. Keep one of them."
            )
        distinct[setting] = setting if setting.label else earlier
    return list(distinct.values())


def _size(block: Grid, loaded: LoadedSpec) -> int:
    """The number of settings before ignored axes collapse, found without listing them."""

    def combinations(sections: tuple, *keys: str) -> int:
        return sum(math.prod(len(getattr(section, key) or [0]) for key in keys) for section in sections)

    def data_sets(section: DatasetSection) -> int:
        listed = combinations((section,), "task", "positive", "target", *PARAMETERS)
        listed *= math.prod(map(len, section.param_axes(loaded.plugins).values()))
        # Files and default tasks must be listed to be counted, which is safe once the section's own lists are short.
        if listed > MOST_SETTINGS:
            return listed
        return sum(1 for _ in sources(section, block.splits, loaded.folder, loaded.plugins))

    return (
        sum(map(data_sets, block.dataset or ()))
        * count_methods(block, loaded.plugins)
        * len(block.scale or [UNSTATED])
        * combinations(block.features, "select", "fraction", "drop_frequent", "terms")
        * combinations((block.splits,), "train", "seed", "imbalance", "train_rows", "train_positives")
    )


def _with_table_defaults(source: Source, loaded: LoadedSpec) -> Source:
    if source.path is None:
        return source
    copies = source.options.copies or (None if loaded.defaults.copies == "together" else loaded.defaults.copies)
    options = replace(source.options, copies=copies, takes_all_text=loaded.defaults.takes_all_text)
    return replace(source, options=options)


def _settings(block: Grid, methods: Sequence[Method], loaded: LoadedSpec, terms_to_read: str) -> Iterator[Setting]:
    splits, taken = block.splits, taken_from_generators(loaded.spec.metrics)
    block_sources = [
        _with_table_defaults(source.with_terms(terms_to_read), loaded)
        for section in block.dataset or ()
        for source in sources(section, splits, loaded.folder, loaded.plugins, taken)
    ]
    features = [
        Features(
            scale, select, fraction, drop, section.binary, section.pool_below, block.most_negatives, section.gaps, terms
        )
        for scale, section in product(block.scale or [UNSTATED], block.features)
        for select, fraction, drop, terms in product(
            section.select or [None],
            section.fraction or [None],
            section.drop_frequent or [None],
            section.terms or [None],
        )
    ]
    for axes in product(block_sources, splits.splitters(), splits.imbalance or [None], features, methods):
        yield Setting(*axes, label=block.label or "")
