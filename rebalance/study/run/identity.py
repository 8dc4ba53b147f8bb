"""A fit's id: a hash of everything that decides its model and its test rows.

The measures are not part of it. The store notes which of them a fit holds.
"""

import math
from collections.abc import Iterator

from rebalance.core.parameters import library_version
from rebalance.core.seeds import digest
from rebalance.data.cells.text import CHARACTERS, WORDS
from rebalance.study.plan.plan import Plan
from rebalance.study.plan.setting import Setting

# Raise this with any change to splits, preparation, tuning or measures that can alter a result.
# A learner or a sampler has a version of its own.
SOLVER_VERSION = 2
# Raise this instead for a change to what only `nested` adds: thresholds, calibration, races and blends.
NESTED_VERSION = 3
# Raise this instead for a change to how only a user's table with named columns is prepared.
TABLE_VERSION = 2


def fit_ids(plan: Plan, setting: Setting) -> list[str]:
    """The id of the setting's fit on each split."""
    dataset = plan.datasets[setting.source]
    common = digest(
        SOLVER_VERSION,
        library_version("numpy"),  # it draws the splits and the samples
        dataset.identity,
        repr(sorted(setting.splitter.design(dataset).items())),
        setting.imbalance,
        *_recipe(setting),
        plan.nested and NESTED_VERSION,
        *_race(plan, setting),
        *([digest(TABLE_VERSION, *dataset.ids)] if dataset.is_users_table else []),
        *([f"{rows} rows"] if (rows := setting.splitter.train_rows) not in (None, math.inf) else []),
        *([dataset.ngram_identity] if _may_use_ngrams(plan, setting) else []),
    )
    return list(with_splits(common, plan, setting))


def _may_use_ngrams(plan: Plan, setting: Setting) -> bool:
    return any(rival.features.terms == CHARACTERS for rival in (plan.rivals[setting] if plan.race else [setting]))


def _recipe(setting: Setting) -> tuple[str, ...]:
    # Keys that are unset stay out, so that a new optional key leaves earlier ids as they are. Words are the default.
    features = sorted((key, value) for key, value in vars(setting.features).items() if value not in (None, WORDS))
    return repr(features), *setting.method.identity


def _race(plan: Plan, setting: Setting) -> tuple[str | int | None, ...]:
    if plan.race is None:
        return ()
    race, rivals = plan.race, (digest(*_recipe(rival)) for rival in plan.rivals[setting])
    stop = [f"{race.stop_after} folds"] if race.stop_after else []
    return race.measure.identity, race.most_negatives, race.lane_per_balancing, *rivals, *stop


def with_splits(common: str, plan: Plan, setting: Setting) -> Iterator[str]:
    return (digest(common, split, *plan.diagnostics(setting, split)) for split in range(plan.n_splits(setting)))
