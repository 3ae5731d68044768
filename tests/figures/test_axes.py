import pandas as pd
import pytest
from matplotlib.figure import Figure

from varimap.figures.axes import level_axis, value_axis
from varimap.figures.labels import level_labels, level_text, levels_of
from varimap.tables.runs import Factor


@pytest.mark.parametrize(
    ("values", "unit", "label", "tick"),
    [
        ([0, 300 * 2**20], "B/s", "y (MiB/s)", "100"),
        ([2**18, 2**32], "B/s", "y", "1 GiB/s"),
        ([1e-4, 3], "s", "y", "10 ms"),
        ([0.0, 0.3], "%", "y (%)", "10"),
    ],
)
def test_ticks_are_round_in_a_readable_unit(values, unit, label, tick):
    plot = Figure().subplots()
    plot.plot(values)
    value_axis(plot.yaxis, "y", unit, values)
    assert plot.get_ylabel() == label
    assert tick in [text.get_text() for text in plot.get_yticklabels()]


@pytest.mark.parametrize(("levels", "scale"), [([1, 4, 16], "log"), ([1, 2, 3, 4], "linear")])
def test_geometric_levels_get_a_log_axis(levels, scale):
    plot = Figure().subplots()
    level_axis(plot.xaxis, "x", Factor(), levels)
    assert plot.get_xscale() == scale


def test_levels_are_exact_ordered_and_distinct():
    assert [level_text(n, "B") for n in (4096, 4000, 1536)] == ["4 KiB", "4,000 B", "1.5 KiB"]
    assert levels_of(pd.Series(["n10", "n9", None, "n9"])) == ["n9", "n10"]
    labels = level_labels([f"{'a' * 50}{n}{'z' * 50}" for n in range(3)])
    assert len(set(labels)) == 3 and max(map(len, labels)) < 30
