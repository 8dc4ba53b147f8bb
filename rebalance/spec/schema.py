"""The spec's sections, as typed and frozen objects."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from rebalance.features.preprocessing import SCALINGS
from rebalance.features.selection import SCORES
from rebalance.learners import nusvc, protocol
from rebalance.spec.dataset_section import DatasetSection
from rebalance.spec.method_sections import Axes, BalancingSection, KernelSection, MachineSection, TuneSection
from rebalance.spec.plot_section import FOLDER_NAME, PlotSection, TableSection
from rebalance.spec.values import Axis, MeasureName, Section, Several, Text, number_in, one_of

MOST_REPEATS = 10_000
DIAGNOSTICS = ("negative_only", "boundary")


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
    machine: Axis[MachineSection] = (MachineSection.model_validate("hsvm2"),)
    kernel: Axis[KernelSection] | None = None
    """The default is linear for the hSVMs and rbf for the others."""
    balancing: Axis[BalancingSection] = (BalancingSection.model_validate("none"),)
    C: Axis[Annotated[float | str, *number_in(protocol.COST)]] | None = None
    """The default is 100 for the hSVMs and 1 for logistic; the other SVMs tune it."""
    nu: Axis[Annotated[float | str, *number_in(nusvc.NU)]] | None = None
    """For nusvc and the ensembles; tuned by default."""
    features: Axis[FeaturesSection] = (FeaturesSection(),)
    scale: Axis[Annotated[str, *one_of(SCALINGS)]] = ("none",)
    splits: SplitsSection = SplitsSection()
    tune: TuneSection = TuneSection.model_validate({})
    """How the parameters that are `auto` are chosen."""

    def shared_axes(self) -> list[Axes]:
        """The parameters that are keys of their own, for every built-in machine that has them."""
        plain: Axes = {key: getattr(self, key) for key in ("C", "nu") if getattr(self, key)}
        return [section.axes | plain for section in self.kernel or ()] or [plain]


class Spec(Grid):
    """A rebalance study."""

    name: Annotated[Text, FOLDER_NAME] | None = None
    """The result folder's name. The default is the spec file's."""
    description: Text | None = None
    grids: Axis[Grid] | None = None
    """Blocks that each override top-level keys. The study is their union."""
    nested: MeasureName | None = None
    """Cross-validate every setting inside each training split, so that a report can choose by this metric."""
    metrics: Several[MeasureName] = ()
    """Measures to take besides aroc, ap and bcr."""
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
        content = self.model_dump(mode="json", exclude_unset=True, by_alias=True)
        machines = [section.model_dump(exclude_unset=True) for section in self.machine]
        defaults = {"machine": machines, "scale": list(self.scale), "balancing": [{"mode": ["none"]}]}
        if not self.splits.test:
            content["splits"] = self.splits.model_dump(mode="json", exclude_none=True)
        return defaults | content
