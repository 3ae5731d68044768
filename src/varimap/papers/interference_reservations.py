"""The dissertation's section 5.3: how a deadline reservation reshapes the noise."""

from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd

from varimap.analyses.noise.dissertation import Case, dissertation_tables
from varimap.analyses.noise.job_kinds import BulkSynchronous, Conditions
from varimap.analyses.noise.policies import Policy, Scheduled
from varimap.analyses.noise.sources import Profile
from varimap.analyses.wording import percent
from varimap.models.noise.timeline import timeline
from varimap.papers.interference_model import (
    BLOCK,
    GEV_UNITS,
    against_simulation,
    worst_error,
)
from varimap.papers.interference_plots import curves, jobs_table, some, which_jobs
from varimap.papers.page import Page
from varimap.study.units import show

_USUAL = Policy(period=0.01, utilisation=0.03)
_POLICIES = {"best effort": Policy(), "3% of every 10 ms": _USUAL}
# The published location at 100 ms intervals, in seconds.
_BY_PERIOD = {0.01: 0.1035, 0.1: 0.10611, 1.0: 0.14641, 10.0: 0.44749}
_BY_UTILISATION = {0.03: 0.1035, 0.05: 0.10583, 0.1: 0.11195}
# By the interval, the published location under each of the two policies.
_BY_INTERVAL = {
    1e-4: (0.01945, 0.0006),
    1e-3: (0.02125, 0.00166),
    1e-2: (0.04205, 0.01081),
    0.1: (0.19106, 0.10349),
    1.0: (1.23703, 1.03042),
    10.0: (10.50877, 10.30044),
}
_FROM_BLOCKS = f"From 1,000 intervals of {BLOCK} ranks beside PreDatA."


@cache
def _scheduled(profile: str, policy: Policy, seed: int) -> Scheduled:
    return Scheduled(Profile(kind=profile).noise(seed).trace, policy)


def _gev(
    page: Page, name: str, policy: Policy, interval: float, published: float
) -> dict[str, object]:
    row = _scheduled("predata", policy, page.seed).gev(interval, page.seed)
    page.compare(f"{name}: location", published, row["location"], "s")
    return row


def _gev_table(page: Page, rows: list[dict[str, object]], caption: str) -> None:
    units = GEV_UNITS | {"interval": "s", "period": "s", "utilisation": "%"}
    tied = "Where most intervals are equally long, the fit does not converge."
    page.table(pd.DataFrame(rows), f"{_FROM_BLOCKS} {caption} {tied}", units)


def table_5_1(page: Page) -> None:
    rows = [
        {"interval": interval, "policy": name}
        | _gev(page, f"{show(interval, 's')}, {name}", policy, interval, published)
        for interval, locations in _BY_INTERVAL.items()
        for (name, policy), published in zip(_POLICIES.items(), locations, strict=True)
    ]
    _gev_table(page, rows, "They are not smoothed.")


def table_5_2(page: Page) -> None:
    rows = [
        {"period": period} | _gev(page, show(period, "s"), Policy(None, period, 0.03), 0.1, value)
        for period, value in _BY_PERIOD.items()
    ]
    _gev_table(page, rows, "The work takes 100 ms, and the utilisation is 3%.")


def table_5_3(page: Page) -> None:
    rows = [
        {"utilisation": share} | _gev(page, percent(share), Policy(None, 0.01, share), 0.1, value)
        for share, value in _BY_UTILISATION.items()
    ]
    _gev_table(page, rows, "The work takes 100 ms, and the period is 10 ms.")


def _distributions(
    page: Page, policies: dict[str, Policy], intervals: list[float], part: str = ""
) -> None:
    shares = np.linspace(0, 1, 201)
    parts = []
    for interval, (name, policy) in product(intervals, policies.items()):
        lengths = _scheduled("predata", policy, page.seed).lengths(interval, page.seed)
        curve = pd.DataFrame({"length": np.quantile(lengths, shares), "share": shares})
        parts.append(curve.assign(line=name, work=f"{show(interval, 's')} of work"))
    table = pd.concat(parts, ignore_index=True)
    draw = partial(curves, table, "length", "share", "line", "work", log=False)
    page.figure(draw, f"The share of intervals that are no longer. {_FROM_BLOCKS}", part)


def figure_5_5(page: Page) -> None:
    _distributions(page, _POLICIES, list(_BY_INTERVAL))


