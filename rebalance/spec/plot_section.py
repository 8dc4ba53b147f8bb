"""The `plot` and `table` sections. Redrawing reads them back from a manifest, so they import no solver."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, TypeAdapter, WithJsonSchema, model_validator

from rebalance.core.measures import DEFAULT_MEASURE
from rebalance.spec.values import Axis, MeasureColumnName, Section, Several, Text, one_of

# The parameters that are spec keys of their own.
MACHINE_AXES = ("kernel", "degree", "gamma", "landmarks", "nu", "C", "solver", "tolerance")
# The axes that say how the training rows are prepared.
PIPELINE_AXES = (
    *("scale", "select", "fraction", "drop_frequent", "binary", "pool_below", "gaps", "terms"),
    "most_negatives",
)
# `balancing` is mode and ratio together; `method` adds the machine.
AXES = (
    *("dataset", "task", "rows", "positive_share", "noise_columns", "noise_density", "noise_pos", "noise_neg"),
    *("informative_columns", "informative_density", "region_share", "data_seed", "majority", "minority"),
    *("columns", "true_aroc", "test_rows"),
    *("splits", "train", "folds", "periods", "seed", "imbalance"),
    *PIPELINE_AXES,
    *("machine", *MACHINE_AXES, "mode", "ratio", "balancing", "method"),
)
THRESHOLDS = ("own", "tuned")
WIDTHS = ("column", "page")
AVERAGES = ("mean", "median")
EACH_SETTING = "setting"  # as a table's `rows`


def _axis_name(name: str) -> str:
    """A study's parameters add axes of their own, so a name is checked only once the settings are known."""
    return next((axis for axis in (*AXES, EACH_SETTING) if axis.casefold() == name.strip().casefold()), name)


AxisName = Annotated[
    str, AfterValidator(_axis_name), WithJsonSchema({"anyOf": [{"enum": list(AXES)}, {"type": "string"}]})
]


def _usable_as_file_name(name: str) -> str:
    if not name.strip(". ") or len(name.encode()) > 150 or re.search(r"[/\\\x00-\x1f]", name):
        raise ValueError(f"'{name[:60]}' cannot name a file or folder. Use a short name without slashes")
    return name


FOLDER_NAME = AfterValidator(_usable_as_file_name)


class Panel(Section):
    title: Text
    where: dict[AxisName, Axis[Text]]
    """The settings that the panel shows."""


class AtThreshold(Section):
    threshold: Annotated[str, *one_of(THRESHOLDS)] | None = None
    """For a measure that needs one: the machine's own (the default), or the one tuned under `nested`."""


class ShowsMeasure(AtThreshold):
    metric: MeasureColumnName = Field(default_factory=lambda: DEFAULT_MEASURE.name)
    """The default is the spec's main measure: that of `nested`, `table`, `plot` or `tune`, or else aroc."""


def _text_or_switch(value: Any) -> Any:
    if not isinstance(value, str | int | float):
        raise ValueError("give a line of text, or `no`")
    return {"no": False, "false": False, "yes": True, "true": True}.get(str(value).lower(), str(value))


_TITLE = WithJsonSchema({"type": ["string", "number", "boolean"]})


class PlotSection(ShowsMeasure):
    name: Annotated[Text, FOLDER_NAME] | None = None
    """The file's name, without an extension."""
    title: Annotated[str | StrictBool, BeforeValidator(_text_or_switch), _TITLE] | None = None
    """A line above the heading, or `no` for a figure without a heading."""
    width: Annotated[str, *one_of(WIDTHS)] | None = None
    """Draw at the printed size, for a paper of two columns."""
    x: AxisName | None = None
    lines: Several[AxisName] | None = None
    panels: Several[AxisName] = ()
    """Axes that split the figure. The last one runs across."""
    layout: Several[Panel] = ()
    """Panels given one by one, where they are not a product of axes."""
    mean_over: Several[AxisName] | None = None
    """Axes such as task or dataset: each of their values is drawn faint, and the mean bold."""
    columns: Annotated[int, Field(ge=1, le=8)] | None = None
    where: dict[AxisName, Axis[Text]] = Field(default_factory=dict)
    """Show only these settings."""
    zoom: tuple[float, float] | None = None
    """Add a row of panels for this range of a numeric x."""
    y: AxisName | None = None
    """With `difference`: the vertical axis of a map."""
    difference: tuple[dict[AxisName, Axis[Text]], dict[AxisName, Axis[Text]]] | None = None
    """Draw a map, over `x` and `y`, of the first setting's score less the second's."""

    @model_validator(mode="after")
    def _whole_map(self) -> Self:
        if (self.difference or self.y) and not (self.difference and self.x and self.y and self.x != self.y):
            raise ValueError("a map needs two axes, `x` and `y`, and `difference`, as in [{ratio: 0}, {ratio: all}]")
        if self.difference and (wrong := self.model_fields_set & {"lines", "layout", "mean_over", "zoom"}):
            raise ValueError(f"`{min(wrong)}` does not go with `difference`. Remove it")
        return self

    @property
    def title_text(self) -> str:
        return self.title if isinstance(self.title, str) else ""


