import io
import warnings

import pytest
from matplotlib.figure import Figure

from rebalance.report.figures import fonts, style


def draw(title):
    with style.applied():
        figure = Figure()
        text = figure.suptitle(title)
        style.save(figure, io.BytesIO(), "png")
    return text


def test_a_name_that_the_usual_font_lacks_gets_another():
    # One of matplotlib's own fonts for mathematics has this circled letter.
    with warnings.catch_warnings(action="error"):
        assert len(draw("\u24b6").get_fontfamily()) == 2


def test_names_that_no_font_has_give_one_warning_in_all():
    fonts._warn_once.cache_clear()
    with pytest.warns(UserWarning, match="No installed font") as caught:
        draw("\U000e0100\u0378"), draw("\u0379")
    assert len(caught) == 1
