"""How a figure is to be printed: at which width, and whether with its heading."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from rebalance.results.naming import simulated_note
from rebalance.results.traits import SettingRow
from rebalance.spec.plot_section import PlotSection

INCHES = {"column": 3.3, "page": 7.0}
MOST_INCHES_HIGH = 7.5  # this leaves room for a caption on a page of the standard article class
MOST_COLUMNS = {"column": 2, "page": 4}  # of panels
MOST_ROWS = 4


@dataclass(frozen=True)
class Printing:
    width: str | None = None  # without one, a figure takes the size that suits a screen
    has_title: bool = True
    data_note: str = ""  # says that the data is simulated, and so is never left out

    def showing(self, rows: Sequence[SettingRow], simulated: Collection[str]) -> "Printing":
        return replace(self, data_note=simulated_note(rows, simulated))


@dataclass(frozen=True)
class Request:
    """What a command asks for. Where it leaves a choice open, the spec decides."""

    width: str | None = None
    has_title: bool | None = None
    follows_spec: bool = True

    def printing(self, sections: Sequence[PlotSection], own: PlotSection | None = None) -> Printing:
        """A figure follows its `own` section, and then the first of the spec's that states a width or `title: no`."""
        sections = [*filter(None, [own]), *sections] if self.follows_spec else []
        width = self.width or next((section.width for section in sections if section.width), None)
        has_title = bool(own and own.title) or all(section.title is not False for section in sections)
        return Printing(width, has_title if self.has_title is None else self.has_title)


AS_IN_SPEC, FOR_SCREEN = Request(), Request(follows_spec=False)
