"""The sections that name a learner, a sampler and how to tune, and their expansion into objects."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    WithJsonSchema,
    model_serializer,
    model_validator,
)

from rebalance.core.construction import Construction
from rebalance.core.measures import find_measure
from rebalance.core.parameters import Choice, Component
from rebalance.core.plugins import Plugins
from rebalance.learners import LEARNERS
from rebalance.learners.detector import is_detector, outside_detector
from rebalance.learners.kernel_machine import DEGREE, GAMMA, LANDMARKS, OWNERS
from rebalance.learners.kernels import KERNELS
from rebalance.learners.outside import outside_classifier
from rebalance.learners.protocol import TRAINS_ON, Learner
from rebalance.sampling import SAMPLERS
from rebalance.sampling.neighbours import K
from rebalance.sampling.outside import outside_sampler
from rebalance.sampling.protocol import Sampler
from rebalance.sampling.simple import AMOUNT, MEMBERS, WEIGHT
from rebalance.spec.arguments import axis_values, class_path, typed
from rebalance.spec.values import Axis, ChoosingMeasureName, Ratio, Section, Text, number_in, one_of, plugins_of
from rebalance.validation.method import INNER_FOLDS, Tuning

Axes = dict[str, Sequence[Any]]
Configured = TypeVar("Configured", bound=Component)
ClassPath = Annotated[str, BeforeValidator(class_path)]
Params = Annotated[dict[str, Any], BeforeValidator(typed)]


def size_of(axes: Mapping[str, Sequence[Any]]) -> int:
    return math.prod(map(len, axes.values()))


class KernelSection(Section):
    shorthand = "name"
    name: Axis[Annotated[str, *one_of(KERNELS)]]
    degree: Axis[Annotated[int, *number_in(DEGREE)]] | None = None
    """For poly; the default is 2."""
    gamma: Axis[Annotated[float | str, *number_in(GAMMA)]] | None = None
    """For rbf and laplacian."""
    landmarks: Axis[Annotated[int, *number_in(LANDMARKS)]] | None = None
    """For the hSVMs: approximate the kernel from this many rows, which works at any size."""

    @model_validator(mode="after")
    def _parameters_fit(self) -> Self:
        for key, owners in OWNERS.items():
            if getattr(self, key) and set(owners).isdisjoint(self.name):
                raise ValueError(f"`{key}` applies to the {' or '.join(owners)} kernel only. Remove it")
        return self

    @property
    def axes(self) -> Axes:
        return {"kernel": self.name} | {key: getattr(self, key) for key in OWNERS if getattr(self, key)}


class _ComponentSection(Section):
    """What `machine` and `balancing` share: an outside `class`, and `params`."""

    class_path: ClassPath | None = Field(None, alias="class")
    """A class of scikit-learn, imbalanced-learn or a plug-in, with its module."""
    params: Params = Field(default_factory=dict)
    """Its parameters. A list is a grid axis."""

    def param_axes(self, plugins: Plugins) -> Axes:
        return {name: axis_values(name, value, plugins) for name, value in self.params.items()}

    def outside(
        self,
        wrap: Callable[[str, Construction], Configured],
        name: str | None,
        table: Mapping[str, Any],
        plugins: Plugins,
    ) -> Configured:
        """The class with the first value of each parameter, once every value has passed the class's checks."""
        construction, axes = Construction.of(self.class_path or "", plugins), self.param_axes(plugins)
        name = name or construction.reference.attribute
        if name in table or not name.strip():
            raise ValueError(f"'{name}' cannot be the name of a class: it is empty or built in. Give another `name`")
        for key in axes:
            construction.require_argument(key)
        construction = construction.with_arguments({key: values[0] for key, values in axes.items()})
        for key, values in axes.items():
            for value in values[1:]:
                wrap(name, construction.with_arguments({key: value}))
        return wrap(name, construction)


def parsed(component: Component, axes: Mapping[str, Sequence[Any]]) -> Axes:
    return {name: [component.parse(name, value) for value in values] for name, values in axes.items()}


def _outside_learner(name: str, construction: Construction) -> Learner:
    return (outside_detector if is_detector(construction.validated()) else outside_classifier)(name, construction)


