"""Each node's difference from the median node, over the band of what is normal."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from varimap.figures.axes import level_axis, value_axis
from varimap.figures.style import COLOURS, GREY
from varimap.tables.runs import Factor


def differences(compared: pd.DataFrame, metric: str, unit: str) -> Figure:
    figure = Figure(figsize=(7.5, 3.6), layout="constrained")
    plot = figure.subplots()
    places = level_axis(plot.xaxis, "node", Factor(categorical=True), compared["node"].tolist())
    edges = np.r_[places - 0.5, len(places) - 0.5]
    low, high = compared["normal_from"].to_numpy(), compared["normal_to"].to_numpy()
    plot.stairs(high, edges, baseline=low, fill=True, color="#E9EEF3")
    plot.axhline(0, color=GREY, lw=0.8)
    offsets, odd = compared["difference"].to_numpy(), (compared["verdict"] != "ok").to_numpy()
    plot.plot(places[~odd], offsets[~odd], "o", color=COLOURS[0])
    plot.plot(places[odd], offsets[odd], "D", color=COLOURS[1], ms=6)
    for index in np.argsort(-np.abs(offsets) * odd)[: min(odd.sum(), 8)]:
        place = (places[index], offsets[index])
        name = compared["node"].iloc[index][-24:]
        plot.annotate(name, place, (6, 0), textcoords="offset points", va="center", fontsize=8)
    value_axis(plot.yaxis, f"{metric} against the median node", unit, offsets, log=False)
    plot.use_sticky_edges = False
    plot.margins(x=0.01, y=0.1)
    return figure
