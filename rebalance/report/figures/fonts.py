"""Finding fonts for users' names in scripts that matplotlib's own font lacks."""

import warnings
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

USUAL_FAMILY = "DejaVu Sans"
REGULAR = (400, "normal", "regular")
PLACEHOLDERS = "Last Resort"  # starts the names of fonts that draw a box for any character


def provide_fonts(figure: Figure) -> None:
    """Give each text the installed fonts that it needs, and warn if some character has none."""
    for text in figure.findobj(Text):
        families = {_family_with(character) for character in text.get_text() if not character.isascii()}
        if None in families:
            _warn_once()
        if further := sorted(family for family in families if family and family != USUAL_FAMILY):
            text.set_fontfamily([USUAL_FAMILY, *further])


@cache
def _family_with(character: str) -> str | None:
    upright = (font for font in font_manager.fontManager.ttflist if font.style == "normal")
    # Asking for a family that has no regular weight would make matplotlib log a complaint.
    installed = sorted({font.name for font in upright if font.weight in REGULAR} - {USUAL_FAMILY})
    for family in (USUAL_FAMILY, *sorted(installed, key=lambda name: "Sans" not in name)):
        path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        if not family.startswith(PLACEHOLDERS) and font_manager.get_font(path).get_char_index(ord(character)):
            return family
    return None


@cache
def _warn_once() -> None:
    warnings.warn(
        "No installed font can draw some names, so the figures show boxes there. Install a font for that script, "
        "such as Noto Sans, and delete matplotlib's font cache; or give another `name`. Tables are not affected.",
        stacklevel=1,
    )