class MachineSection(_ComponentSection):
    shorthand = "name"
    name: Text | None = None
    """A built-in machine; or, beside `class`, the name to show for it."""
    trains_on: Axis[Annotated[str, *one_of(TRAINS_ON.names)]] | None = None
    """For nusvc or an outside one-class detector: the class that it learns. The default is negatives."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"class" if isinstance(value, type) or "." in str(value) else "name": value}

    @classmethod
    def shorthand_schema(cls) -> dict[str, Any]:
        return {"anyOf": [{"enum": list(LEARNERS)}, {"type": "string", "pattern": r"\."}]}

    def size(self, plugins: Plugins) -> int:
        return size_of(self.param_axes(plugins)) * len(self.trains_on or [0])

    def learner(self, plugins: Plugins) -> tuple[Learner, Axes]:
        """The learner, and the axes of its `params` and `trains_on`."""
        if "trains_on" in self.params:
            raise ValueError("`trains_on` is a key of the machine. Move it out of `params`")
        learner, axes = self._with_params(plugins)
        if self.trains_on and not learner.traits.trains_on:
            raise ValueError(
                f"`trains_on` is for nusvc and one-class detectors, and {learner.name} is neither. Remove it. "
                + (
                    "A detector of your own inherits from scikit-learn's OutlierMixin or PyOD's BaseDetector"
                    if self.class_path
                    else "The hSVMs train on one class under `balancing: {mode: proportion, ratios: [0:1, 1:0]}`"
                )
            )
        return learner, axes | ({"trains_on": self.trains_on} if self.trains_on else {})

    def _with_params(self, plugins: Plugins) -> tuple[Learner, Axes]:
        if self.class_path:
            return self.outside(_outside_learner, self.name, LEARNERS, plugins), self.param_axes(plugins)
        if self.name is None:
            raise ValueError("give `name` for a built-in machine, or `class` for another")
        learner = LEARNERS[Choice(LEARNERS).parse(self.name)]
        return learner, parsed(learner, self.param_axes(plugins))

    @model_validator(mode="after")
    def _can_be_built(self, info: ValidationInfo) -> Self:
        self.learner(plugins_of(info))
        return self

    @model_serializer(mode="wrap")
    def _plain_name(self, handler: SerializerFunctionWrapHandler) -> Any:
        return Choice(LEARNERS).parse(self.name) if self.model_fields_set == {"name"} else handler(self)


class BalancingSection(_ComponentSection):
    shorthand = "mode"
    mode: Axis[Annotated[str, *one_of(SAMPLERS)]] | None = None
    ratios: Axis[Ratio] | None = None
    """For proportion (0.2:1), mixture (10, all) and weight (-1 to 1); or `auto`."""
    k: Axis[Annotated[int | str, *number_in(K)]] | None = None
    """The number of neighbours, for SMOTE and its relatives."""
    amount: Axis[Annotated[float | str, *number_in(AMOUNT)]] | None = None
    """Positives per negative afterwards, for the modes that add or drop rows."""
    weight: Axis[Annotated[float | str, *number_in(WEIGHT)]] | None = None
    """For cost: the weight of a positive, instead of negatives / positives."""
    members: Axis[Annotated[int | str, *number_in(MEMBERS)]] | None = None
    """For bagging: the number of machines whose scores are averaged."""
    steps: Axis["BalancingSection"] | None = None
    """Modes that are applied one after another."""
    name: Text | None = None
    """The name to show for a `class`, or for `steps`."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"class" if isinstance(value, type) or (isinstance(value, str) and "." in value) else "mode": value}

    def _axes(self, plugins: Plugins) -> Axes:
        named = {key: getattr(self, key) for key in ("k", "amount", "weight", "members") if getattr(self, key)}
        if twice := named.keys() & self.params.keys():
            raise ValueError(f"`{min(twice)}` also stands in `params`. Keep one")
        return ({"ratio": self.ratios} if self.ratios else {}) | named | self.param_axes(plugins)

    def size(self, plugins: Plugins) -> int:
        if self.steps:
            return math.prod(step.size(plugins) for step in self.steps)
        return len(self.mode or [0]) * size_of(self._axes(plugins))

    def bases(self, plugins: Plugins) -> list[tuple[Sampler, Axes]]:
        """Each mode or class that it names, also within its steps, with the axes that apply to it."""
        if self.steps:
            return [base for step in self.steps for base in step.bases(plugins)]
        axes = self._axes(plugins)
        if self.class_path:
            return [(self.outside(outside_sampler, self.name, SAMPLERS, plugins), axes)]
        bases = [SAMPLERS[mode] for mode in self.mode or ()]
        for base in bases:
            if self.ratios and not base.takes("ratio"):
                raise ValueError(f"mode {base.name} takes no ratios")
        for key, values in axes.items():
            if not any(base.takes(key) for base in bases):
                bases[0].parse(key, values[0])  # raises the error that names what it does take
        return [(base, parsed(base, {key: axes[key] for key in axes if base.takes(key)})) for base in bases]

    @model_validator(mode="after")
    def _can_be_built(self, info: ValidationInfo) -> Self:
        allowed = {
            "mode": {"ratios", "k", "amount", "weight", "members", "params"},
            "class_path": {"name", "params"},
            "steps": {"name"},
        }
        kinds = [kind for kind in allowed if getattr(self, kind)]
        if len(kinds) != 1:
            raise ValueError("give exactly one of `mode`, `class` and `steps`")
        if wrong := self.model_fields_set - {*kinds, *allowed[kinds[0]]}:
            raise ValueError(f"`{min(wrong)}` does not go with `{kinds[0].removesuffix('_path')}`. Remove it")
        if self.steps and self.name in SAMPLERS:
            raise ValueError(f"'{self.name}' is a built-in mode. Give the steps another `name`")
        if not self.steps:
            self.bases(plugins_of(info))
        return self


class TuneSection(Section):
    """Any other key is a parameter of a machine or a balancing, with the values to try."""

    model_config = ConfigDict(extra="allow")
    shorthand = "metric"
    __pydantic_extra__: dict[str, Annotated[Any, BeforeValidator(typed), WithJsonSchema({})]]
    metric: ChoosingMeasureName | None = None
    """The default is BCR for the libsvm machines, and AROC for the others."""
    folds: Annotated[int, Field(ge=2, le=100)] = INNER_FOLDS
    params: Params = Field(default_factory=dict)
    """Only for a class's own parameter named `metric` or `folds`."""

    @model_validator(mode="after")
    def _only_clashing_names(self) -> Self:
        if others := self.params.keys() - {"metric", "folds"}:
            raise ValueError(
                f"unknown key '{min(others)}' under `params`. Did you mean to put it directly under `tune`?"
            )
        return self

    def axes(self, plugins: Plugins) -> Axes:
        given = {**(self.model_extra or {}), **self.params}
        return {name: axis_values(name, value, plugins) for name, value in given.items()}

    def tuning(self, learner: Learner, plugins: Plugins) -> Tuning:
        """Raises ValueError for a value that the learner cannot take."""
        grid = parsed(learner, {name: values for name, values in self.axes(plugins).items() if learner.is_open(name)})
        for name, values in grid.items():
            for value in values:
                learner.require_candidate(name, value)
        return Tuning(find_measure(self.metric, plugins) if self.metric else None, self.folds, grid)
