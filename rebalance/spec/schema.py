"""The spec's sections, as typed and frozen objects."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from rebalance.data.cells.text import TERMS
from rebalance.features.scaling import SCALINGS
from rebalance.features.selection import FEATURE_SCORES
from rebalance.learners import nusvc, protocol, solver_choice
from rebalance.spec.dataset_section import DatasetSection
from rebalance.spec.method_sections import Axes, BalancingSection, KernelSection, MachineSection, TuneSection
from rebalance.spec.plot_section import FOLDER_NAME, PlotSection, Tables
from rebalance.spec.splits_section import SplitsSection
from rebalance.spec.values import Axis, ChoosingMeasureName, MeasureName, Section, Several, Text, number_in, one_of

DIAGNOSTICS = ("negative_only", "boundary")
LONGEST_LABEL = 60


class FeaturesSection(Section):
    select: Axis[Annotated[str, *one_of(FEATURE_SCORES)]] | None = None
    fraction: Axis[Annotated[float, Field(gt=0, le=1)]] | None = None
    """The share of columns that `select` keeps."""
    drop_frequent: Axis[Annotated[float, Field(ge=0, lt=1)]] | None = None
    """The share of columns to drop, most frequent first."""
    binary: Annotated[str, *one_of(["keep", "scale"])] | None = None
    """Whether `scale` leaves numeric columns of 0 and 1 as they are."""
    pool_below: Annotated[int, Field(ge=1)] | None = None
    """Categories with fewer training rows than this become one, which unseen ones join."""
    gaps: Annotated[str, *one_of(["fill", "mark"])] | None = None
    """A missing number gets the training median. `mark`, the default for a table, also adds a 0/1 column for it."""
    terms: Axis[Annotated[str, *one_of(TERMS)]] | None = None
    """How free text is cut up: into words, which is the default, or into character n-grams."""

    @model_validator(mode="after")
    def _select_with_fraction(self) -> Self:
        if (self.select is None) != (self.fraction is None):
            raise ValueError("`select` and `fraction` go together. Give both")
        return self


class RaceSection(Section):
    shorthand = "most_negatives"
    most_negatives: Annotated[int, Field(ge=10)] | None = None
    """Search on at most this many negatives, weighted to stand for all."""
    lanes: Annotated[str, *one_of(["sides", "balancings"])] | None = None
    """Each kind of machine has a winner on the plain and the re-balanced side, or one for every balancing."""
    stop_after: Annotated[int, Field(ge=2, le=3)] | None = None
    """How many of the three inner folds to run. The default is all."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        if str(value).lower() not in ("yes", "true"):
            raise ValueError("write `race: yes` or `race: {most_negatives: N}`, or remove the key")
        return {}


def _one_line(label: str) -> str:
    if not 0 < len(label := " ".join(label.split())) <= LONGEST_LABEL:
        raise ValueError(f"a label has 1 to {LONGEST_LABEL} characters")
    return label


class Grid(Section):
    """The keys whose values multiply into settings."""

    dataset: Axis[DatasetSection] | None = None
    label: Annotated[Text, AfterValidator(_one_line)] | None = None
    """The method's whole name in tables and figures."""
    machine: Axis[MachineSection] = (MachineSection.model_validate("hsvm2"),)
    kernel: Axis[KernelSection] | None = None
    """The default is linear for the hSVMs and rbf for the others."""
    balancing: Axis[BalancingSection] = (BalancingSection.model_validate("none"),)
    C: Axis[Annotated[float | str, *number_in(protocol.COST)]] | None = None
    """The default is 100 for the hSVMs and 1 for logistic; the other SVMs tune it."""
    nu: Axis[Annotated[float | str, *number_in(nusvc.NU)]] | None = None
    """For nusvc and the ensembles; tuned by default."""
    solver: Axis[Annotated[str, *one_of(solver_choice.SOLVER.names)]] | None = None
    """For the hSVMs and the linear bsvc: the optimum, which is the default, or liblinear's or libsvm's own answer."""
    tolerance: Axis[Annotated[float, *number_in(solver_choice.TOLERANCE)]] | None = None
    """For `solver: stock`: the library's stopping tolerance. The default is its own."""
    features: Axis[FeaturesSection] = (FeaturesSection(),)
    scale: Axis[Annotated[str, *one_of(SCALINGS)]] | None = None
    """The default is standard for your own table, and none for built-in sets and matrix files."""
    splits: SplitsSection = SplitsSection()
    most_negatives: Annotated[int, Field(ge=10)] | None = None
    """Train on at most this many negatives, each weighted to stand for those left out."""
    tune: TuneSection = TuneSection.model_validate({})
    """How the parameters that are `auto` are chosen."""

    def shared_axes(self) -> list[Axes]:
        """The parameters that are keys of their own, for every built-in machine that has them."""
        plain: Axes = {key: getattr(self, key) for key in ("C", "nu", "solver", "tolerance") if getattr(self, key)}
        return [section.axes | plain for section in self.kernel or ()] or [plain]


class Spec(Grid):
    """A rebalance study."""

    name: Annotated[Text, FOLDER_NAME] | None = None
    """The result folder's name. The default is the spec file's."""
    description: Text | None = None
    grids: Axis[Grid] | None = None
    """Blocks that each override top-level keys. The study is their union."""
    nested: ChoosingMeasureName | None = None
    """Cross-validate every setting inside each training split, so that a report can choose by this metric."""
    race: RaceSection | None = None
    """With `nested`: drop settings that lose in the inner folds, and test only the best of each kind."""
    recommend: Annotated[str, *one_of(["best", "simplest"])] | None = None
    """With `race`: `simplest` takes the simplest kind of machine that is within noise of the best."""
    metrics: Several[MeasureName] = ()
    """Measures to take besides aroc, ap and bcr."""
    scores: bool = False
    """Keep each test row's score, in scores.parquet."""
    diagnostics: Several[Annotated[str, *one_of(DIAGNOSTICS)]] = ()
    plot: Several[PlotSection] = ()
    table: Tables = ()
    """Also write the results as table.csv, table.md and table.tex. A list gives several tables."""

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if any(block.dataset is None for block in self.blocks()):
            raise ValueError("the key `dataset` is missing. Add `dataset: {path: FILE}` or `dataset: {name: s1}`")
        if self.race and (not self.nested or self.diagnostics):
            raise ValueError("`race` needs `nested`, which names its measure, and does not go with `diagnostics`")
        if self.race and any(section.difference for section in self.plot):
            raise ValueError("a map needs every setting's test score, and `race` tests only winners. Remove one")
        if self.recommend == "simplest" and not self.race:
            raise ValueError("`recommend: simplest` needs `race`, which measures the noise. Add `race: yes`")
        return self

    def blocks(self) -> list[Grid]:
        overrides = [{key: getattr(grid, key) for key in grid.model_fields_set} for grid in self.grids or []]
        return [self.model_copy(update=override) for override in overrides] or [self]

    def resolved(self) -> dict[str, Any]:
        """The spec with its defaults spelt out, in a form that is itself a valid spec."""
        content = self.model_dump(mode="json", exclude_unset=True, by_alias=True)
        machines = [section.model_dump(exclude_unset=True) for section in self.machine]
        defaults = {"machine": machines, "balancing": [{"mode": ["none"]}]}
        if self.splits.design_key is None:
            content["splits"] = self.splits.model_dump(mode="json", exclude_none=True)
        return defaults | content
