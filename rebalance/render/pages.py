"""Self-contained HTML pages, in which every value is escaped."""

import base64
import io
import math
from typing import Any

import jinja2
from matplotlib.figure import Figure

from rebalance.render.figures import style


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rebalance.render", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["decimals"] = lambda value: "" if value in ("", None) else f"{float(value):z.3f}"
    environment.filters["signed"] = lambda value: f"{value:+z.3f}"
    environment.filters["p_value"] = lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}"
    environment.filters["best_first"] = lambda found: sorted(
        found, key=lambda c: (math.isnan(c.mean), -c.sign * c.mean)
    )
    return environment.get_template(f"{template}.html.jinja").render(values)


def data_address(figure: Figure) -> str:
    stream = io.BytesIO()
    style.save(figure, stream, "png", dpi=120)
    return "data:image/png;base64," + base64.b64encode(stream.getvalue()).decode()
