"""The dissertation's chapter 4: its extreme-value model against simulation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from varimap.analyses.wording import percent
from varimap.models.distributions.gev import EMMA_LEVEL, fit_gev
from varimap.models.noise.trace import Floats
from varimap.papers.interference_plots import (
    ANALYTICS,
    curves,
    jobs_table,
    some,
    which_jobs,
)
from varimap.papers.page import Page
from varimap.study.units import show

BLOCK, BLOCKS = 512, 1000
GEV_UNITS = {"location": "s", "scale": "s"}
_RANKS = BLOCK * 2 ** np.arange(6)


@dataclass(frozen=True)
class Work:
    """Random work between barriers, with no noise."""

    parameter: str
    quantile: Callable[[Floats], Floats]
    """The work's quantile function when the parameter is 1."""
    published: dict[float, tuple[float, float, float]]
    """By the parameter: the GEV's shape, location and scale."""
    error: str

    def maxima(self, size: float, ranks: int, count: int, seed: int) -> Floats:
        rng = np.random.default_rng([seed, ranks])
        return size * self.quantile(rng.random(count) ** (1 / ranks))

    def table(self, page: Page) -> None:
        rows = []
        for size, published in self.published.items():
            fit = fit_gev(self.maxima(size, BLOCK, BLOCKS, page.seed))
            ours = {"shape": fit.shape, "location": fit.location, "scale": fit.scale}
            rows.append({self.parameter: size, **ours})
            for (name, value), theirs in zip(ours.items(), published, strict=True):
                page.compare(f"{show(size, 's')}: {name}", theirs, value, GEV_UNITS.get(name, ""))
        caption = f"From {BLOCKS:,} intervals of {BLOCK} ranks."
        page.table(pd.DataFrame(rows), caption, GEV_UNITS | {self.parameter: "s"})

    def figure(self, page: Page) -> None:
        size = max(self.published)
        fit = fit_gev(self.maxima(size, BLOCK, BLOCKS, page.seed))
        lengths = {
            "true mean": [
                self.maxima(size, n, 1000 * BLOCKS, page.seed).mean() for n in _RANKS.tolist()
            ],
            "GEV, EMMA": [fit.emma(n / BLOCK) for n in _RANKS],
            "GEV, exact mean": [fit.expected_max(n / BLOCK) for n in _RANKS],
            "EMMA, family known": list(size * self.quantile(EMMA_LEVEL ** (1 / _RANKS))),
        }
        table = pd.DataFrame({"ranks": _RANKS, **lengths}).melt("ranks", None, "method", "length")
        caption = (
            f"The mean interval, for a {self.parameter.replace('_', ' ')} of {show(size, 's')}."
        )
        page.figure(partial(curves, table, "ranks", "length", "method"), caption)
        for method in ("GEV, EMMA", "GEV, exact mean"):
            error = abs(lengths[method][-1] / lengths["true mean"][-1] - 1)
            published = self.error if method == "GEV, EMMA" else None
            page.compare(f"error at {_RANKS[-1]:,} ranks: {method}", published, error, "%")


EXPONENTIAL = Work(
    "mean",
    lambda share: -np.log1p(-share),
    {0.01: (0.01, 0.0622576, 0.009755), 0.04: (0.01, 0.248757, 0.039019)}
    | {0.16: (0.01, 0.994806, 0.1560348)},
    "under 1.3%",
)
PARETO = Work(
    "pareto_scale",
    lambda share: (1 - share) ** (-1 / 3),
    {0.01: (0.37, 0.080662, 0.027218), 0.02: (0.37, 0.161131, 0.054451)}
    | {0.04: (0.37, 0.322158, 0.108891)},
    "under 2.8%",
)


def against_simulation(page: Page, rows: pd.DataFrame, method: str, line: str, more: str) -> None:
    rows = rows.assign(lost=(rows[method] - 1).where(rows[method] > 1), mark=rows["simulation"] - 1)
    name = "hybrid" if method == "hybrid" else "GEV"
    caption = f"Lines are the {name} model, where it has a finite mean; crosses are simulated."
    page.figure(
        partial(curves, rows, "ranks", "lost", line, "job", marks="mark"), f"{caption} {more}"
    )


