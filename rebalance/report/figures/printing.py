"""How a figure is to be printed: at which width, and whether with its heading."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from rebalance.core.errors import counted, listed
from rebalance.results.naming import group_by, label, simulated_note
from rebalance.results.traits import SettingRow
from rebalance.spec.plot_section import PlotSection

INCHES = {"column": 3.3, "page": 7.0}
MOST_INCHES_HIGH = 7.5  # this leaves room for a caption on a page of the standard article class
MOST_COLUMNS = {"column": 2, "page": 4}  # of panels
MOST_ROWS = 4
MOST_NAMED = 4  # methods in a note


@dataclass(frozen=True)
class Printing:
    width: str | None = None  # without one, a figure takes the size that suits a screen
    has_title: bool = True
    data_note: str = ""  # says that the data is simulated, and so is never left out
    omissions: tuple[str, ...] = ()  # sentences on what the figure leaves out, which are always drawn too

    def showing(self, rows: Sequence[SettingRow], simulated: Collection[str]) -> "Printing":
        """For a figure of those settings. Every figure of a study passes here, so each counts its failed fits."""
        shown = replace(self, data_note=simulated_note(rows, simulated))
        failing = group_by((row for row in rows if int(row["n_failed"])), ["method"])
        if not failing:
            return shown
        counts = [sum(int(row["n_failed"]) for row in of_method) for of_method in failing]
        names = (f"{count:,} for {label(of[0], ['method'])}" for count, of in zip(counts, failing, strict=True))
        fits = counted(sum(int(row["n_splits"]) for row in rows), "fit")
        return shown.saying(f"{sum(counts):,} of {fits} failed: {listed(names, MOST_NAMED)}.")

    def lacking(self, what: str, rows: Sequence[SettingRow]) -> "Printing":
        """For a figure that cannot draw those settings, since they have no such thing."""
        names = listed(dict.fromkeys(label(row, ["method"]) for row in rows), MOST_NAMED)
        return self.saying(f"No {what} to draw for {counted(len(rows), 'setting')}: {names}.") if rows else self

    def saying(self, omission: str) -> "Printing":
        return replace(self, omissions=(*self.omissions, omission))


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
