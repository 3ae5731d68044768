"""The findings, tables and figures of `mitigation`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from varimap.analyses.answers import ASKED_FOR
from varimap.analyses.noise.job_wording import beyond_the_trace, cost, first_warnings, with_jobs
from varimap.analyses.result import Result
from varimap.analyses.wording import percent
from varimap.figures.axes import value_axis
from varimap.figures.grids import panels
from varimap.figures.labels import wrapped
from varimap.figures.style import COLOURS, MARKERS
from varimap.study.units import show

_MOST_CASES = 4
_SETTING = ["noise", "space_shared", "period", "utilisation"]
_TIMES = ["interval", "period", "budget", "skew", "max_wait", "location", "scale"]
_TIMES += [f"{which}_{wait}" for which in ("mean", "max") for wait in ("latency", "delay")]


def report(
    result: Result,
    advice: pd.DataFrame,
    policies: pd.DataFrame,
    waits: pd.DataFrame,
    gev: pd.DataFrame,
    warnings: list[str],
    tick: float,
) -> None:
    units = dict.fromkeys(_TIMES, "s")
    caption = "The best reservation for each job, or why there is none."
    result.add_table("advice", advice, caption, units)
    result.add_table(
        "policies", policies, "The application's slowdown, as a ratio of times.", units
    )
    result.add_table(
        "waits", waits, "The latency and delay of the co-located work's pieces.", units
    )
    if len(gev):
        result.add_table("gev", gev, "The GEV of an interval's length on 512 ranks.", units)

    table = with_jobs(policies)
    table = table[table["ranks"] == table.groupby(["noise", "job"])["ranks"].transform("max")]
    numbers = dict.fromkeys(_SETTING[1:], float)
    table = table.astype(numbers).merge(waits.astype(numbers)[[*_SETTING, "max_wait"]], on=_SETTING)
    advice = with_jobs(advice).sort_values("best_effort", ascending=False)
    cases = {}
    for _, row in advice.head(_MOST_CASES).iterrows():
        own = table[(table["noise"] == row["noise"]) & (table["job"] == row["job"])]
        cases[f"{row['noise']}, {row['job']}"] = own
        result.say(" ".join(_compared(own, row)))
        result.say(_advised(row))
        if len(cases) == 1:  # the job that noise costs most
            result.answer("speed", result.findings[-2], ASKED_FOR, "trade_off")
            result.answer("action", result.findings[-1], ASKED_FOR, "trade_off")
    result.warnings += first_warnings([*beyond_the_trace(policies), *warnings])
    if behind := int((~waits["keeps_up"]).sum()):
        result.warn(
            f"With {behind} of the {len(waits)} settings the co-located work falls ever further "
            "behind, so they are left out; `waits.csv` lists them."
        )
    result.warn(_assumed(tick))

    some = f" These are the {_MOST_CASES} worst cases." * (len(advice) > _MOST_CASES)
    caption = "Both sides of each policy, at the greatest size. Each line joins a "
    caption += f"period's utilisations. Under best effort, the work does not wait.{some}"
    periods = list(dict.fromkeys([*advice["period"].dropna(), *table["period"].dropna()]))
    caption += f" Of the periods, {len(COLOURS)} are drawn." * (len(periods) > len(COLOURS))
    result.add_figure(
        "trade_off", partial(_trade_off, cases, sorted(periods[: len(COLOURS)])), caption, "lines"
    )
    if table["skew"].notna().any():
        caption = "Gang scheduling as the clocks drift apart. Dashed lines are without it. "
        caption += "The reservation is shown even where it is not advised."
        result.add_figure("skew", partial(_by_skew, cases), caption + some, "lines")


def _compared(rows: pd.DataFrame, advice: "pd.Series[Any]") -> Iterator[str]:
    plain = rows[rows["policy"] == "best_effort"].iloc[0]
    yield (
        f"{advice['noise']}: under best effort, a job of {advice['size']} with {advice['job']} "
        f"takes {cost(plain)}."
    )
    if len(shared := rows[rows["policy"] == "space_shared"]):
        best = shared.sort_values("slowdown").iloc[0]
        yield (
            f"With one core in {best['space_shared']:.0f} given to the other work it takes "
            f"{cost(best)}, and that work waits for up to {show(best['max_wait'], 's')}."
        )
    if len(gang := rows[rows["policy"] == "gang"]):
        ends = [gang.iloc[at] for at in sorted({0, len(gang) - 1})]
        costs = [f"{cost(row)} at a skew of {show(row['skew'], 's')}" for row in ends]
        yield f"Gang scheduled, it takes {', and '.join(costs)}."


def _advised(row: "pd.Series[Any]") -> str:
    if isinstance(row["reason"], str) and row["reason"]:
        return f"No deadline reservation is recommended: {row['reason']}."
    return (
        f"Of the reservations, use {show(row['budget'], 's')} in every {show(row['period'], 's')} "
        f"({percent(row['utilisation'])}): the job takes {cost(row)}, and the other work waits for "
        f"up to {show(row['max_wait'], 's')}. Start that work with: {row['command']}"
    )


def _assumed(tick: float) -> str:
    noticed = f"at its next tick, of {show(tick, 's')}" if tick else "at once"
    return (
        "Every detour is taken for work that can be scheduled, which interrupts cannot be. "
        f"The kernel is taken to notice a spent budget {noticed}; `tick` sets that."
    )


def _finished(figure: Figure, plots: list[Any], lost: "pd.Series[float]") -> Figure:
    named: dict[str, Any] = {}
    for plot in plots:
        value_axis(plot.yaxis, "time lost", "%", lost, log=bool(lost.min() > 0))
        plot.tick_params(labelbottom=True)
        if not plot.get_subplotspec().is_first_col():
            plot.set_ylabel("")
        handles, labels = plot.get_legend_handles_labels()
        named |= dict(zip(labels, handles, strict=True))
    figure.legend(list(named.values()), list(named), loc="outside right center")
    return figure


def _trade_off(cases: dict[str, pd.DataFrame], periods: list[float]) -> Figure:
    every = pd.concat(cases.values()).query("skew.isna()")
    waits = every["max_wait"][every["policy"] != "best_effort"]
    figure, plots = panels(len(cases))
    for plot, (title, rows) in zip(plots, cases.items(), strict=True):
        plot.set_title(wrapped(title, 30))
        rows = rows[rows["skew"].isna()].assign(lost=lambda own: own["slowdown"] - 1)
        plain = rows["lost"][rows["policy"] == "best_effort"].item()
        plot.axhline(plain, color="k", ls="--", lw=1, label="best effort")
        if len(shared := rows[rows["policy"] == "space_shared"]):
            plot.plot(shared["max_wait"], shared["lost"], "kx", label="space sharing")
        for period, colour, marker in zip(periods, COLOURS, MARKERS, strict=False):
            own, label = rows[rows["period"] == period], f"deadline, {show(period, 's')}"
            plot.plot(own["max_wait"], own["lost"], color=colour, marker=marker, label=label)
        if len(waits):
            log = bool(waits.min() > 0)
            value_axis(plot.xaxis, "other work's longest wait", "s", waits, log=log, ticks=2)
    return _finished(figure, plots, every["slowdown"] - 1)


def _by_skew(cases: dict[str, pd.DataFrame]) -> Figure:
    every = pd.concat(cases.values())
    skews = np.sort(every["skew"].dropna().unique())
    figure, plots = panels(len(cases))
    lines = {"gang": "best effort", "gang_deadline": "the best reservation tried"}
    for plot, (title, rows) in zip(plots, cases.items(), strict=True):
        plot.set_title(wrapped(title, 30))
        for (policy, label), colour, marker in zip(lines.items(), COLOURS, MARKERS, strict=False):
            if not len(own := rows[rows["policy"] == policy]):
                continue
            places = np.searchsorted(skews, own["skew"])
            plot.plot(places, own["slowdown"] - 1, color=colour, marker=marker, label=label)
            alone = rows[rows["skew"].isna()].merge(own[_SETTING].head(1), on=_SETTING)
            plot.axhline(alone["slowdown"].item() - 1, color=colour, ls="--", lw=1)
        plot.set_xticks(range(len(skews)), [show(skew, "s") for skew in skews], rotation=45)
        plot.set_xlabel("skew")
    return _finished(figure, plots, every["slowdown"] - 1)
