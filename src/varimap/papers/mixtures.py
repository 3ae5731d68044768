"""Xu et al., JPDC 2020: mixture distributions of I/O throughput."""

import time
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from varimap.analyses.base import NotEnoughData
from varimap.analyses.configurations import Configurations, group_numbers
from varimap.analyses.mixtures.each import observed
from varimap.analyses.mixtures.figures import Example, histograms
from varimap.analyses.wording import percent
from varimap.figures.axes import level_axis, value_axis
from varimap.figures.grids import panels
from varimap.figures.labels import level_text, levels_of
from varimap.figures.style import COLOURS, GREY
from varimap.models.distributions.families import FAMILIES
from varimap.models.distributions.mixture import Mixture, find_modes
from varimap.models.stats.groups import Floats, Ints
from varimap.papers.base import Item, Paper
from varimap.papers.page import Page
from varimap.tables.runs import Factor

_CONFIGURATIONS = 22734
_LEVELS = {"frequency": 7, "threads": 9, "file_size": 10, "record_size": 13, "mode": 6}
_SECONDS_FOR_ALL = 537
_FAMILY_SHARES = dict(zip(FAMILIES, [0.237, 0.078, 0.131, 0.263, 0.147, 0.144], strict=True))
_COMPONENT_SHARES = [0.298, 0.396, 0.130, 0.086, 0.091]
_TABLE_6 = {
    "frequency": 3.5e9,
    "file_size": 4096,
    "record_size": 4096,
    "threads": 1,
    "mode": "initial_writers",
}
_TABLE_7 = {"pi_1": 0.03977, "mu_1": 1.6023, "sigma_1": 2.3462, "mu_2": -0.06634, "sigma_2": 0.8376}
_TIMED = 50
_STAND_IN = "The paper's runs are not public; other IOzone runs stand in, so the numbers differ."


def _levels(page: Page) -> None:
    runs = page.runs("design")
    points, rows = Configurations(runs).points, []
    page.compare("configurations", _CONFIGURATIONS, len(points))
    for name, factor in runs.schema.factors.items():
        levels = [level_text(level, factor.unit) for level in levels_of(points[name])]
        rows.append({"factor": name, "count": len(levels), "levels": ", ".join(levels)})
        page.compare(f"levels of {name}", _LEVELS.get(name), len(levels))
    page.table(pd.DataFrame(rows), "The factors and their levels.")


def _pairs(page: Page) -> None:
    runs = page.runs("design")
    factors = {name: each for name, each in runs.schema.factors.items() if not each.categorical}
    if len(factors) < 2:
        raise NotEnoughData("The design has fewer than two numeric factors.")
    caption = "The pairs of levels that were measured. Levels are evenly spaced."
    page.figure(partial(_draw_pairs, runs.frame, factors), caption)


def _draw_pairs(frame: pd.DataFrame, factors: dict[str, Factor]) -> Figure:
    figure = Figure(figsize=(10, 9), layout="constrained")
    grid = figure.subplots(len(factors), len(factors), sharex="col", sharey="row")
    for row, y in enumerate(factors):
        for column, x in enumerate(factors):
            plot = grid[row, column]
            pairs = frame[list({x, y})].drop_duplicates()
            places = []
            for axis, name in ((plot.xaxis, x), (plot.yaxis, y)):
                levels = levels_of(frame[name])
                level_axis(axis, name, factors[name], levels, evenly=True)
                places.append(np.searchsorted(levels, pairs[name]))
            if x == y:
                plot.text(0.5, 0.5, x, transform=plot.transAxes, ha="center", size="large")
            else:
                plot.plot(*places, "o", color=COLOURS[0], ms=3)
            plot.label_outer()
    return figure


def _simulated(page: Page) -> None:
    random, examples = np.random.default_rng(page.seed), []
    for count in range(2, 6):
        means = 10 + 5 * np.arange(count) + random.uniform(-0.5, 0.5, count)
        mixture = Mixture(
            "normal", random.dirichlet([8] * count), means, random.uniform(0.6, 1.2, count)
        )
        values = mixture.quantile(random.uniform(size=1000))
        examples.append(Example("", values, [mixture], len(find_modes(mixture))))
    caption = "1,000 draws from normal mixtures of 2 to 5 components. The line is the true mixture."
    page.figure(partial(histograms, examples, "value", ""), caption)


