"""The spec's sections, as typed and frozen objects."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from rebalance.core.ranking import METRICS, THRESHOLD_METRICS
from rebalance.features.preprocessing import SCALINGS
from rebalance.features.selection import SCORES
from rebalance.learners import MACHINES
from rebalance.learners.kernels import KERNELS, PER_COLUMN, SCALE
from rebalance.sampling.modes import MODES, parse_balancing
from rebalance.settings import AUTO, Balancing
from rebalance.spec.dataset_section import DatasetSection
from rebalance.spec.plot_section import FOLDER_NAME, PlotSection, TableSection
from rebalance.spec.values import Axis, Ratio, Section, Several, Text, number_or, one_of

MOST_REPEATS = 10_000
DIAGNOSTICS = ("negative_only", "boundary")


class KernelSection(Section):
    shorthand = "name"
    name: Axis[Annotated[str, *one_of(KERNELS)]]
    degree: Axis[Annotated[int, Field(ge=1, le=4)]] | None = None
    """For poly; the default is 2."""
    gamma: Axis[Annotated[float | str, *number_or((AUTO, SCALE, PER_COLUMN), 1e-15, 1e15)]] | None = None
    """For rbf."""

    @model_validator(mode="after")
    def _parameters_fit(self) -> Self:
        for key, owner in (("degree", "poly"), ("gamma", "rbf")):
            if getattr(self, key) and owner not in self.name:
                raise ValueError(f"`{key}` applies to the {owner} kernel only. Remove it")
        return self


class BalancingSection(Section):
    shorthand = "mode"
    mode: Axis[Annotated[str, *one_of(MODES)]]
    ratios: Axis[Ratio] | None = None
    """For proportion (0.2:1), mixture (10, all) and weight (-1 to 1)."""

    def expanded(self) -> list[Balancing]:
        return [parse_balancing(mode, ratio) for mode in self.mode for ratio in self.ratios or [""]]

    @model_validator(mode="after")
    def _ratios_fit(self) -> Self:
        self.expanded()
        return self


class FeaturesSection(Section):
    select: Axis[Annotated[str, *one_of(SCORES)]] | None = None
    fraction: Axis[Annotated[float, Field(gt=0, le=1)]] | None = None
    """The share of columns that `select` keeps."""
    drop_frequent: Axis[Annotated[float, Field(ge=0, lt=1)]] | None = None
    """The share of columns to drop, most frequent first."""

    @model_validator(mode="after")
    def _select_with_fraction(self) -> Self:
        if (self.select is None) != (self.fraction is None):
            raise ValueError("`select` and `fraction` go together. Give both")
        return self


def _negatives_per_positive(value: Any) -> Any:
    """The papers write an imbalance of 10 both as 1:10 and as 10:1."""
    sides = str(value).replace(" ", "").split(":")
    return sides[sides[0] == "1"] if len(sides) == 2 and "1" in sides else value


def _share(value: Any) -> Any:
    """Besides 0.5, people write 50%, 1/2 and 50:50."""
    match = re.fullmatch(r"(\d+\.?\d*) *(?:%|([/:]) *([1-9]\d*))", str(value))
    if not match:
        return value
    part = float(match[1])
    return part / (float(match[3] or 100) + part * (match[2] == ":"))


class SplitsSection(Section):
    repeats: Annotated[int, Field(ge=1, le=MOST_REPEATS)] = 20
    train: Axis[Annotated[float, Field(gt=0, lt=1), BeforeValidator(_share, json_schema_input_type=float | str)]] = (
        0.7,
    )
    """The share of each class that trains."""
    seed: Axis[Annotated[int, Field(ge=0)]] = (0,)
    test: Text | None = None
    """A fixed test file. All of `dataset` then trains, once."""
    imbalance: (
        Axis[
            Annotated[float, Field(ge=1), BeforeValidator(_negatives_per_positive, json_schema_input_type=float | str)]
        ]
        | None
    ) = None
    """Thin the training positives to one per this many negatives."""

    @model_validator(mode="after")
    def _fixed_or_random(self) -> Self:
        if self.test and (
            "train" in self.model_fields_set or ("repeats" in self.model_fields_set and self.repeats > 1)
        ):
            raise ValueError("a fixed `test` file gives one split. Remove `repeats` and `train`")
        return self


class Grid(Section):
    """The keys whose values multiply into settings."""

    dataset: Axis[DatasetSection] | None = None
    machine: Axis[Annotated[str, *one_of(MACHINES)]] = ("hsvm2",)
    kernel: Axis[KernelSection] | None = None
    """The default is linear for the hSVMs and rbf for the others."""
    balancing: Axis[BalancingSection] = (BalancingSection(mode=("none",)),)
    C: Axis[Annotated[float | str, *number_or((AUTO,), 1e-12, 1e12)]] | None = None
    """The default is 100 for the hSVMs; the others tune it."""
    nu: Axis[Annotated[float | str, *number_or((AUTO,), 1e-6, 0.999)]] | None = None
    """For nusvc and the ensembles; tuned by default."""
    features: Axis[FeaturesSection] = (FeaturesSection(),)
    scale: Axis[Annotated[str, *one_of(SCALINGS)]] = ("none",)
    splits: SplitsSection = SplitsSection()


class Spec(Grid):
    """A rebalance study."""

    name: Annotated[Text, FOLDER_NAME] | None = None
    """The result folder's name. The default is the spec file's."""
    description: Text | None = None
    grids: Axis[Grid] | None = None
    """Blocks that each override top-level keys. The study is their union."""
    nested: Annotated[str, *one_of(METRICS | THRESHOLD_METRICS)] | None = None
    """Cross-validate every setting inside each training split, so that a report can choose by this metric."""
    diagnostics: Several[Annotated[str, *one_of(DIAGNOSTICS)]] = ()
    plot: Several[PlotSection] = ()
    table: TableSection | None = None
    """Also write the results as table.csv, table.md and table.tex."""

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if any(block.dataset is None for block in self.blocks()):
            raise ValueError("the key `dataset` is missing. Add `dataset: {path: FILE}` or `dataset: {name: s1}`")
        return self

    def blocks(self) -> list[Grid]:
        overrides = [{key: getattr(grid, key) for key in grid.model_fields_set} for grid in self.grids or []]
        return [self.model_copy(update=override) for override in overrides] or [self]

    def resolved(self) -> dict[str, Any]:
        """The spec with its defaults spelt out, in a form that is itself a valid spec."""
        content = self.model_dump(mode="json", exclude_unset=True)
        defaults = {"machine": list(self.machine), "scale": list(self.scale), "balancing": [{"mode": ["none"]}]}
        if not self.splits.test:
            content["splits"] = self.splits.model_dump(mode="json", exclude_none=True)
        return defaults | content