def _conditions(value: Any) -> Any:
    """A setting can also be written as in `where`: {mode: none}."""
    return [f"{axis}={wanted}" for axis, wanted in value.items()] if isinstance(value, dict) else value


def _usable_as_label(label: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9:._/+-]+", label):
        raise ValueError("a LaTeX label takes only ASCII letters, digits and : . _ / + -, as in tab:results")
    return label


class TableSection(AtThreshold):
    name: Annotated[Text, FOLDER_NAME] | None = None
    """Tells several tables apart. The files are table-NAME.csv, .md and .tex."""
    metric: Axis[MeasureColumnName] | None = None
    """One measure or several. The default is the spec's main measure."""
    across: AxisName | None = None
    """The axis whose values head the columns."""
    rows: Axis[AxisName] | None = None
    """The axes whose values head the rows, or `setting`. `dataset` alone gives a column per method, and mean ranks."""
    average: Annotated[str, *one_of(AVERAGES)] = "mean"
    """Of a setting's scores over its splits or draws."""
    digits: Annotated[int, Field(ge=0, le=6)] | None = None
    """After the decimal point. The default is 1 for percentages, and 3 or 4 otherwise."""
    percent: bool = True
    """Whether a measure that runs from 0 to 1 is shown in percent."""
    deviation: bool = True
    """Whether each average has its spread over the splits, or its standard error over the draws, beside it."""
    mean: bool | None = None
    """Add the mean over the replicates, or else the data sets and tasks. That is the default with `positive: each`."""
    baseline: Annotated[
        Several[Text], BeforeValidator(_conditions), WithJsonSchema({"type": ["string", "array", "object"]})
    ] = ()
    """What to compare with, by its label or as axis=value. With {mode: none}, each machine has its own."""
    marks: bool = False
    """Mark the scores that differ from the baseline's by more than noise."""
    width: Annotated[str, *one_of(WIDTHS)] | None = None
    """What a LaTeX table must fit, in a paper of two columns. Without it, `rows` of axes may span both."""
    caption: Text | None = None
    """The LaTeX caption, as plain text."""
    label: Annotated[Text, AfterValidator(_usable_as_label)] | None = None
    """The LaTeX label. The default is tab: and the study's name."""

    @model_validator(mode="after")
    def _one_layout(self) -> Self:
        if self.rows and EACH_SETTING in self.rows and len(self.rows) > 1:
            raise ValueError("`rows: setting` stands for all axes. Give it alone, or name the axes")
        return self

    @property
    def is_by_dataset(self) -> bool:
        """Whether it has a row per data set and a column per method."""
        return not self.across and (self.rows == ("dataset",) if self.rows else bool(self.baseline or self.marks))

    @property
    def row_axes(self) -> list[str]:
        return [axis for axis in self.rows or () if axis != EACH_SETTING]

    @property
    def wants_tests(self) -> bool:
        """Where no wins are counted, tests are all that a baseline is for."""
        return self.marks if "marks" in self.model_fields_set or self.is_by_dataset else bool(self.baseline)

    def wants_mean(self, *, has_each_label: bool) -> bool:
        return has_each_label if self.mean is None else self.mean

    @property
    def measures(self) -> list[ShowsMeasure]:
        stated: list[dict[str, Any]] = [{"metric": name} for name in self.metric or ()]
        return [ShowsMeasure.model_construct(threshold=self.threshold, **keys) for keys in stated or [{}]]


def _named_apart(tables: tuple[TableSection, ...]) -> tuple[TableSection, ...]:
    if len({(table.name or "").casefold() for table in tables}) < len(tables):
        raise ValueError("two tables would be written to the same files. Give each a `name` of its own")
    return tables


Tables = Annotated[Several[TableSection], AfterValidator(_named_apart)]


def tables_of(spec: Mapping[str, Any]) -> tuple[TableSection, ...]:
    """The tables of a resolved spec."""
    return _tables_reader().validate_python(spec.get("table", ()))


@cache
def _tables_reader() -> TypeAdapter[tuple[TableSection, ...]]:
    return TypeAdapter(Tables)