def _timings(page: Page) -> None:
    from varimap.models.distributions.mixture_fit import fit_mixture, fits_in_turn

    runs = page.runs("stand_in_runs")
    samples = [
        sample.values
        for sample in observed(Configurations(runs), runs.schema.metric(None))
        if not sample.obstacle and sample.values.min() > 0 and len(np.unique(sample.values)) >= 10
    ]
    if not samples:
        raise NotEnoughData("No configuration has enough distinct, positive values.")
    fit_mixture(samples[0])  # compiles
    rows = []
    for number in np.random.default_rng(page.seed).permutation(len(samples))[:_TIMED]:
        start = time.process_time()
        for fit in fits_in_turn(samples[number], FAMILIES, 5):
            rows.append((fit.family, len(fit.weights), (now := time.process_time()) - start))
            start = now
    times = pd.DataFrame(rows, columns=["family", "components", "seconds"])
    table = times.groupby(["family", "components"], sort=False)["seconds"].agg(["mean", "std"])
    caption = (
        f"Processor time of each fit on this machine, over {min(len(samples), _TIMED)} "
        "configurations. A fit starts from the one with a component fewer."
    )
    page.table(table.reset_index(), caption, {"mean": "s", "std": "s"})
    total = float(table["mean"].sum())
    page.compare("time for all 30 fits", _SECONDS_FOR_ALL, total, "s", "Timed on this machine.")


def _families(page: Page) -> None:
    tables = page.result("stand_in").tables
    candidates = tables["candidates"]
    factors = list(candidates.columns.drop(["family", "components", "bic"]))
    configuration = pd.Series(group_numbers(candidates, factors))
    lowest = candidates["bic"].groupby([configuration, candidates["family"]]).min().unstack()
    counts = tables["mixtures"]["family"].value_counts().reindex(FAMILIES, fill_value=0)
    table = pd.DataFrame(
        {
            "sum_of_best_bic": lowest.dropna().sum().reindex(FAMILIES),
            "count": counts,
            "share": counts / counts.sum(),
        }
    )
    caption = "How often each family fits best. BIC is in base units, not the paper's z-scores."
    page.table(table.rename_axis("family").reset_index(), caption, {"share": "%"})
    for family, share in table["share"].items():
        page.compare(f"best fitted by {family}", _FAMILY_SHARES[str(family)], share, "%")


def _components(page: Page) -> None:
    fitted = page.result("stand_in").tables["mixtures"].dropna(subset="family")
    counts = fitted["components"].value_counts().reindex(range(1, 6), fill_value=0)
    shares = (counts / len(fitted)).to_numpy(dtype=float)
    table = pd.DataFrame({"components": range(1, 6), "count": list(counts), "share": shares})
    page.table(table, "How often each number of components fits best.", {"share": "%"})
    for count, (paper, ours) in enumerate(zip(_COMPONENT_SHARES, shares, strict=True), start=1):
        page.compare(f"best with k = {count}", paper, float(ours), "%")
    page.say(
        f"a mixture fits best in {percent(1 - shares[0])} of {len(fitted):,} configurations (the "
        f"paper: 70% of {_CONFIGURATIONS:,}). The paper calls those multimodal; here "
        f"{percent((fitted['modes'] > 1).mean())} have several modes."
    )


def _configuration(page: Page) -> None:
    runs = page.runs("design")
    columns = [*_TABLE_6, "runs_made"]
    chosen = runs.frame.reindex(columns=columns)
    chosen = chosen[(chosen[list(_TABLE_6)] == pd.Series(_TABLE_6)).all(axis=1)]
    if chosen.empty:
        raise NotEnoughData("The design is not the paper's own list.")
    page.table(chosen, "The configuration of the example.", runs.schema.units)
    page.compare("runs", 900, float(chosen["runs_made"].iloc[0]))


def _example(page: Page) -> Mixture:
    """The paper numbers the lighter component first."""
    parts = page.result("example").tables["components"].sort_values("weight")
    if list(parts["family"]) != ["normal", "normal"]:
        raise NotEnoughData("The example is not one configuration with two normal components.")
    return Mixture("normal", parts["weight"], parts["location"], parts["scale"])


