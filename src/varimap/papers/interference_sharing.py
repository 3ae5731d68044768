"""The dissertation's exhibits on sharing a node: chapter 3, and Figures 5.1 and 5.2."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from varimap.analyses.wording import percent
from varimap.papers.interference_plots import curves, jobs_table, some, which_jobs
from varimap.papers.page import Page
from varimap.study.units import show

_TABLE_3_1 = {
    "predata": (0.0244, 460.2e-6, 18904.8e-6),
    "bonds": (0.0280, 722.5e-6, 25810.4e-6),
    "volta": (0.0443, 14.0e-6, 316.2e-6),
    "chester": (0.0007, 1.5e-6, 2282.6e-6),
    "redsky": (0.0063, 2.7e-6, 435.5e-6),
    "muzia": (0.0004, 1.5e-6, 3979.5e-6),
}
_STATISTICS = {"overhead": "%", "mean_duration": "s", "mean_interarrival": "s"}
_POLICIES = {
    "best_effort": "time sharing",
    "gang": "time sharing, coordinated",
    "deadline": "reservation",
    "gang_deadline": "reservation, coordinated",
}
_OTHER_JOBS = "its applications and bursts differ"


def table_3_1(page: Page, role: str = "sources") -> None:
    table = page.result(role).tables["noise"][["noise", *_STATISTICS]]
    page.table(
        table, "A source that the dissertation does not name is a measured trace.", _STATISTICS
    )
    for _, row in table[table["noise"].isin(list(_TABLE_3_1))].iterrows():
        for (name, unit), value in zip(_STATISTICS.items(), _TABLE_3_1[row["noise"]], strict=True):
            if name != "mean_interarrival":  # it follows from the other two
                page.compare(f"{row['noise']}: {name}", value, row[name], unit, "by construction")


def figure_3_1(page: Page, role: str = "sources") -> None:
    page.take_figure(role, "detours")


def _by_policy(page: Page, policies: list[str]) -> pd.DataFrame:
    table = some(jobs_table(page, "policies", "policies"), f"policy in {policies} and not skew > 0")
    shared = table["space_shared"].astype(float).map("space sharing, 1 core in {:.0f}".format)
    table = table.assign(
        line=table["policy"].map(_POLICIES).fillna(shared),
        case=table["job"] + ", " + table["noise"],
    )
    caption = f"The time lost under each policy. {which_jobs(table)}"
    page.figure(partial(curves, table, "ranks", "lost", "line", "case"), caption)
    return table.query("ranks == ranks.max()")


def figure_3_2(page: Page) -> None:
    table = _by_policy(page, ["best_effort", "gang", "space_shared"])
    page.compare(
        "most time lost to time sharing", "almost 1,600%", table["lost"].max(), "%", _OTHER_JOBS
    )
    for cores, published in ((16, 0.0667), (32, 0.0323)):
        lost = some(table, f"space_shared == {cores}")["lost"].max()
        page.compare(f"time lost with 1 core in {cores} given away", published, lost, "%")
    gang = some(table, "policy == 'gang' and noise == 'bonds'")["lost"].max()
    page.compare("time lost to Bonds, coordinated", 0.028, gang, "%")


def figure_5_1(page: Page) -> None:
    table = _by_policy(page, ["deadline", "gang", "gang_deadline", "space_shared"])
    by_job = some(table, "policy == 'deadline'").groupby("job")["lost"].max()
    page.compare("time lost by the most sensitive job", 0.10, by_job.max(), "%", _OTHER_JOBS)
    page.compare("time lost by the least sensitive job", "under 4%", by_job.min(), "%")


def spacing(page: Page) -> None:
    """Whether the time between collectives can explain the 10% that LAMMPS Crack lost."""
    usual = "policy == 'deadline' and period == 0.01 and utilisation == 0.03"
    table = jobs_table(page, "spacing", "policies").query("ranks == ranks.max()")
    rows = some(table, f"policy == 'best_effort' or {usual}").sort_values("interval")
    rows["line"] = rows["policy"].map(_POLICIES)
    caption = f"At {rows['size'].iloc[0]}, with 3% of every 10 ms reserved. {which_jobs(rows)}"
    page.figure(partial(curves, rows, "interval", "lost", "line", "noise"), caption)
    columns = ["job", "noise", "interval", "policy", "lost"]
    page.table(rows[columns], caption, {"interval": "s", "lost": "%"})

    worst = some(rows, "lost > 0").pivot_table("lost", "interval", "policy", "max").dropna()
    shortest, reserved = worst.index[0], worst["deadline"]
    page.compare("time lost with the shortest intervals", 0.10, reserved.iloc[0], "%")
    if not reserved.min() <= 0.10 <= reserved.max():
        return
    logs = worst.reset_index().apply(np.log).sort_values("deadline")
    interval, shared = (
        float(np.exp(np.interp(np.log(0.10), logs["deadline"], logs[name])))
        for name in ("interval", "best_effort")
    )
    note = "The dissertation's text does not give it."
    page.compare("time between collectives at which 10% is lost", None, interval, "s", note)
    page.compare("time lost there to time sharing", "almost 1,600%", shared, "%", _OTHER_JOBS)
    page.say(
        f"the reservation costs {percent(reserved.iloc[0])} with a collective every "
        f"{show(shortest, 's')}, and the dissertation's 10% with one every {show(interval, 's')}."
    )


def _by_skew(page: Page, policy: str, alone: str) -> pd.DataFrame:
    table = jobs_table(page, "policies", "policies").query("ranks == ranks.max()")
    rows = some(table, f"policy == '{policy}'")
    free = table[table["policy"] == alone].merge(rows[["noise", "job", "period"]].drop_duplicates())
    rows = pd.concat([rows, free], ignore_index=True)
    page.figure(
        partial(_skew_curves, rows),
        f"At {rows['size'].iloc[0]}, as the clocks part. {which_jobs(rows)}",
    )
    return rows


def _skew_curves(rows: pd.DataFrame) -> Figure:
    # The skews are spaced evenly, as a log scale could show neither zero nor no coordination.
    places = rows["skew"].rank(method="dense", na_option="bottom")
    figure = curves(rows.assign(skew=places), "skew", "lost", "job", "noise", log=False)
    skews = [show(skew, "s") for skew in sorted(rows["skew"].dropna().unique())]
    for plot in figure.axes:
        plot.set_xticks(range(1, len(skews) + 2), [*skews, "any"], rotation=60)
        plot.set_xlabel("skew")
    return figure


def figure_3_3(page: Page) -> None:
    rows = some(_by_skew(page, "gang", "best_effort"), "noise == 'bonds'")
    worst = rows.groupby("skew")["lost"].max()
    bearable = worst[worst < 0.1].index.max()
    page.compare(
        "greatest skew at which every job loses under 10%", 0.01, bearable, "s", _OTHER_JOBS
    )


def figure_5_2(page: Page) -> None:
    _by_skew(page, "gang_deadline", "deadline")


def figure_3_4(page: Page) -> None:
    work = jobs_table(page, "costs", "work").groupby("job", sort=False)["length"]
    table = work.agg(["count", "min", "mean", "max"]).reset_index()
    caption = f"The work between collectives. {which_jobs(jobs_table(page, 'costs', 'work'))}"
    page.table(table, caption, dict.fromkeys(("min", "mean", "max"), "s"))
    page.figure(partial(_work_ranges, table), f"{caption} Figure 3.3 is its other half.")


def _work_ranges(table: pd.DataFrame) -> Figure:
    ranges = table.melt("job", ["min", "mean", "max"], "which", "length")
    ranges["place"] = pd.factorize(ranges["job"])[0]
    figure = curves(ranges, "place", "length", "which", log=False)
    plot = figure.axes[0]
    for line in plot.lines:
        line.set(linestyle="", markersize=7)
    plot.set_xticks(range(len(table)), list(table["job"]))
    plot.set(xlabel="", xlim=(-0.5, len(table) - 0.5))
    return figure
