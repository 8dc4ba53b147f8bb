"""A fit's id: a hash of everything that decides its model and its test rows.

The measures are not part of it. The store notes which of them a fit holds.
"""

import math
from collections.abc import Mapping, Sequence

from rebalance.core.parameters import library_version
from rebalance.core.seeds import digest
from rebalance.data.cells.text import CHARACTERS, WORDS
from rebalance.study.plan.plan import Plan
from rebalance.study.plan.setting import Setting

# Raise this with any change to splits, preparation, tuning, races or measures that can alter a result.
# A learner or a sampler has a version of its own.
SOLVER_VERSION = 3

FitIds = Mapping[Setting, Sequence[str]]  # for each setting, the id of its fit on each split


def fit_ids(plan: Plan, setting: Setting) -> list[str]:
    """The id of the setting's fit on each split."""
    dataset, rivals = plan.datasets[setting.source], plan.rivals[setting] if plan.race else [setting]
    may_use_ngrams = any(rival.features.terms == CHARACTERS for rival in rivals)
    race = plan.race
    common = digest(
        SOLVER_VERSION,
        library_version("numpy"),  # it draws the splits and the samples
        dataset.identity,
        may_use_ngrams and dataset.ngram_identity,
        dataset.is_users_table,
        repr(dataset.ids),
        repr(sorted(setting.splitter.design(dataset).items())),
        setting.splitter.train_rows or math.inf,
        setting.imbalance,
        *([] if setting.splitter.train_positives in (None, math.inf) else [f"{setting.splitter.train_positives:.0f}+"]),
        plan.nested,
        digest(race.measure.identity, race.most_negatives, race.lane_per_balancing, race.stop_after) if race else None,
        *map(_recipe, [setting, *rivals]),
    )
    return [digest(common, split, *plan.diagnostics(setting, split)) for split in range(plan.n_splits(setting))]


def _recipe(setting: Setting) -> str:
    """A hash of the preparation and the method. Words are the default, so naming them changes nothing."""
    features = vars(setting.features) | {"terms": setting.features.terms or WORDS}
    return digest(repr(sorted(features.items())), *setting.method.identity)
