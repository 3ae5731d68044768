"""Which factors drive a metric's mean and its variability, and by how much."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import Configurations
from varimap.analyses.effects.verdicts import drivers
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.wording import listed, percent, spoken
from varimap.errors import InputError
from varimap.figures.axes import shortened, wants_log
from varimap.figures.style import COLOURS
from varimap.models.stats.groups import Groups
from varimap.study.statistic import statistic_name
from varimap.tables.runs import Layout

_MOST_BARS = 14
_TOTAL_TIME = "harmonic_mean"
_COLUMNS = ["response", "scale", "term", "order", "df", "sum_of_squares", "f", "p"]
_COLUMNS += ["eta_squared", "omega_squared", "note", "verdict"]


class Effects(Analysis):
    """First- and second-order ANOVA of the mean and of the variability, with effect sizes."""

    metric: str | None = None
    """The metric to explain. Left out: the experiment's first."""
    scale: Literal["auto", "linear", "log"] = "auto"
    """The scale of the mean. On `log`, factors that multiply the metric do not count as
    interacting. `auto` takes it when all values are positive and the means span 30-fold."""

    @classmethod
    def defaults(cls, layout: Layout) -> dict[str, dict[str, Any]]:
        has_error = layout.runs > 1 or layout.configurations > len(layout.factors) + 2
        return {"effects": {}} if layout.factors and layout.configurations > 1 and has_error else {}

    def check(self, layouts: Mapping[str, Layout]) -> None:
        super().check(layouts)
        layout = layouts[self.experiment]
        layout.metric(self.metric)
        # With `campaign: all` the campaigns are a factor.
        if self.campaign != "all" and (not layout.factors or layout.configurations == 1):
            raise InputError(
                f"'effects' needs a factor that varies, and '{self.experiment}' has none",
                key="method",
            )

    def fit(self, inputs: Inputs, folder: Folder) -> None:
        from varimap.analyses.effects.model import anova_table, of_mean, of_spread  # loads SciPy
        from varimap.analyses.effects.settings import failing_levels, failing_sentence

        runs, failing = inputs.runs(), failing_levels(inputs.tries())
        metric, configurations = runs.layout.metric(self.metric), Configurations(runs)
        groups = configurations.groups(metric)
        if not len(groups.values):
            raise NotEnoughData(f"No run gave a value for {metric}.")
        positive = bool(groups.values.min() > 0)
        if self.scale == "log" and not positive:
            raise NotEnoughData(f"A log scale needs positive values, and {metric} has others.")
        log = self.scale == "log" or (self.scale == "auto" and positive and wants_log(groups.mean))
        tables, facts, gaps = list[pd.DataFrame](), {}, []
        spreads = ["std", "cv"] if groups.values.min() >= 0 else ["std"]
        responses = {"mean": of_mean(groups, log=log)}
        about = runs.layout.metrics[metric]
        if positive and about.better == "higher" and about.fixed != "duration":
            # A rate's mean hardly feels a run that crawls. The time for a unit of work does.
            times = Groups(1 / groups.values, groups.group, groups.size, groups.block)
            lost = (groups.mean * times.mean)[groups.count > 0]
            if lost.max() > 1.05 * lost.min():
                responses[_TOTAL_TIME] = of_mean(times, log=True)
        if groups.count.max() > 1:
            responses |= {name: of_spread(groups, name) for name in spreads}
        for response, observed in responses.items():
            try:
                table, model = anova_table(observed, configurations, runs.layout)
            except NotEnoughData as why:
                gaps.append(f"The {_name(response)} of {metric} has no ANOVA, as {why}.")
                continue
            if response == _TOTAL_TIME and tables and _factors(table) <= _factors(tables[0]):
                continue
            scale = "log" if log or response != "mean" else "linear"
            tables.append(table.assign(response=response, scale=scale)[_COLUMNS])
            facts[response] = model
        if not tables and failing.empty:
            raise NotEnoughData(gaps[0])
        if groups.count.max() == 1:
            gaps.append("With one run a configuration, nothing can be said of variability.")
        elif "std" in facts and (flat := int(np.sum((groups.count > 0) & ~(groups.std > 0)))):
            gaps.append(
                f"The ANOVA of variability leaves out the configurations with one run, or with "
                f"equal runs: {flat:,} of {len(configurations):,}."
            )
        table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_COLUMNS)
        hidden = table["term"].isin(failing["term"]) & (table["verdict"] != "real")
        folder.write("effects", table.assign(verdict=table["verdict"].mask(hidden, "bad runs")))
        folder.write("failing", failing)
        said = failing_sentence(failing) if len(failing) else ""
        folder.keep_facts("models", {"responses": facts, "gaps": gaps, "failing": said})

    def plot(self, folder: Folder, findings: Findings) -> None:
        metric, table = spoken(folder.layout.metric(self.metric)), folder.read("effects")
        models = folder.facts("models")
        parts = {str(name): part for name, part in table.groupby("response", sort=False)}
        failing = list(folder.read("failing")["term"].unique())
        if failing:
            findings.say(models["failing"])
        for response, part in parts.items():
            subject = f"{_name(response)} of {metric}" + " in finished runs" * bool(failing)
            blocks = models["responses"][response]["blocks"]
            findings.say(drivers(part, subject, failing, blocks=blocks))
            ranked = part.sort_values("eta_squared", ascending=False, kind="stable")
            columns = ["term", "eta_squared", "omega_squared", "df", "f", "p", "verdict", "note"]
            ranked = ranked.sort_values("order", key=lambda order: order == 0, kind="stable")
            shown = ranked[columns if ranked["note"].any() else columns[:-1]]
            folder.keep(f"shown-{response}", shown)
            findings.table(
                f"shown-{response}",
                f"ANOVA of the {subject}, on a {part['scale'].iloc[0]} scale (effects.csv). Eta "
                "squared is a term's share of the variation; omega squared discounts noise.",
                {"eta_squared": "%", "omega_squared": "%"},
            )
        caption = (
            f"The share of the variation in {metric}'s mean and variability that each factor "
            "(blue) or pair of factors (orange) explains. The rest is noise, higher interactions "
            "and, in an unbalanced design, what the factors share."
        )
        if table["order"].gt(0).any():
            findings.figure("effects", _bars(parts), caption + _curves(models["responses"]))
        for sentence in [*models["gaps"], *_limits(table, models["responses"])]:
            findings.warn(sentence)


