from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from varimap.figures.grids import difference_map, heat_map, line_plot
from varimap.figures.views import Surface, View
from varimap.tables.runs import Factor

POINTS = pd.DataFrame(product([1, 2, 3], [10, 20], [0, 1], [0, 4]), columns=list("abcd"))
VALUES = POINTS.eval("a + b + 5 * c + d").to_numpy(dtype=float)
SURFACE = Surface(POINTS, dict.fromkeys("abcd", Factor()), VALUES, "y")


def test_a_heat_map_shows_the_slice_that_its_caption_names():
    draw, caption = heat_map(SURFACE, View("a", "b", "c", held={"d": 4}))
    assert draw().axes[1].collections[0].get_array().tolist() == [[20, 21, 22], [30, 31, 32]]
    assert caption.endswith("Held fixed: d = 4.")


def test_a_line_plot_averages_what_its_caption_names():
    draw, caption = line_plot(SURFACE, View("a", "b", averaged=["c", "d"]))
    assert draw().axes[0].lines[0].get_ydata().tolist() == [15.5, 16.5, 17.5]
    assert caption.endswith("Averaged over the measured values of c, d.")


def test_a_difference_map_is_the_later_level_less_the_first():
    figure = difference_map(SURFACE, View("a", "b", "c", held={"d": 0})).draw()
    np.testing.assert_array_equal(figure.axes[0].collections[0].get_array(), 5)
    assert figure.axes[0].get_title() == "c: 0 → 1"


@pytest.mark.parametrize("reach", [1.2, 3, 500])
def test_no_interval_runs_off_its_chart(reach):
    surface = replace(SURFACE, lower=VALUES / reach, upper=VALUES * reach)
    plot = line_plot(surface, View("a", "b", held={"c": 0, "d": 0})).draw().axes[0]
    ends = np.concatenate([bars.get_segments() for bars in plot.collections])[..., 1]
    assert plot.get_ylim()[0] < ends.min() < ends.max() < plot.get_ylim()[1]
    assert ends.max() == 23 * reach and (plot.get_yscale() == "log") == (reach > 4)
