"""What a report must know of a setting besides its cells. A manifest stores it, so nothing here tests a name."""

from pydantic import BaseModel

from rebalance.results.columns import LABEL, Cells

# The keys that `annotated` adds to a row. No column can start with this mark.
MARK = "~"
PLAIN = "~plain"  # set if the setting trains on all rows at equal weight
NEGATIVES_ONLY = "~negatives only"  # set if the machine ignores the balancing
DIVIDES_WEIGHTS = "~divides weights"
SHORT_NAME = "~short name"  # the data set's, which a study folder adds
SUMMARY_ROW = "~summary row"  # the position in summary.csv from 1, which a study folder adds too
KIND = "~kind"  # the machine in plain words, linear or with a kernel
BALANCING_WORDS = "~balancing words"
REFERENCE = "~reference"
BLENDS = "~blends"  # the number of members, for a blend
FAMILY = "~family"
LINEAR = "~linear"
HAS_PROBABILITY = "~has probability"
SELF_BALANCING = "~self-balancing"  # set if the machine re-balances by itself, as an ensemble of undersamples does
REBALANCING_COLUMNS = "~rebalancing columns"  # the machine's own that say how it does, between spaces
WEIGHTED_COLUMN = "~weighted column"
BALANCING_OPTIONS = "~balancing options"  # the balancing's columns besides mode and ratio, between spaces
LABELLED_AXES = "~labelled axes"  # those that the row's label stands for, between spaces


class MachineEntry(BaseModel):
    family: str  # machines of one family differ only in how they re-balance
    negatives_only: bool = False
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

    def annotated(self, row: Cells) -> Cells:
        machine = self.machines.get(row["machine"]) or MachineEntry(family=row["machine"])
        balances_itself = self.machine_of(row) in self.rebalancing_machines
        flags = {
            SELF_BALANCING: balances_itself,
            LINEAR: machine.linear or row.get("kernel") == "linear",
            HAS_PROBABILITY: machine.has_probability,
            PLAIN: self.balancing_of(row) in self.plain_balancings
            and not (machine.negatives_only or machine.blends or balances_itself),
            REFERENCE: machine.reference,
            NEGATIVES_ONLY: machine.negatives_only,
            DIVIDES_WEIGHTS: row["mode"] in self.modes_that_divide_weights,
        }
        options = [column for column in self.balancing_columns if column not in ("mode", "ratio")]
        texts = {FAMILY: machine.family, WEIGHTED_COLUMN: machine.weighted_column, BALANCING_OPTIONS: " ".join(options)}
        shape = {"": "", "linear": "linear "}.get(row.get("kernel", ""), "kernel ") if machine.title else ""
        namesakes = sum(other.title == machine.title for other in self.machines.values())
        title = machine.title if namesakes == 1 else f"{machine.title} {row['machine']}".strip()
        texts[KIND] = shape + (title or row["machine"])
        texts[BALANCING_WORDS] = self.mode_words.get(row["mode"], row["mode"])
        if balances_itself and self.balancing_of(row) in self.plain_balancings:
            texts[BALANCING_WORDS] = "its own re-balancing"
        texts[REBALANCING_COLUMNS] = " ".join(machine.rebalancing_columns)
        texts[LABELLED_AXES] = " ".join(self.labelled_axes.get(row.get(LABEL, ""), ()))
        texts[BLENDS] = row.get("members", "") if machine.blends else ""
        return row | texts | {key: "yes" if is_set else "" for key, is_set in flags.items()}