def _reservations(page: Page, query: str) -> pd.DataFrame:
    rows = some(jobs_table(page, "reservations", "policies"), f"skew.isna() and ({query})")
    settings = zip(rows["utilisation"], rows["period"], strict=True)
    names = [
        f"{percent(u)} of every {show(t, 's')}" if t > 0 else "best effort" for u, t in settings
    ]
    return rows.assign(line=names)


def _by_interval(page: Page, rows: pd.DataFrame, part: str = "") -> None:
    largest = rows.query("ranks == ranks.max()")
    caption = f"The time lost at {largest['size'].iloc[0]}, by the default method and not the GEV."
    page.figure(partial(curves, largest, "interval", "lost", "line"), caption, part)


def figure_5_3(page: Page) -> None:
    rows = _reservations(page, "policy == 'best_effort' or period == 0.01 and utilisation == 0.03")
    _by_interval(page, rows)
    lost = some(rows, "policy == 'deadline' and interval >= 0.1")["lost"].max()
    page.compare("time lost with intervals of 100 ms or more", 0.03, lost, "%")


def _effect(page: Page, query: str, policies: list[Policy]) -> None:
    rows = _reservations(page, query)
    _by_interval(page, rows, "a")
    draw = partial(curves, some(rows, "interval == 0.1"), "ranks", "lost", "line")
    page.figure(draw, "The time lost with intervals of 100 ms.", "b")
    named = {
        f"{percent(p.utilisation or 0)} of every {show(p.period or 0, 's')}": p for p in policies
    }
    _distributions(page, named, [0.1], "c")


def figure_5_6(page: Page) -> None:
    _effect(page, "utilisation == 0.03", [Policy(None, period, 0.03) for period in _BY_PERIOD])


def figure_5_7(page: Page) -> None:
    _effect(page, "period == 0.01", [Policy(None, 0.01, share) for share in _BY_UTILISATION])


def figure_5_8(page: Page) -> None:
    rows = _reservations(page, "policy == 'deadline' and ranks == ranks.max()")
    rows["line"] = [f"a period of {show(period, 's')}" for period in rows["period"]]
    rows["panel"] = [f"a utilisation of {percent(share)}" for share in rows["utilisation"]]
    caption = f"The time lost at {rows['size'].iloc[0]}, by the default method and not the GEV."
    page.figure(partial(curves, rows, "interval", "lost", "line", "panel"), caption)


def figure_5_9(page: Page) -> None:
    table = pd.DataFrame(
        _scheduled("bonds", Policy(None, period, share), page.seed).summary()
        for period in _BY_PERIOD
        for share in _BY_UTILISATION
    ).rename(columns={"mean_delay": "delay", "mean_latency": "latency"})
    table["line"] = [f"a utilisation of {percent(share)}" for share in table["utilisation"]]
    waits = table.melt(["period", "line"], ["delay", "latency"], "kind", "wait").query("wait > 0")
    caption = "How long a piece of Bonds waits to start (latency), and after that (delay)."
    page.figure(
        partial(curves, waits, "period", "wait", "line", "kind"), f"{caption} Zeros are left out."
    )


def figure_5_4(page: Page) -> None:
    """Each application is simplified: every rank does the slowest rank's work in an interval."""
    work, parts = jobs_table(page, "costs", "work"), []
    ranks = sorted(page.result("costs").tables["slowdown"]["ranks"].unique().tolist())
    for name, policy in _POLICIES.items():
        trace, cases = _scheduled("predata", policy, page.seed).detours, []
        for label, own in work.groupby("job", sort=False):
            job = BulkSynchronous({"job": str(label)}, own[["length"]].to_numpy(), 0.0)
            rows = pd.DataFrame(job.slowdowns(Conditions(trace, page.seed), ranks, []))
            cases.append(Case(rows, job.columns | {"policy": name}, job.work))
        tables = dissertation_tables(timeline(trace), cases, page.seed, BLOCK, 0.6, 0.0, 0.0)
        parts += [methods for methods, _ in tables]
    rows = pd.concat(parts, ignore_index=True)
    against_simulation(page, rows, "gev_emma", "policy", which_jobs(work))
    reserved = rows[rows["policy"] != "best effort"]
    page.compare(
        "worst error under the reservation", "under 3.2%", worst_error(reserved, "gev_emma"), "%"
    )
