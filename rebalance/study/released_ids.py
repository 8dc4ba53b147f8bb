"""The ids that fits have in a result folder of format 1, so that those still valid are not computed again."""

from collections.abc import Iterator

from rebalance.core.parameters import library_version
from rebalance.core.seeds import digest
from rebalance.evaluation.method import Tuning
from rebalance.evaluation.splitters import Holdout
from rebalance.features.preprocessing import NARROW, SMALL, learns_nothing
from rebalance.learners.nusvc import SMALL_TOTAL
from rebalance.study import identity
from rebalance.study.plan import Plan
from rebalance.study.setting import Setting

MACHINES = ("hsvm1", "hsvm2", "bsvc", "nusvc", "hkme-avg", "hkme-det", "hkme-ldc", "hkme-qdc")
MODES = ("none", "proportion", "mixture", "weight", "cost", "undersample", "oversample", "smote")
BACKENDS = ("liblinear-official", "libsvm-official", "numpy", "imbalanced-learn")
MACHINE_KEYS = ("kernel", "degree", "gamma", "C", "nu")
RATIO_KEYS = ("neg_share", "pos_share", "mixture", "balance")
LAST_EQUAL_VERSION = 2  # of `identity.SOLVER_VERSION`, in which the rule below tells the valid fits


def released_ids(plan: Plan, setting: Setting) -> Iterator[str]:
    """One for each split; or none, if format 1 lacked the setting or fitted it differently."""
    dataset, splitter, features = plan.datasets[setting.source], setting.splitter, setting.features
    if not isinstance(splitter, Holdout) or not _gives_the_same_fit(plan, setting):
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
    method, dataset, features = setting.method, plan.datasets[setting.source], setting.features
    learner, sampler = method.learner, method.sampler
    existed = learner.name in MACHINES and learner.values.keys() <= set(MACHINE_KEYS) and method.tuning == Tuning()
    existed &= sampler.name in MODES and sampler.values.keys() <= set(RATIO_KEYS)
    existed &= plan.race is None and not (features.binary or features.pool_below or features.most_negatives)
    unchanged = (identity.SOLVER_VERSION, learner.version, sampler.version) == (LAST_EQUAL_VERSION, 1, 1)
    # Format 1 left a sparse table's numbers uncentred, and stopped libsvm too early at a tiny nu.
    (rows, width), nu = dataset.x.shape, learner.values.get("nu")
    is_dense = (width <= NARROW and rows * width <= SMALL) or (2 * dataset.x.nnz > rows * width and not features.select)
    unchanged &= is_dense or not dataset.fields or features.scale != "standard"
    unchanged &= not isinstance(nu, float) or nu * plan.shapes[setting][0].n_neg > 2 * SMALL_TOTAL
    # Format 1 prepared the columns before it cut the tuning folds. That matters only if preparing learns anything.
    return existed and unchanged and (not method.uses_inner_folds or learns_nothing(dataset, features))
