"""The calendar, who suffered when, and before against after."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from varimap.analyses.bad_days.before_after import BeforeAfter
from varimap.analyses.bad_days.days import Days
from varimap.analyses.bad_days.diary import Diary
from varimap.analyses.bad_days.rhythms import WEEKDAYS, weeks_and_weekdays
from varimap.figures.labels import shortened
from varimap.figures.style import COLOURS, DIVERGING, GREY
from varimap.models.stats.groups import Floats, Ints

MOST_ROWS = 30
MOST_PANELS = 8
_WEEKS_A_PANEL = 56
_SHADES = colormaps[DIVERGING].with_extremes(bad="#D0D0D0")


def _first_weeks(systems: list[Days]) -> tuple[list[Ints], int]:
    """For each system, the week with which each of its panels starts; and the panels' width."""
    weeks = [weeks_and_weekdays(each.diary.dates)[0] for each in systems]
    start, end = min(each[0] for each in weeks), max(each[-1] for each in weeks)
    width = int(min(end - start + 1, _WEEKS_A_PANEL))
    return [start + width * np.unique((each - start) // width) for each in weeks], width


def _panels_each(systems: list[Days]) -> int:
    return max(MOST_PANELS // len(systems), 1)


def leaves_out_years(systems: list[Days]) -> bool:
    return max(map(len, _first_weeks(systems)[0])) > _panels_each(systems)


def calendar(systems: list[Days], zone: str) -> Figure:
    firsts, width = _first_weeks(systems)
    panels = [
        (system, int(first))
        for system, own in zip(systems, firsts, strict=True)
        for first in own[-_panels_each(systems) :]
    ][:MOST_PANELS]
    figure = Figure(
        figsize=(max(0.8 + width / 6.5, 5), 1.1 + 1.75 * len(panels)), layout="constrained"
    )
    plots = figure.subplots(len(panels), squeeze=False)[:, 0]
    shades = _scale(2)
    for plot, (system, first) in zip(plots, panels, strict=True):
        week, weekday = weeks_and_weekdays(system.diary.dates)
        week, days = week - first, system.days
        inside = (week >= 0) & (week < width)
        grid = np.full((7, width), np.nan)
        costs = system.diary.sign * np.log(days["ratio"].to_numpy())
        grid[weekday[inside], week[inside]] = costs[inside]
        edges = np.arange(width + 1) - 0.5, np.arange(8) - 0.5
        plot.pcolormesh(*edges, grid, cmap=_SHADES, norm=shades.norm, edgecolors="white", lw=0.8)
        for marked, marker, label in (
            (days["bad"], "o", "bad day"),
            (days["failed"] + days["timed_out"] > 0, "x", "a run did not finish"),
        ):
            if (shown := inside & marked.to_numpy()).any():
                style = {"color": "black", "mfc": "white", "ms": 4.5, "label": label}
                plot.plot(week[shown], weekday[shown], marker, **style)
        plot.set(ylim=(6.5, -0.5), aspect="equal")
        plot.set_yticks(range(0, 7, 2), [name[:3] for name in WEEKDAYS[::2]])
        months, labels = _months(7 * first - 3, 7 * (first + width) - 4)
        plot.set_xticks(weeks_and_weekdays(months)[0] - first, labels)
        _bare(plot, system.diary.system if len(systems) > 1 else "")
    plots[-1].set_xlabel(f"week ({zone})")
    _key(figure, list(plots), shades, systems[0].diary, "the middle configuration")
    return figure


def together(systems: list[Days], zone: str) -> Figure:
    systems = systems[:MOST_PANELS]
    chosen = [_most(each.verdicts.suffered.sum(axis=1).astype(float)) for each in systems]
    heights = [len(rows) + 3 for rows in chosen]
    figure = Figure(figsize=(11, 1.2 + 0.16 * sum(heights)), layout="constrained")
    plots = figure.subplots(len(systems), squeeze=False, height_ratios=heights)[:, 0]
    first = min(int(each.diary.dates[0]) for each in systems)
    last = max(int(each.diary.dates[-1]) for each in systems)
    shades = _scale(3)
    for plot, system, rows in zip(plots, systems, chosen, strict=True):
        diary = system.diary
        grid = np.full((len(rows), last - first + 1), np.nan)
        lost = (diary.tried > 0) & (diary.bad == diary.tried)
        grid[:, diary.dates - first] = np.where(lost, 10, diary.excess)[rows]
        extent = first - 0.5, last + 0.5, len(rows) - 0.5, -0.5
        plot.imshow(grid, _SHADES, shades.norm, aspect="auto", interpolation="none", extent=extent)
        if len(bad := diary.dates[system.verdicts.bad]):
            plot.plot(bad, np.full(len(bad), -1.1), "v", color="black", ms=3.5, label="bad day")
        plot.set(ylim=(len(rows) - 0.5, -1.7), xlim=extent[:2])
        plot.set_yticks(range(len(rows)), _labels(diary, rows), fontsize=7)
        plot.set_xticks(*_months(first, last))
        _bare(plot, diary.system if len(systems) > 1 else "")
    plots[-1].set_xlabel(f"day ({zone})")
    _key(figure, list(plots), shades, systems[0].diary, "each configuration")
    return figure


def before_against_after(comparisons: list[BeforeAfter]) -> Figure:
    comparisons = comparisons[:MOST_PANELS]
    chosen = [_most(np.abs(np.log(each.rows["ratio"].to_numpy()))) for each in comparisons]
    heights = [len(rows) + 2 for rows in chosen]
    figure = Figure(figsize=(8.5, 0.9 + 0.19 * sum(heights)), layout="constrained")
    plots = figure.subplots(len(chosen), squeeze=False, sharex=True, height_ratios=heights)[:, 0]
    colours = {"better": COLOURS[0], "worse": COLOURS[1], "failing more": COLOURS[3]}
    for plot, each, rows in zip(plots, comparisons, chosen, strict=True):
        table = each.rows.iloc[rows].reset_index(drop=True)
        for verdict, own in table.groupby("verdict"):
            colour = colours.get(str(verdict), GREY)
            plot.hlines(own.index, own["lower"], own["upper"], color=colour)
            label = verdict if verdict in colours else "no sure change"
            plot.plot(own["ratio"], own.index, "o", color=colour, label=label)
        plot.axvline(1, color=GREY, lw=0.8)
        plot.set(xscale="log", ylim=(len(rows) - 0.5, -0.5))
        plot.set_yticks(range(len(rows)), _labels(each.diary, rows), fontsize=7)
        plot.set_title(each.diary.system if len(comparisons) > 1 else "", loc="left")
    low, high = plots[-1].get_xlim()
    step = next((s for s in (0.002, 0.01, 0.02, 0.05, 0.1, 0.25) if high - low < 8 * s), None)
    ticks = np.arange(0, high, step) if step else np.outer(10.0 ** np.arange(-4, 4), [1, 2, 5])
    ticks = ticks[(low <= ticks) & (ticks <= high)]
    plots[-1].set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    plots[-1].xaxis.set_minor_locator(NullLocator())
    plots[-1].set_xlabel(f"{comparisons[0].diary.label}, after {comparisons[0].date} / before")
    _legend(figure)
    return figure


def _most(weights: Floats) -> Ints:
    return np.sort(np.argsort(-weights, kind="stable")[:MOST_ROWS])


def _labels(diary: Diary, rows: Ints) -> list[str]:
    return [shortened(diary.names[row].replace(" = ", "="), 64) for row in rows]


def _months(first: int, last: int) -> tuple[Ints, list[str]]:
    """The first days of up to 14 months between those days, or else the first day itself."""
    days = pd.DatetimeIndex(np.arange(first, last + 1).astype("datetime64[D]"))
    starts = np.flatnonzero(days.day == 1)
    starts = starts[:: 1 + len(starts) // 15] if len(starts) else np.zeros(1, dtype=np.intp)
    years = days.year[starts].to_numpy()
    new_year = np.r_[True, np.diff(years) > 0]
    shown = zip(days[starts], new_year, strict=True)
    return first + starts, [f"{day:%b}" + f"\n{day.year}" * bool(new) for day, new in shown]


def _scale(times: float) -> ScalarMappable:
    return ScalarMappable(Normalize(-np.log(times), np.log(times)), _SHADES)


def _bare(plot: Axes, title: str) -> None:
    plot.spines[:].set_visible(False)
    plot.tick_params(length=0)
    plot.set_title(title, loc="left")


def _key(figure: Figure, plots: list[Axes], shades: ScalarMappable, diary: Diary, of: str) -> None:
    bar = figure.colorbar(shades, ax=plots, location="bottom", shrink=0.5, extend="both", aspect=35)
    costs = np.linspace(*shades.get_clim(), 5)
    bar.set_ticks(list(costs), labels=[f"{times:.2g}" for times in diary.value(costs)])
    whose = f" of {of}" * (len(diary.names) > 1)
    bar.set_label(f"{diary.label}{whose} / its usual (red is worse)")
    _legend(figure)


def _legend(figure: Figure) -> None:
    lines = {str(line.get_label()): line for plot in figure.axes for line in plot.get_lines()}
    if named := {label: line for label, line in lines.items() if not label.startswith("_")}:
        figure.legend(named.values(), named, loc="outside upper center", ncols=4)
