"""What a report must know of a setting besides its cells. A manifest stores it, so nothing here tests a name."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from pydantic import BaseModel

from rebalance.results.columns import LABEL, Cells


@dataclass(frozen=True, eq=False)
class SettingRow(Mapping[str, str]):
    """A setting's row in a table. Its cells are read by column, as in `row["mode"]`, and its traits by attribute."""

    cells: Cells
    kind: str  # the machine in plain words, such as "kernel SVM"
    family: str  # machines of one family differ only in how they re-balance
    is_linear: bool
    is_reference: bool
    has_probability: bool
    blend_members: int  # 0 for a single machine
    is_plain: bool  # it trains on all rows at equal weight, which is to say without re-balancing
    trains_on: str  # the class of a one-class machine, which ignores the balancing; empty for any other
    balances_itself: bool  # as an ensemble of undersamples does
    divides_weights: bool  # by the sizes of the classes
    balancing_words: str
    weighted_column: str  # the parameter that a row's weight multiplies, such as C
    rebalancing_columns: tuple[str, ...]  # the machine's parameters that say how it balances itself
    balancing_options: tuple[str, ...]  # the balancing's columns besides mode and ratio
    labelled_axes: tuple[str, ...]  # the axes that the row's label stands for
    # A study folder adds these two.
    dataset_short_name: str = ""
    summary_row: int = 0  # the position in summary.csv, from 1

    def __getitem__(self, column: str) -> str:
        return self.cells[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self.cells)

    def __len__(self) -> int:
        return len(self.cells)

    def with_cells(self, changed: Cells) -> "SettingRow":
        return replace(self, cells=self.cells | changed)


def kind_of_model(title: str, setting: Mapping[str, str]) -> str:
    """A machine's title with the shape of its boundary, such as "kernel SVM"."""
    return {"": "", "linear": "linear "}.get(setting.get("kernel", ""), "kernel ") + title


class MachineEntry(BaseModel):
    family: str  # machines of one family differ only in how they re-balance
    negatives_only: bool = False  # unless its `trains_on` column names the other class
    weighted_column: str = ""  # the parameter that a row's weight multiplies
    certified: bool = False
    title: str = ""  # in plain words
    reference: bool = False
    blends: bool = False
    linear: bool = False  # whatever its `kernel` column says
    has_probability: bool = False
    rebalancing_columns: list[str] = []


class SettingTraits(BaseModel):
    machine_columns: list[str]
    balancing_columns: list[str]
    machines: dict[str, MachineEntry]
    plain_balancings: list[Cells]  # their cells in `balancing_columns`, less the empty ones
    modes_that_divide_weights: list[str]
    mode_words: dict[str, str] = {}
    rebalancing_machines: list[Cells] = []  # their cells in `machine_columns`, less the empty ones
    labelled_axes: dict[str, list[str]] = {}  # for each label, the axes on which all its settings agree

    @property
    def method_axes(self) -> list[str]:
        return [*([LABEL] if self.labelled_axes else []), *self.machine_columns, *self.balancing_columns]

    def balancing_of(self, row: Cells) -> Cells:
        return {column: row[column] for column in self.balancing_columns if row.get(column)}

    def machine_of(self, row: Cells) -> Cells:
        return {column: row[column] for column in self.machine_columns if row.get(column)}

    def annotated(self, row: Cells) -> SettingRow:
        machine = self.machines.get(row["machine"]) or MachineEntry(family=row["machine"])
        balances_itself = self.machine_of(row) in self.rebalancing_machines
        has_plain_balancing = self.balancing_of(row) in self.plain_balancings
        mode_words = self.mode_words.get(row["mode"], row["mode"])
        return SettingRow(
            row,
            kind=self._kind(row, machine),
            family=machine.family,
            is_linear=machine.linear or row.get("kernel") == "linear",
            is_reference=machine.reference,
            has_probability=machine.has_probability,
            blend_members=int(row.get("members") or 0) if machine.blends else 0,
            is_plain=has_plain_balancing and not (machine.negatives_only or machine.blends or balances_itself),
            trains_on=(row.get("trains_on") or "negatives") if machine.negatives_only else "",
            balances_itself=balances_itself,
            divides_weights=row["mode"] in self.modes_that_divide_weights,
            balancing_words="its own re-balancing" if balances_itself and has_plain_balancing else mode_words,
            weighted_column=machine.weighted_column,
            rebalancing_columns=tuple(machine.rebalancing_columns),
            balancing_options=tuple(column for column in self.balancing_columns if column not in ("mode", "ratio")),
            labelled_axes=tuple(self.labelled_axes.get(row.get(LABEL, ""), ())),
        )

    def _kind(self, row: Cells, machine: MachineEntry) -> str:
        """Such as "linear SVM". Where two machines share a title, their names follow it: "linear SVM hsvm1"."""
        if not machine.title:
            return row["machine"]
        namesakes = sum(other.title == machine.title for other in self.machines.values())
        return kind_of_model(machine.title if namesakes == 1 else f"{machine.title} {row['machine']}", row)
