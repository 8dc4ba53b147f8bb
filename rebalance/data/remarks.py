"""What there is to tell the user about a data set. No fit depends on it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Doubt:
    """Something that could make a study's estimate wrong."""

    text: str  # one short sentence, for the verdict's first lines
    fix: str = ""
    columns: tuple[str, ...] = ()  # those that the user can vouch for, with `keep`
    stops: bool = False  # `advise` and `fit` do not go on until the user has decided
    is_about_rows: bool = False  # some rows are made up, so leaving out a column would not help


@dataclass(frozen=True)
class Remarks:
    facts: tuple[str, ...] = ()  # what was understood, where the spec left it open
    warnings: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()

    def __add__(self, other: "Remarks") -> "Remarks":
        return Remarks(self.facts + other.facts, self.warnings + other.warnings, self.doubts + other.doubts)

    def all_warnings(self, dataset: str) -> list[str]:
        """The doubts about the data set of that name, and then the warnings."""
        doubts = (f"{dataset}: " + doubt.text + (f" {doubt.fix}" if doubt.fix else "") for doubt in self.doubts)
        return [*doubts, *self.warnings]
