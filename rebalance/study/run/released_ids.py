"""The ids that fits have in a result folder of format 1, so that those still valid are not computed again."""

from collections.abc import Iterator

from rebalance.core.parameters import library_version
from rebalance.core.seeds import digest
from rebalance.features.preprocessing import Features, learns_nothing
from rebalance.study.plan.plan import Plan
from rebalance.study.plan.setting import Setting
from rebalance.study.run import identity
from rebalance.validation.method import Tuning
from rebalance.validation.splitters import Holdout

MACHINES = ("hsvm1", "hsvm2", "bsvc")
MODES = ("none", "proportion", "mixture", "weight", "cost", "undersample", "oversample", "smote")
BACKENDS = ("liblinear-official", "libsvm-official", "numpy", "imbalanced-learn")
MACHINE_KEYS = ("kernel", "degree", "gamma", "C", "nu")
RATIO_KEYS = ("neg_share", "pos_share", "mixture", "balance")
LAST_EQUAL_VERSION = 2  # of `identity.SOLVER_VERSION`, in which the rule below tells the valid fits


def released_ids(plan: Plan, setting: Setting) -> Iterator[str]:
    """The ids that format 1 gave this setting's fits, split by split.

    There are none if that format lacked the setting, or fitted it differently.
    """
    dataset, splitter, features = plan.datasets[setting.source], setting.splitter, setting.features
    if not isinstance(splitter, Holdout) or splitter.train_rows or not _gives_the_same_fit(plan, setting):
        return iter(())
    learner, sampler = setting.method.learner, setting.method.sampler
    common = digest(
        1,
        *map(library_version, BACKENDS),
        dataset.fingerprint,
        splitter.seed,
        splitter.train if dataset.n_train is None else None,
        setting.imbalance,
        *(features.scale, features.select, features.fraction, features.drop_frequent),
        learner.name,
        *map(learner.values.get, MACHINE_KEYS),
        sampler.name,
        *sampler.values.values(),
        plan.nested,
    )
    return identity.with_splits(common, plan, setting)


def _gives_the_same_fit(plan: Plan, setting: Setting) -> bool:
    """Whether format 1 certainly fitted this setting as we do. In any doubt, the fit is computed again."""
    method, dataset, features = setting.method, plan.datasets[setting.source], setting.features
    learner, sampler = method.learner, method.sampler
    existed = learner.name in MACHINES and learner.values.keys() <= set(MACHINE_KEYS) and method.tuning == Tuning()
    existed &= sampler.name in MODES and not sampler.automatic and sampler.values.keys() <= set(RATIO_KEYS)
    existed &= features == Features(features.scale, features.select, features.fraction, features.drop_frequent)
    unchanged = (identity.SOLVER_VERSION, learner.version, sampler.version) == (LAST_EQUAL_VERSION, 1, 1)
    # Format 1 prepared the columns before it cut the tuning folds, and left a sparse table's numbers uncentred.
    prepared_alike = learns_nothing(dataset, features) or not (
        method.uses_inner_folds or (dataset.fields and features.scale == "standard")
    )
    return existed and unchanged and prepared_alike and not plan.nested
