"""From the two sides' tries to ratios and a verdict."""

from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from varimap.analyses.compare.other_campaigns import OtherCampaigns
from varimap.analyses.compare.sides import Sides
from varimap.design.samples import statistic_of
from varimap.models.stats import comparison
from varimap.models.stats.comparison import Estimate
from varimap.models.stats.failing import chance_of_excess
from varimap.models.stats.groups import Floats, Groups, Ints, ratio
from varimap.models.stats.intervals import Interval, Intervals
from varimap.models.stats.long_run import LongRun, Tries, charged, long_run
from varimap.study.statistic import SPREADS, quantile_level

Counting = Literal["finished", "charged", "work", "duration"]
"""How runs count: only the finished ones; bad ones too, as the worst finished run; or as `long_run`
counts them, where each run does a fixed amount of work or lasts a fixed time."""


class Ratio:
    """Candidate over baseline, for one way of counting the runs."""

    def __init__(
        self, sides: Sides, statistic: str, counting: Counting, others: OtherCampaigns | None
    ) -> None:
        self.sides, self.statistic, self.counting = sides, statistic, counting
        self._both, self._inverted = self._counted(sides.tries, sides.configuration)
        self._each = sides.split(self._both)
        self.scatter = others.scatter(self._of_campaign) if others else None
        self._known: dict[float, Estimate] = {}

    def _counted(self, tries: Tries, configuration: Ints | None = None) -> LongRun:
        better = self.sides.metric.better
        if self.counting == "finished" or not better:
            return LongRun(tries.finished(tries.values), False)
        if self.counting == "charged":
            return LongRun(tries.groups(charged(tries, better, configuration)), False)
        return long_run(tries, better, fixed_work=self.counting == "work", contenders=configuration)

    def _of_campaign(self, tries: Tries) -> Floats:
        return statistic_of(self._counted(tries).terms, self.statistic)

    def at(self, confidence: float) -> Estimate:
        if confidence not in self._known:
            if self.statistic == "mean":
                found = comparison.ratio_of_means(self._each[0], self._each[1], confidence)
            else:
                found = _from_intervals(self._both, self.statistic, confidence)
            found = found.widened(self.scatter.reach(confidence)) if self.scatter else found
            self._known[confidence] = found.inverted() if self._inverted else found
        return self._known[confidence]


def judged(
    sides: Sides, statistic: str, tolerance: float, others: OtherCampaigns | None
) -> tuple[pd.DataFrame, float]:
    """The columns of `comparison.csv` from `verdict` on, and the intervals' confidence."""
    counted = partial(Ratio, sides, statistic, others=others)
    plain = counted("finished")
    ratios = [plain if way == "finished" else counted(way) for way in _countings(sides, statistic)]
    overall, confidence = comparison.allowing_for_many(ratios[0].at)
    better = "lower" if statistic in SPREADS else sides.metric.better
    verdict = comparison.agreed([each.at(confidence) for each in ratios], tolerance, better)
    values = [statistic_of(each, statistic) for each in sides.finished]
    baseline, candidate = sides.tallies
    unknown = [
        (groups.count == 0) & (tally.bad < tally.tried) | (tally.tried == 0)
        for groups, tally in zip(sides.finished, sides.tallies, strict=True)
    ]
    verdict = np.where(unknown[0] | unknown[1] | (np.fmin(*values) <= 0), "not compared", verdict)
    if sides.metric.better:
        gains = overall.value < 1 if better == "lower" else overall.value > 1
        verdict = _allowing_for_bad_runs(verdict, sides, gains, 1 - confidence)
    found = plain.at(confidence)
    columns = {
        "verdict": verdict,
        **dict(zip(("ratio", "lower", "upper"), found, strict=True)),
        "baseline_value": values[0],
        "candidate_value": values[1],
        "baseline_runs": sides.finished[0].count,
        "candidate_runs": sides.finished[1].count,
        **dict(zip(("long_run", "long_run_lower", "long_run_upper"), overall, strict=True)),
    }
    for side, tally in (("baseline", baseline), ("candidate", candidate)):
        columns[f"{side}_tries"] = tally.tried
        columns[f"{side}_failed_share"] = ratio(tally.failed, tally.tried)
        columns[f"{side}_timed_out_share"] = ratio(tally.timed_out, tally.tried)
    if scatter := ratios[0].scatter:
        columns["campaign_scatter"] = scatter.std
    return pd.DataFrame(columns), confidence


def _countings(sides: Sides, statistic: str) -> list[Counting]:
    """The ways of counting runs that must all give a verdict. The first gives the quoted ratio."""
    metric, any_bad = sides.metric, sides.tries.bad.any()
    if statistic != "mean":
        return ["charged" if any_bad else "finished"]
    if metric.better != "higher":
        return ["work" if any_bad else "finished"]
    averaged: Counting = "duration" if any_bad else "finished"
    ways: dict[str | None, list[Counting]] = {"work": ["work"], "duration": [averaged]}
    return ways.get(metric.fixed, ["work", averaged])


def _allowing_for_bad_runs(
    verdict: NDArray[np.str_], sides: Sides, gains: NDArray[np.bool_], risk: float
) -> NDArray[np.str_]:
    """The side with more bad runs never wins, as a run that was ended might have taken any time.

    `gains` says where the candidate's figure is the better one, whether or not that is sure.
    """
    old, new = ((each.bad, each.tried) for each in sides.tallies)
    more, fewer = sides.risks[1] > sides.risks[0], sides.risks[1] < sides.risks[0]
    surely_more, surely_fewer = (
        chance_of_excess(*a, *b) <= risk for a, b in ((new, old), (old, new))
    )
    undecided = np.isin(verdict, ["too few runs", "no different"])
    cases = {
        "mixed": (verdict == "better") & (more | surely_more)
        | (verdict == "worse") & (fewer | surely_fewer)
        | undecided & surely_more & gains
        | undecided & surely_fewer & ~gains & (old[0] < old[1]),
        "worse": undecided & surely_more,
        "better": undecided & surely_fewer,
    }
    return np.select(list(cases.values()), list(cases), verdict)


def _from_intervals(both: Groups, statistic: str, confidence: float) -> Estimate:
    intervals, level = Intervals(both, confidence), quantile_level(statistic)
    bounds = getattr(intervals, statistic)() if level is None else intervals.quantile(level)
    value, lower, upper = np.reshape([statistic_of(both, statistic), *bounds], (3, 2, -1))
    baseline, candidate = ((value[n], Interval(lower[n], upper[n])) for n in (0, 1))
    return comparison.ratio_from_intervals(baseline, candidate)
