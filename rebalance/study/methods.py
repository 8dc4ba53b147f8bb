"""From a spec's `machine`, `balancing` and `tune` to its methods."""

from collections.abc import Iterator, Sequence

from rebalance.core.errors import RebalanceError
from rebalance.core.plugins import Plugins
from rebalance.evaluation.method import Method
from rebalance.evaluation.tuner import combinations
from rebalance.learners.protocol import Learner
from rebalance.spec.method_sections import size_of
from rebalance.spec.schema import Grid

MOST_CANDIDATES = 10_000  # of one tuning


def count_methods(block: Grid, plugins: Plugins) -> int:
    """Their number before ignored axes collapse, found without listing them."""
    learners = sum(size_of(section.param_axes(plugins)) for section in block.machine)
    samplers = sum(section.size(plugins) for section in block.balancing)
    return learners * sum(map(size_of, block.shared_axes())) * samplers


def methods(block: Grid, plugins: Plugins) -> Iterator[Method]:
    samplers = [sampler for section in block.balancing for sampler in section.samplers(plugins)]
    for learner in dict.fromkeys(_learners(block, plugins)):
        try:
            tuning = block.tune.tuning(learner, plugins)
        except ValueError as error:
            raise RebalanceError(f"tune: {error}.") from error
        if (size := size_of(tuning.grid)) > MOST_CANDIDATES:
            raise RebalanceError(f"tune: its lists give {size:,} candidates, past the limit of {MOST_CANDIDATES:,}.")
        yield from (Method.of(learner, sampler, tuning) for sampler in samplers)


def _learners(block: Grid, plugins: Plugins) -> Iterator[Learner]:
    to_tune = block.tune.axes(plugins)
    for section in block.machine:
        base, own_axes = section.learner(plugins)
        for shared in block.shared_axes():
            axes = {name: values for name, values in shared.items() if name in base.parameters} | own_axes
            for values in combinations(axes):
                learner = base.with_values(values)
                # A value in the spec outranks `tune`, so that one study can compare tuned and fixed values.
                yield learner.left_to_tuning(name for name in to_tune if learner.tunable(name) and name not in values)


def require_tune_keys_used(blocks: Sequence[Grid], used: Sequence[Method], plugins: Plugins) -> None:
    tuned = {name for method in used for name in method.tuning.grid}
    for name in (name for block in blocks for name in block.tune.axes(plugins) if name not in tuned):
        if any(method.learner.tunable(name) for method in used):
            raise RebalanceError(f"tune lists `{name}`, but every setting has a value for it. Remove one of the two.")
        raise RebalanceError(
            f"tune lists `{name}`, which no machine of the study can tune. "
            "Its keys are `metric`, `folds`, and the machines' own parameters."
        )
