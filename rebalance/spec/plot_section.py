"""The `plot` and `table` sections. Redrawing reads them back from a manifest, so they import no solver."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, WithJsonSchema, model_validator

from rebalance.core.measures import DEFAULT_MEASURE
from rebalance.spec.values import Axis, MeasureColumnName, Section, Several, Text, one_of

MACHINE_AXES = ("kernel", "degree", "gamma", "landmarks", "nu", "C")  # the parameters that are spec keys of their own
# `balancing` is mode and ratio together; `method` adds the machine.
AXES = (
    *("dataset", "task", "rows", "positive_share", "noise_columns", "noise_density", "noise_pos", "noise_neg"),
    *("informative_columns", "informative_density", "region_share", "data_seed", "majority", "minority"),
    *(
        "test_rows",
        "splits",
        "train",
        "folds",
        "periods",
        "seed",
        "imbalance",
        "scale",
        "select",
        "fraction",
        "drop_frequent",
        "binary",
        "pool_below",
        "gaps",
        "terms",
        "most_negatives",
    ),
    *("machine", *MACHINE_AXES, "mode", "ratio", "balancing", "method"),
)
THRESHOLDS = ("own", "tuned")


def _axis_name(name: str) -> str:
    """A study's parameters add axes of their own, so a name is checked only once the settings are known."""
    return next((axis for axis in AXES if axis.casefold() == name.strip().casefold()), name)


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


class ShowsMeasure(Section):
    metric: MeasureColumnName = DEFAULT_MEASURE.name
    threshold: Annotated[str, *one_of(THRESHOLDS)] | None = None
    """For a measure that needs one: the machine's own (the default), or the one tuned under `nested`."""


class PlotSection(ShowsMeasure):
    name: Annotated[Text, FOLDER_NAME] | None = None
    """The file's name, without an extension."""
    title: Text | None = None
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


class TableSection(ShowsMeasure):
    across: AxisName | None = None
    """The axis whose values head the columns."""
    rows: Annotated[str, *one_of(["dataset"])] | None = None
    """A row per data set, a column per method, and a row of mean ranks."""

    @model_validator(mode="after")
    def _one_layout(self) -> Self:
        if self.rows and self.across:
            raise ValueError("with `rows`, the methods head the columns. Remove `across`")
        return self
