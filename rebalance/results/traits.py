"""What a report must know of a setting besides its cells. A manifest stores it, so nothing here tests a name."""

from pydantic import BaseModel

from rebalance.results.columns import Cells

# The keys that `annotated` adds to a row. No column can start with this mark.
MARK = "~"
PLAIN = "~plain"  # set if the setting trains on all rows at equal weight
NEGATIVES_ONLY = "~negatives only"  # set if the machine ignores the balancing
DIVIDES_WEIGHTS = "~divides weights"
SHORT_NAME = "~short name"  # the data set's, which a study folder adds
FAMILY = "~family"
WEIGHTED_COLUMN = "~weighted column"
BALANCING_OPTIONS = "~balancing options"  # the balancing's columns besides mode and ratio, between spaces


class MachineEntry(BaseModel):
    family: str  # machines of one family differ only in how they re-balance
    negatives_only: bool = False
    weighted_column: str = ""  # the parameter that a row's weight multiplies
    certified: bool = False


class SettingTraits(BaseModel):
    machine_columns: list[str]
    balancing_columns: list[str]
    machines: dict[str, MachineEntry]
    plain_balancings: list[Cells]  # their cells in `balancing_columns`, less the empty ones
    modes_that_divide_weights: list[str]

    @property
    def method_axes(self) -> list[str]:
        return [*self.machine_columns, *self.balancing_columns]

    def balancing_of(self, row: Cells) -> Cells:
        return {column: row[column] for column in self.balancing_columns if row.get(column)}

    def annotated(self, row: Cells) -> Cells:
        machine = self.machines.get(row["machine"]) or MachineEntry(family=row["machine"])
        flags = {
            PLAIN: self.balancing_of(row) in self.plain_balancings and not machine.negatives_only,
            NEGATIVES_ONLY: machine.negatives_only,
            DIVIDES_WEIGHTS: row["mode"] in self.modes_that_divide_weights,
        }
        options = [column for column in self.balancing_columns if column not in ("mode", "ratio")]
        texts = {FAMILY: machine.family, WEIGHTED_COLUMN: machine.weighted_column, BALANCING_OPTIONS: " ".join(options)}
        return row | texts | {key: "yes" if is_set else "" for key, is_set in flags.items()}
