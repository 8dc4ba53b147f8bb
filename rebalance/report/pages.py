"""Self-contained HTML pages, in which every value is escaped."""

import base64
import io
import math
import re
from typing import Any

import jinja2
from markupsafe import Markup, escape
from matplotlib.figure import Figure

from rebalance.report.figures import style


def render(template: str, digits: int = 3, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rebalance.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["decimals"] = lambda value: "" if _is_empty(value) else f"{float(value):z.{digits}f}"
    environment.filters["signed"] = lambda value: "" if _is_empty(value) else f"{value:+z.{digits}f}"
    environment.filters["prose"] = _prose
    environment.filters["p_value"] = lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}"
    environment.filters["best_first"] = lambda found: sorted(
        found, key=lambda c: (math.isnan(c.mean), -c.sign * c.mean)
    )
    return environment.get_template(f"{template}.html.jinja").render(values)


def _prose(sentence: str) -> Markup:
    """Messages mark commands and keys with backticks. The text is escaped first, so only those tags are markup."""
    escaped = str(escape(sentence))  # as Markup, it would escape the tags that are joined to it
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", escaped))


def _is_empty(value: Any) -> bool:
    return value in ("", None) or math.isnan(float(value))


def data_address(figure: Figure) -> str:
    stream = io.BytesIO()
    style.save(figure, stream, "png", dpi=120)
    return png_address(stream.getvalue())


def png_address(content: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(content).decode()
