"""The time of each step, in single runs and at the median of all."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from varimap.figures.axes import value_axis
from varimap.figures.style import COLOURS, GREY
from varimap.models.stats.groups import Floats

_MOST_RUNS = 12


def steps_figure(runs: Sequence[Floats]) -> Figure:
    figure = Figure(figsize=(7.5, 3.2), layout="constrained")
    plot = figure.subplots()
    single, length = runs[:: 1 + len(runs) // _MOST_RUNS], min(map(len, runs))
    for run in single:
        plot.plot(np.arange(len(run)) + 1, run, color=GREY, lw=0.5, alpha=0.35)
    median = np.median([run[:length] for run in runs], axis=0)
    plot.plot(np.arange(length) + 1, median, color=COLOURS[0], lw=1.4)
    value_axis(plot.yaxis, "time of a step", "s", np.concatenate(single))
    plot.set_xlabel("step")
    return figure
