"""One look for every figure: colours safe for colour-blind readers, with markers and dashes for grey print."""

import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rebalance.render.figures.fonts import provide_fonts

COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#000000",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#777777",
    "#882255",
    "#999933",
    "#332288",
)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">")
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # a user's $ is text
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "pdf.fonttype": 42,
    "svg.hashsalt": "rebalance",
}
NO_TIMESTAMP: dict[str, dict[str, Any]] = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}


@contextmanager
def applied() -> Iterator[None]:
    with matplotlib.rc_context(SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        yield


def line_style(index: int, **changes: Any) -> dict[str, Any]:
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": DASHES[index % len(DASHES)],
        **changes,
    }


def new_figure(rows: int, columns: int, title: str, *, height: float = 2.7, **shared: Any) -> tuple[Figure, list[Axes]]:
    width = max(6.8, 3.2 * columns + 0.6)
    figure = Figure(figsize=(width, (height if rows * columns > 1 else height + 0.8) * rows + 1), layout="constrained")
    figure.suptitle("\n".join(wrapped(line, int(width * 12)) for line in title.split("\n")), fontsize=10)
    return figure, list(figure.subplots(rows, columns, squeeze=False, **shared).ravel())


def add_legend(figure: Figure, handles: dict[str, Any]) -> None:
    """Put a legend below the panels, in as many columns as fit."""
    names = [shortened(name, 70) for name in handles]
    fit = int(figure.get_figwidth() * 14 // (max(map(len, names)) + 9))
    legend = figure.legend(
        list(handles.values()),
        ["."] * len(names),
        loc="outside lower center",
        ncols=max(1, min(fit, len(names))),
        handlelength=3,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)  # matplotlib would hide a label that starts with an underscore


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def wrapped(text: str, width: int) -> str:
    return textwrap.fill(shortened(text, 3 * width), width)


def save(figure: Figure, stream: BinaryIO, kind: str, dpi: int = 150) -> None:
    provide_fonts(figure)
    figure.savefig(stream, format=kind, dpi=dpi, metadata=NO_TIMESTAMP[kind])
    figure.set_layout_engine("none")  # the layout is slow, and holds for the next format
