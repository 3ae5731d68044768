"""How many runs pin down each configuration's quantiles, and what they cost."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from varimap.analyses.answers import ASKED_FOR
from varimap.analyses.base import Inputs, NotEnoughData
from varimap.analyses.configurations import Configurations, beside
from varimap.analyses.mixtures import sample_size_findings as findings
from varimap.analyses.mixtures.each import (
    EachConfiguration,
    Names,
    Observed,
    Rows,
    observed,
    why_none,
)
from varimap.analyses.mixtures.sample_size_findings import BAD_RUNS, OBSTACLES, SPANS_ZERO, UNSTABLE
from varimap.analyses.result import Result
from varimap.analyses.unfinished import BadRuns, seconds_a_finished_run
from varimap.analyses.wording import spoken
from varimap.models.stats.design_effect import design_effect
from varimap.models.stats.groups import Floats, Groups
from varimap.study.fields import Better
from varimap.study.repeat import Share
from varimap.study.statistic import Quantiles

RUNS_BEYOND = 3
"""A pilot should have this many runs beyond each quantile."""
IN_A_GAP = 1000
"""A count that resampling can cut this many times over comes from a quantile between modes."""
_COUNTS = ["runs_needed", "runs_lower", "runs_upper"]


def _obstacle(sample: Observed) -> str | None:
    if not sample.obstacle and sample.values.min() <= 0 <= sample.values.max():
        return SPANS_ZERO
    return sample.obstacle


def _allow_for_blocks(table: pd.DataFrame, errors: pd.DataFrame, groups: Groups) -> None:
    """A quantile is as uncertain as the share of runs below it, which may differ among blocks."""
    effects = np.ones(len(errors))
    for level in errors["quantile"].unique():
        below = groups.values <= groups.quantile(level)[groups.group]
        rows = (errors["quantile"] == level).to_numpy()
        effects[rows] = design_effect(groups, below.astype(float))[errors.index[rows]]
    errors["error_of_one_run"] *= np.sqrt(effects)
    errors["runs_needed"] = (errors["runs_needed"] * effects).round().astype("Int64")
    growth = (errors["runs_needed"].groupby(level=0).max() / table["runs_needed"]).fillna(1)
    for name in _COUNTS:
        table[name] = (table[name] * growth).round().astype("Int64")


def _allow_for_bad_runs(
    table: pd.DataFrame, errors: pd.DataFrame, risks: Floats, tail: float
) -> None:
    """Give no count where bad runs may be half of the slow tail: its quantile is then unknown."""
    hidden = (risks >= tail / 2) & table["verdict"].notna().to_numpy()
    table.loc[hidden, _COUNTS], table.loc[hidden, "verdict"] = pd.NA, BAD_RUNS
    errors.loc[hidden[errors.index], ["error_of_one_run", "runs_needed"]] = np.nan


class SampleSize(EachConfiguration):
    """From a pilot, the runs needed to know chosen quantiles to a given precision."""

    quantiles: Annotated[Quantiles, Field(min_length=1)] = [0.1, 0.9]
    """The quantiles to pin down, each as `0.9`, `90%` or `p90`."""
    threshold: Share = 0.01
    """The largest scaled error: one standard error over the quantile. `1%` or `0.01` gives a 95%
    interval of about 2% either way."""

    report_section = "action"
    seconds_a_run = 1.5e-3
    tables = ("counts", "errors")

    @property
    def smallest_pilot(self) -> int:
        from varimap.models.distributions.sample_size import SMALLEST_PILOT

        tail = min(min(self.quantiles), 1 - max(self.quantiles))
        return max(SMALLEST_PILOT, int(np.ceil(RUNS_BEYOND / tail - 1e-6)))

    def describe(self, sample: Observed, seed: int) -> Rows:
        from varimap.models.distributions.mixture_fit import fit_mixture
        from varimap.models.distributions.sample_size import (
            NEVER,
            may_jump,
            range_of_runs,
            runs_to_reach,
        )

        if _obstacle(sample):
            return {}
        values, levels = sample.values, sorted(set(self.quantiles))
        best = fit_mixture(values)
        errors = np.abs(best.scaled_error(levels, 1))
        counts = [runs_to_reach(error, self.threshold) for error in errors]
        needed = max(counts)
        lower, upper = range_of_runs(values, best.family, levels, self.threshold, seed)
        modest = max(lower, len(values))
        limit = min(IN_A_GAP * modest, NEVER)
        verdicts = {
            "between modes": needed >= limit,
            "small pilot": len(values) < self.smallest_pilot,
            "unstable": upper > max(UNSTABLE * needed, len(values))
            or needed > UNSTABLE * modest
            or may_jump(best, levels, len(values), self.threshold),
            "ok": True,
        }

        def known(count: int) -> int | None:
            return None if count == NEVER or needed >= limit else count

        summary = {
            "family": best.family,
            "components": len(best.weights),
            "runs_needed": known(needed),
            "runs_lower": known(min(lower, needed)),
            "runs_upper": known(max(upper, needed)),
            "blocks_differ": sample.blocks_differ,
            "verdict": next(verdict for verdict, holds in verdicts.items() if holds),
        }
        rows = [
            {
                "quantile": level,
                "value": value,
                "error_of_one_run": error if count < limit else None,
                "runs_needed": count if count < limit else None,
            }
            for level, value, error, count in zip(
                levels, best.quantile(levels), errors, counts, strict=True
            )
        ]
        return {"counts": [summary], "errors": rows}

    def run(self, inputs: Inputs) -> Result:
        from varimap.analyses.mixtures.sample_size_figures import add_figures

        runs = inputs.runs()
        configurations, metric = Configurations(runs), runs.schema.metric(self.metric)
        points = configurations.points
        samples = list(observed(configurations, metric))
        obstacles = [_obstacle(sample) or "" for sample in samples]
        if all(obstacles):
            raise NotEnoughData(why_none(obstacles, OBSTACLES))
        found = self.gathered(inputs, samples)
        whole = ["components", *_COUNTS]
        types: dict[str, Any] = {**dict.fromkeys(whole, "Int64"), "blocks_differ": "boolean"}
        table = found["counts"].astype(types).reindex(range(len(points)))
        table.insert(0, "runs", [len(sample.values) for sample in samples])
        errors = found["errors"].astype({"error_of_one_run": float, "runs_needed": "Int64"})
        _allow_for_blocks(table, errors, configurations.groups(metric))
        tries = Configurations(inputs.tries())
        finished = tries.tally.bad < tries.tally.tried
        better = runs.schema.metrics[metric].better
        _allow_for_bad_runs(table, errors, tries.risks[finished], self._slow_tail(better))
        each = seconds_a_finished_run(tries)[finished]
        table["more_runs"] = (table["runs_needed"] - table["runs"]).clip(lower=0)
        table["seconds_needed"] = table["runs_needed"].astype(float) * each
        table["more_seconds"] = table["more_runs"].astype(float) * each
        table["verdict"] = table.pop("verdict").fillna(pd.Series(obstacles))
        now = errors["error_of_one_run"] / np.sqrt(table["runs"].to_numpy()[errors.index])
        errors.insert(3, "error", now)

        result = Result(findings=BadRuns.of(inputs.tries()).findings())
        result.add_table(
            "sample_size",
            beside(points, table),
            "The runs that each configuration needs, and the range that resampling its pilot "
            "gives.",
            {"seconds_needed": "s", "more_seconds": "s"},
        )
        result.add_table("errors", beside(points.iloc[errors.index], errors))
        names, known = Names(points, runs.schema.factors), table.dropna(subset="runs_needed")
        if not known.empty:
            name = spoken(metric)
            result.say(findings.runs_needed(known, names, name, self.quantiles, self.threshold))
            result.say(findings.cost(known))
            result.answer("action", " ".join(result.findings[-2:]), ASKED_FOR, "errors")
            add_figures(result, known, errors, self.threshold)
        findings.warn(result, names, table, self.smallest_pilot)
        return result

    def _slow_tail(self, better: Better | None) -> float:
        """The share of runs that lie beyond the outermost quantile on the slow side."""
        tails = {"lower": 1 - max(self.quantiles), "higher": min(self.quantiles)}
        return tails[better] if better else min(tails.values())
