"""The shape of each configuration's distribution: its family, components and modes."""

from functools import cache
from typing import Annotated, Any, Literal, get_args

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from varimap.analyses.base import Inputs, NotEnoughData
from varimap.analyses.configurations import Configurations, beside
from varimap.analyses.mixtures import shapes_findings
from varimap.analyses.mixtures.each import (
    EachConfiguration,
    Names,
    Observed,
    Rows,
    observed,
    why_none,
)
from varimap.analyses.mixtures.shapes_findings import NOT_POSITIVE, OBSTACLES, ONLY_NORMAL
from varimap.analyses.result import Result
from varimap.analyses.unfinished import BadRuns
from varimap.analyses.wording import spoken
from varimap.figures.labels import level_text, levels_of
from varimap.figures.views import is_continuous
from varimap.study.fields import as_list
from varimap.tables.runs import Factor, TableSchema

Family = Literal["normal", "gamma", "weibull", "lognormal", "loglogistic", "frechet"]
LEAST_MODE_SHARE, LEAST_MODE_RUNS, LEAST_DIP = 0.02, 2.5, 0.2
MOST_EXAMPLES = 4


class Mixtures(EachConfiguration):
    """The mixture that fits each configuration best, and which have several modes."""

    families: Annotated[
        list[Family],
        Field(min_length=1),
        BeforeValidator(as_list, json_schema_input_type=Family | list[Family]),
    ] = list(get_args(Family))
    """The families to try. All but `normal` need positive values."""
    max_components: int = Field(default=5, ge=1, le=10, strict=True)
    """The most components to try."""

    report_section = "speed"
    seconds_a_run = 2.5e-4
    tables = ("best", "modes", "components", "candidates")

    quick_up_to = 100

    @classmethod
    def defaults(cls, schema: TableSchema) -> dict[str, dict[str, Any]]:
        return {"mixtures": {}} if schema.runs >= 30 and cls.effort(schema) <= 10 else {}

    def _obstacle(self, sample: Observed) -> str | None:
        if not sample.obstacle and "normal" not in self.families and sample.values.min() <= 0:
            return NOT_POSITIVE
        return sample.obstacle

    def _fits(self, sample: Observed) -> list[Any]:
        from varimap.models.distributions.mixture_fit import fit_all

        families = [name for name in get_args(Family) if name in self.families]
        return fit_all(sample.values, families, self.max_components)

    def describe(self, sample: Observed, seed: int) -> Rows:
        from varimap.models.distributions.mixture import find_modes, shares_of_modes
        from varimap.models.distributions.mixture_fit import best_of

        if self._obstacle(sample):
            return {}
        fits = self._fits(sample)
        best = best_of(fits)
        least = max(LEAST_MODE_SHARE, LEAST_MODE_RUNS / len(sample.values))
        values, counts = np.unique(sample.values, return_counts=True)
        # Compare with the middle of each step of the runs' CDF, or ties would look like a poor fit.
        steps = (np.cumsum(counts) - counts / 2) / counts.sum()
        peaks = find_modes(best, least, LEAST_DIP)
        summary = {
            "family": best.family,
            "components": len(best.weights),
            "modes": len(peaks),
            "loglik": best.loglik,
            "bic": best.bic,
            "misfit": np.abs(best.cdf(values) - steps).max(),
            "blocks_differ": sample.blocks_differ,
        }
        parameters = zip(best.weights, best.locations, best.scales, strict=True)
        return {
            "best": [summary],
            "modes": [
                {"mode": j, "value": peak, "share": share}
                for j, (peak, share) in enumerate(
                    zip(peaks, shares_of_modes(best, peaks), strict=True), start=1
                )
            ],
            "components": [
                {"family": best.family, "component": j, "weight": w, "location": m, "scale": s}
                for j, (w, m, s) in enumerate(parameters, start=1)
            ],
            "candidates": [
                {"family": fit.family, "components": len(fit.weights), "bic": fit.bic}
                for fit in fits
            ],
        }

    def run(self, inputs: Inputs) -> Result:
        from varimap.analyses.mixtures import figures

        runs = inputs.runs()
        configurations, metric = Configurations(runs), runs.schema.metric(self.metric)
        points = configurations.points
        samples = list(observed(configurations, metric))
        obstacles = [self._obstacle(sample) or "" for sample in samples]
        if all(obstacles):
            raise NotEnoughData(why_none(obstacles, OBSTACLES))
        found = self.gathered(inputs, samples)
        table = found["best"].reindex(range(len(points)))
        table = table.astype({"components": "Int64", "modes": "Int64", "blocks_differ": "boolean"})
        table.insert(0, "runs", [len(sample.values) for sample in samples])
        table["note"] = [
            obstacle or (ONLY_NORMAL if self._only_normal_applies(sample) else "")
            for obstacle, sample in zip(obstacles, samples, strict=True)
        ]
        shares = _by_factor(points, runs.schema.factors, table["modes"])

        result = Result(findings=BadRuns.of(inputs.tries()).findings())
        caption = "The mixture that fits each configuration best."
        result.add_table("mixtures", beside(points, table), caption)
        unit, modes = runs.schema.metrics[metric].unit, found["modes"]
        result.add_table(
            "modes",
            beside(points.iloc[modes.index], modes),
            "Where each mode lies, and the share of runs that belong to it.",
            {"value": unit, "share": "%"},
        )
        for key in ("components", "candidates"):
            result.add_table(key, beside(points.iloc[found[key].index], found[key]))
        result.add_table("multimodal", shares)
        names, name = Names(points, runs.schema.factors), spoken(metric)
        shapes_findings.state(result, names, table, shares, name)
        shapes_findings.state_modes(result, names, modes, name, unit)

        fitted, chosen = table.dropna(subset="family"), _examples(table)

        @cache  # Two figures show them, and fitting them again takes time.
        def examples() -> list[figures.Example]:
            return [
                figures.Example(
                    names.of(n),
                    samples[n].values,
                    self._best_fits(samples[n]),
                    int(table["modes"][n]),
                )
                for n in chosen
            ]

        figures.add_fits(result, examples, name, unit, all_shown=len(chosen) == len(fitted))
        figures.add_overviews(result, fitted, shares)
        return result

    def _only_normal_applies(self, sample: Observed) -> bool:
        return set(self.families) != {"normal"} and sample.values.min() <= 0

    def _best_fits(self, sample: Observed) -> list[Any]:
        """Each family's best fit, the best of all first."""
        from varimap.models.distributions.mixture_fit import best_of

        fits = self._fits(sample)
        families = dict.fromkeys(fit.family for fit in [best_of(fits), *fits])
        return [best_of(fit for fit in fits if fit.family == name) for name in families]


