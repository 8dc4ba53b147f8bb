"""From a spec's `machine`, `balancing` and `tune` to its methods."""

from collections.abc import Iterator, Sequence

from rebalance.core.errors import RebalanceError, did_you_mean
from rebalance.core.outside import OutsideComponent
from rebalance.core.parameters import Component
from rebalance.core.plugins import Plugins
from rebalance.learners.protocol import Learner
from rebalance.learners.solver_choice import STOCK
from rebalance.sampling.protocol import Sampler
from rebalance.spec.method_sections import size_of
from rebalance.spec.schema import Grid
from rebalance.study.plan.balancings import Balancings, parameter_named, require_few_candidates
from rebalance.validation.method import Method
from rebalance.validation.tuner import combinations


def count_methods(block: Grid, plugins: Plugins) -> int:
    """An upper bound on the number of methods, found without listing them, so that a huge grid is refused quickly."""
    learners = sum(section.size(plugins) for section in block.machine)
    samplers = sum(section.size(plugins) for section in block.balancing)
    return learners * sum(map(size_of, block.shared_axes())) * samplers


def methods_by_block(blocks: Sequence[Grid], plugins: Plugins) -> list[list[Method]]:
    learners = [list(dict.fromkeys(_learners(block, plugins))) for block in blocks]
    every_learner = [learner for of_block in learners for learner in of_block]
    if not any(learner.traits.solver == STOCK for learner in every_learner):
        _refuse_stock_keys(blocks, plugins)
    keys = list(dict.fromkeys(key for block in blocks for key in block.tune.axes(plugins)))
    machines_keys = {key for key in keys if any(learner.tunable(key) for learner in every_learner)}
    found, used_keys = [], set[str]()
    for block, of_block in zip(blocks, learners, strict=True):
        balancings = Balancings(block.tune.axes(plugins), machines_keys, plugins, used_keys)
        samplers = [sampler for section in block.balancing for sampler in balancings.samplers(section)]
        found.append([method for learner in of_block for method in _methods(block, learner, samplers, plugins)])
    used_keys |= {key for methods in found for method in methods for key in method.tuning.grid}
    if unused := [key for key in keys if key not in used_keys]:
        bases = [base for block in blocks for section in block.balancing for base, _ in section.bases(plugins)]
        raise RebalanceError(f"tune lists `{unused[0]}`, {_why_unused(unused[0], every_learner, bases)}")
    return found


def _refuse_stock_keys(blocks: Sequence[Grid], plugins: Plugins) -> None:
    """In a study without a stock fit, these keys would be ignored in silence."""
    for block in blocks:
        if STOCK in (block.solver or ()):
            raise RebalanceError(
                "`solver: stock` is for hsvm1, hsvm2 and the linear bsvc, and applies to no machine of this study. "
                "Remove it. The solver of an outside class goes in its `params`."
            )
        built_in = (section for section in block.machine if not section.class_path)
        if block.tolerance or any("tolerance" in section.param_axes(plugins) for section in built_in):
            raise RebalanceError("`tolerance` applies only to the stock solver. Add `solver: stock`, or remove it.")


def _learners(block: Grid, plugins: Plugins) -> Iterator[Learner]:
    to_tune = block.tune.axes(plugins)
    for section in block.machine:
        base, machine_axes = section.learner(plugins)
        for shared in block.shared_axes():
            axes = {name: values for name, values in shared.items() if name in base.parameters} | machine_axes
            for values in combinations(axes):
                learner = base.with_values(values)
                try:
                    learner.require_compatible()
                except ValueError as error:
                    raise RebalanceError(f"{learner.name}: {error}.") from error
                # A value in the spec outranks `tune`, so that one study can compare tuned and fixed values.
                yield learner.left_to_tuning(name for name in to_tune if learner.tunable(name) and name not in values)


def _methods(block: Grid, learner: Learner, samplers: Sequence[Sampler], plugins: Plugins) -> Iterator[Method]:
    try:
        tuning = block.tune.tuning(learner, plugins)
    except ValueError as error:
        raise RebalanceError(f"tune: {error}.") from error
    for sampler in samplers:
        require_few_candidates(size_of(tuning.grid) * len(sampler.candidates))
        yield Method.of(learner, sampler, tuning)


def _why_unused(key: str, learners: Sequence[Learner], samplers: Sequence[Sampler]) -> str:
    if any(learner.tunable(key) for learner in learners) or any(s.takes(parameter_named(key)) for s in samplers):
        return "but every setting has a value for it. Remove one of the two."
    if owners := [learner.name for learner in learners if learner.takes(key)]:
        return f"which {owners[0]} cannot tune in this study. To compare its values, list them in `params`."
    components: list[Component] = [*learners, *samplers]
    classes = {c.name: c.construction.parameter_names for c in components if isinstance(c, OutsideComponent)}
    names = [name for learner in learners for name in learner.parameters if learner.tunable(name)]
    names += ["ratios" if name == "ratio" else name for sampler in samplers for name in sampler.usual_grid]
    names += [name for of_class in classes.values() for name in of_class]
    causes = [f"The constructor of {name} has no such argument." for name in classes]
    hint = did_you_mean(key, dict.fromkeys(["metric", "folds", *names]))
    return " ".join(["which no machine or balancing of the study can tune.", *causes, hint])