def worst_error(rows: pd.DataFrame, method: str) -> float | str:
    """The method's greatest relative error against the simulation, at the most ranks."""
    rows = rows[rows["ranks"] == rows["ranks"].max()]
    errors = (rows[method] / rows["simulation"] - 1).abs()
    if errors.isna().any():
        return f"no estimate in {errors.isna().sum()} of {len(errors)} cases"
    return float(errors.max())


def _compare_errors(page: Page, what: str, rows: pd.DataFrame, method: str, published: str) -> None:
    page.compare(f"worst error{what}", published, worst_error(rows, method), "%")
    page.compare(
        f"worst error{what}, order statistic", None, worst_error(rows, "order_statistic"), "%"
    )


def figure_4_5(page: Page, role: str = "benchmark") -> None:
    table = jobs_table(page, role, "methods")
    against_simulation(page, table, "gev_emma", "noise", "")
    # The dissertation, too, leaves out the checkpoint's short intervals.
    _compare_errors(page, " at 100 ms", some(table, "interval == 0.1"), "gev_emma", "under 3.9%")
    short = some(table, "interval == 0.0001 and noise != 'checkpoint'")
    _compare_errors(page, " at 100 µs", short, "gev_emma", "30% or less")
    errors = [(table[m] / table["simulation"] - 1).abs() for m in ("gev_emma", "order_statistic")]
    at_scale = [each[table["ranks"] == table["ranks"].max()].max() for each in errors]
    page.say(
        f"at {table['ranks'].max():,} ranks, the GEV model is up to {percent(at_scale[0])} from "
        f"the simulation, and the order statistic up to {percent(at_scale[1])}."
    )


def figure_4_6(page: Page) -> None:
    rows = some(jobs_table(page, "benchmark", "methods"), "interval == 0.1 and noise == 'gaussian'")
    families = {
        name: name.removeprefix("emma_") for name in rows.columns if name.startswith("emma_")
    }
    table = rows.rename(columns=families).melt(
        "ranks", [*families.values(), "simulation"], "family"
    )
    draw = partial(curves, table.assign(lost=table["value"] - 1), "ranks", "lost", "family")
    page.figure(draw, "Intervals of 100 ms, under the Gaussian profile.")
    best = min(families, key=lambda name: (rows[name] - rows["simulation"]).abs().mean())
    page.compare("the family that comes closest", "rayleigh", families[best])


def figure_4_7(page: Page) -> None:
    rows = jobs_table(page, "benchmark", "slowdown").query("ranks == ranks.max()")
    caption = f"The default answer at {rows['size'].iloc[0]}; Figure 4.5 has the GEV model's."
    page.figure(partial(curves, rows, "interval", "lost", "noise"), caption)


def figure_4_8(page: Page) -> None:
    work = jobs_table(page, "costs", "work")
    draw = partial(curves, work, "number", "length", "job", "job", log=False)
    page.figure(draw, f"The work between collectives, in order. {which_jobs(work)}")


def _on_applications(
    page: Page, noises: str, method: str, published: str, role: str = "costs"
) -> None:
    rows = some(jobs_table(page, role, "methods"), noises)
    against_simulation(page, rows, method, "noise", which_jobs(rows))
    _compare_errors(page, "", rows, method, published)


def figure_4_9(page: Page, role: str = "costs") -> None:
    _on_applications(
        page, f"noise not in {[*ANALYTICS, 'checkpoint']}", "gev_emma", "under 3.2%", role
    )


def figure_4_10(page: Page) -> None:
    _on_applications(page, f"noise in {ANALYTICS}", "gev_emma", "under 3.2%")


def figure_4_11(page: Page) -> None:
    _on_applications(page, "noise == 'checkpoint'", "gev_emma", "fails for short intervals")


def figure_4_12(page: Page) -> None:
    _on_applications(page, "noise == 'checkpoint'", "hybrid", "better than Figure 4.11")


def messages(page: Page) -> None:
    page.take_figure("messages", "methods")