def _examples(table: pd.DataFrame) -> list[int]:
    """The configurations to draw: a typical one for each count of modes, then further ones."""
    fitted = table.dropna(subset="modes")
    oddness = (fitted["misfit"] - fitted.groupby("modes")["misfit"].transform("median")).abs()
    turn = oddness.groupby(fitted["modes"]).rank(method="first")
    chosen = fitted.assign(turn=turn).sort_values(["turn", "modes"]).head(MOST_EXAMPLES)
    return list(chosen.sort_index().sort_values("modes", kind="stable").index)


def _by_factor(
    points: pd.DataFrame, factors: dict[str, Factor], modes: "pd.Series[Any]"
) -> pd.DataFrame:
    """The share of multimodal configurations at each level, or each fifth of a continuous range."""
    rows = []
    several = modes.dropna() > 1
    for name, factor in factors.items():
        column = points[name][several.index]
        levels = levels_of(column)
        spans = np.array_split(
            np.arange(len(levels)), 5 if is_continuous(column, factor) else max(len(levels), 1)
        )
        for span in spans if len(levels) > 1 else []:
            inside = several[column.isin([levels[index] for index in span])]
            ends = dict.fromkeys(level_text(levels[i], factor.unit) for i in (span[0], span[-1]))
            rows.append((name, " to ".join(ends), len(inside), inside.sum(), inside.mean()))
    return pd.DataFrame(rows, columns=["factor", "level", "configurations", "multimodal", "share"])