def _sizes(part: pd.DataFrame) -> "pd.Series[float]":
    """Each factor's and pair's effect size."""
    terms = part[part["order"] > 0].set_index("term")
    return terms["omega_squared"].fillna(terms["eta_squared"]).dropna()


def _name(response: str) -> str:
    return (
        "harmonic mean (work over total time)"
        if response == _TOTAL_TIME
        else statistic_name(response)
    )


def _factors(table: pd.DataFrame) -> set[str]:
    """The main effects that are real."""
    return set(table["term"][(table["verdict"] == "real") & (table["order"] == 1)])


def _limits(table: pd.DataFrame, models: dict[str, Any]) -> list[str]:
    if table.empty:
        return []
    sentences = []
    notes = table.drop_duplicates("term").set_index("term")["note"]
    lost = set(table["term"][table["df"] == 0])
    aliased = notes[notes.str.startswith("aliased")]
    if len(aliased):
        # Each alias is noted at both its ends, so name it from the end that lost.
        named = [term for term in aliased.index if term in lost] or list(aliased.index)
        pairs = [f"{term} is {aliased[term]}" for term in named[:4]]
        more = f"; and {len(named) - 4} more in effects.csv" if len(named) > 4 else ""
        sentences.append(
            f"The design cannot tell some effects apart: {'; '.join(pairs)}{more}. What is "
            "credited to a term may belong to its aliases."
        )
    if empty := [str(term) for term in notes.index[notes.str.startswith("empty")]]:
        sentences.append(
            f"Some combinations of levels were not measured, so {listed(empty, 4)} can be "
            "estimated only in part, or not at all."
        )
    if left_out := list(dict.fromkeys(t for model in models.values() for t in model["left_out"])):
        sentences.append(
            f"Interactions left out, for too few runs or too many levels: {listed(left_out, 4)}."
        )
    return sentences


def _curves(models: dict[str, Any]) -> str:
    model = next(iter(models.values()))
    if not model["curves"]:
        return ""
    return f" Fitted as polynomials of degree {model['degree']}: {listed(model['curves'])}."


def _bars(parts: Mapping[str, pd.DataFrame]) -> Figure:
    sizes = pd.DataFrame({response: _sizes(part) for response, part in parts.items()})
    sizes = sizes.loc[sizes.max(axis=1).sort_values(ascending=False).index[:_MOST_BARS]]
    orders = pd.concat(parts.values()).drop_duplicates("term").set_index("term")["order"]
    figure = Figure(figsize=(2.2 + 2.4 * len(parts), 1.2 + 0.26 * len(sizes)), layout="constrained")
    plots = figure.subplots(1, len(parts), sharex=True, sharey=True, squeeze=False)[0]
    colours = [COLOURS[0] if orders[term] == 1 else COLOURS[4] for term in sizes.index]
    for plot, response in zip(plots, parts, strict=True):
        shares = sizes[response]
        bars = plot.barh(range(len(sizes)), 100 * shares.fillna(0), color=colours)
        labels = ["n/a" if np.isnan(s) else percent(s) if s >= 0.001 else "<0.1%" for s in shares]
        plot.bar_label(bars, labels, padding=3, fontsize=8)
        plot.set(title=_name(response).partition(" (")[0], xlabel="variation explained (%)")
    plots[0].set_yticks(range(len(sizes)), [shortened(term, 40) for term in sizes.index])
    plots[0].set(xlim=(0, 118), xticks=range(0, 101, 25), ylim=(len(sizes) - 0.4, -0.6))
    return figure