def _parameters(page: Page) -> None:
    from varimap.models.distributions.mixture_fit import fit_mixture

    mixture = _example(page)
    values = [mixture.weights[0], *np.c_[mixture.locations, mixture.scales].ravel()]
    ours = dict(zip(_TABLE_7, map(float, values), strict=True))
    page.table(pd.DataFrame([ours]), "Two normal components, fitted to the z-scores.")
    for name, value in ours.items():
        page.compare(name, _TABLE_7[name], value)
    runs = page.runs("example_runs")
    free = fit_mixture(runs.frame[runs.schema.metric(None)])
    gain = page.result("example").tables["mixtures"]["bic"].iloc[0] - free.bic
    note = f"Left free, our fit lowers BIC by {gain:.0f}."
    page.compare("components that BIC chooses", 2, len(free.weights), note=note)


def _errors(page: Page) -> None:
    mixture, n = _example(page), np.arange(1, 901)
    errors = mixture.scaled_error([[0.1], [0.9]], n)
    for level, row in zip((0.1, 0.9), errors, strict=True):
        page.compare(f"scaled error of the {level} quantile, n = 1", None, float(row[0]))
    caption = "The scaled error against the runs. The lower quantile of z-scores is negative."
    page.figure(partial(_draw_errors, n, errors), caption)
    total = np.abs(errors).sum(axis=0)
    note = "It is 1/sqrt(n) for any data, so it cannot choose a sample size."
    for runs, paper in ((40, 0.158), (250, 0.0632)):
        page.compare(f"error left at n = {runs}", paper, total[runs - 1] / total[0], "%", note)


def _draw_errors(runs: Ints, errors: Floats) -> Figure:
    figure, (plot,) = panels(1)
    for level, row in zip((0.1, 0.9), errors, strict=True):
        plot.plot(runs, row, label=f"{level} quantile")
    plot.axhline(0, color=GREY, lw=0.8)
    value_axis(plot.xaxis, "runs", "", runs, log=False)
    value_axis(plot.yaxis, "standard error over the quantile", "", errors, log=False)
    plot.legend()
    return figure


def _histograms(page: Page) -> None:
    page.take_figure("stand_in", "fits")


def _cdfs(page: Page) -> None:
    page.take_figure("stand_in", "cdfs")


class MixturesPaper(Paper):
    citation = (
        'Xu et al., "Modeling I/O performance variability in high-performance computing systems '
        'using mixture distributions", JPDC 2020'
    )
    experiments = ("design", "example_runs", "stand_in_runs")
    analyses = {"stand_in": "mixtures", "example": "mixtures"}
    items = (
        Item("Figure 1", "typical histograms", "stand-in", ["stand_in"], _histograms, _STAND_IN),
        Item("Figure 2", "the design", "public data", ["design"], _pairs),
        Item(
            "Figure 3",
            "samples of normal mixtures",
            "simulation",
            make=_simulated,
            note="The paper gives no parameters, so ours are drawn from the study's seed.",
        ),
        Item("Figure 4", "a flow chart of the method", "no data", note="`sample_size` follows it."),
        Item("Figure 5", "fitted distributions", "stand-in", ["stand_in"], _cdfs, _STAND_IN),
        Item("Figure 6", "scaled error against runs", "public data", ["example"], _errors),
        Item("Table 1", "factors and levels", "public data", ["design"], _levels),
        Item(
            "Table 2", "the six densities", "no data", note="They are the `families` of `mixtures`."
        ),
        Item("Table 3", "time to fit", "stand-in", ["stand_in_runs"], _timings, _STAND_IN),
        Item("Table 4", "the best family", "stand-in", ["stand_in"], _families, _STAND_IN),
        Item(
            "Table 5", "the number of components", "stand-in", ["stand_in"], _components, _STAND_IN
        ),
        Item("Table 6", "the example's settings", "public data", ["design"], _configuration),
        Item(
            "Table 7", "the example's fit", "public data", ["example", "example_runs"], _parameters
        ),
    )
