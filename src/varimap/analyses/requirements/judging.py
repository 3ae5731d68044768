"""From the tries to a verdict on each requirement in each configuration."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from varimap.analyses.configurations import Configurations
from varimap.analyses.requirements.requirement import FAILED_SHARE, Condition, Requirement
from varimap.analyses.wording import bad_runs
from varimap.models.stats import limits
from varimap.models.stats.groups import Floats, ratio
from varimap.models.stats.limits import Better, Estimate
from varimap.models.stats.long_run import Tries
from varimap.study.repeat import Repeat
from varimap.study.statistic import quantile_level
from varimap.tables.runs import Factor, Runs, evaluated

PASS, FAIL, UNDECIDED = "pass", "fail", "undecided"
_FIRST_GUESS, _MOST_TO_NAME = 15, 100_000


class Verdicts(NamedTuple):
    """One requirement's. Both frames have a row for each configuration that it covers."""

    requirement: Requirement
    condition: Condition
    points: pd.DataFrame
    numbers: pd.DataFrame


def judged(
    tries: Runs, requirements: Sequence[Requirement], repeat: Repeat | None
) -> list[Verdicts]:
    """`repeat` is given where the runs go on until these are decided."""
    schema = tries.schema
    conditions = [each.condition(schema) for each in requirements]
    covered = [_covered(each, tries) for each in requirements]
    allowed = pd.Series(False, tries.frame.index)
    for condition, runs in zip(conditions, covered, strict=True):
        allowed[runs.frame.index] |= condition.statistic == FAILED_SHARE
    return [
        _judged(requirement, condition, runs, allowed[runs.frame.index], repeat)
        for requirement, condition, runs in zip(requirements, conditions, covered, strict=True)
    ]


def _covered(requirement: Requirement, tries: Runs) -> Runs:
    frame, schema = tries.frame, tries.schema
    if (selection := requirement.selection(schema)) and len(frame):
        frame = frame[evaluated(selection, frame).astype(bool)]
    if requirement.every_node and "node" not in schema.factors:
        frame = frame.assign(node=frame.get("node", frame["host"]).fillna("unknown"))
        factors = schema.factors | {"node": Factor(categorical=True)}
        schema = schema.model_copy(update={"factors": factors})
    return Runs(frame, schema)


def _judged(
    requirement: Requirement,
    condition: Condition,
    runs: Runs,
    may_be_bad: "pd.Series[bool]",
    repeat: Repeat | None,
) -> Verdicts:
    if runs.frame.empty:
        nothing = {
            "verdict": UNDECIDED,
            **dict.fromkeys([*Estimate._fields, "runs_needed"], np.nan),
        }
        numbers = pd.DataFrame([nothing | {"runs": 0, "bad_runs": 0, "note": "it covers no run"}])
        return Verdicts(
            requirement, condition, pd.DataFrame(index=[0]), numbers.assign(in_vain=True)
        )
    configurations = Configurations(runs)
    tally, tries = configurations.tally, configurations.tries(condition.metric)
    risks = np.full(tries.size, limits.RISK)
    if repeat:
        first = repeat.fewest(max(runs.schema.configurations, 1))
        risks = np.array([limits.risk_after(n) for n in np.log2(tally.tried / first)])
    ways = _estimates(tries, condition, runs, risks)
    value = ways[0].value
    lower, upper = np.min([w.lower for w in ways], axis=0), np.max([w.upper for w in ways], axis=0)
    near, far = (lower, upper) if condition.at_least else (upper, lower)
    verdict = np.select([_meets(near, condition), _misses(far, condition)], [PASS, FAIL], UNDECIDED)
    needed = _runs_needed(ways, condition, tally.tried, risks)
    notes = [bad_runs(*each) if any(each[1:]) else "" for each in zip(*tally, strict=True)]
    note = np.array([f"it {each}" if each else "" for each in notes], dtype=object)

    split = _meets(value, condition) != _meets(ways[-1].value, condition)
    split &= np.all(
        [_meets(w.lower, condition) == _meets(w.upper, condition) for w in ways], axis=0
    )
    note[split & (tally.bad == 0)] = "it turns on how rates add up; give the metric `fixed`"
    # A run that was ended might have taken any time. Only a quantile is safe from that.
    unbounded = (tally.bad > 0) & (condition.statistic in ("mean", "std", "cv"))
    unbounded &= ~may_be_bad.groupby(configurations.of_run).all().to_numpy()
    verdict[unbounded & (verdict == PASS)] = UNDECIDED
    note[unbounded & (verdict == UNDECIDED)] += ", and no `failed_share` allows that"
    verdict[(tally.bad == tally.tried) & (condition.statistic != FAILED_SHARE)] = FAIL
    empty = (configurations.runs(condition.metric) == 0) & (tally.bad < tally.tried)
    note[empty] = f"no run gave {condition.metric}"
    in_vain = split | empty | (unbounded & _meets(value, condition))
    needed[(verdict != UNDECIDED) | in_vain] = np.nan
    columns = {"verdict": verdict, "value": value, "lower": lower, "upper": upper}
    counts = {"runs_needed": needed, "runs": tally.tried, "bad_runs": tally.bad, "note": note}
    numbers = pd.DataFrame(columns | counts | {"in_vain": in_vain})
    if quantile_level(condition.statistic) is not None:
        _blank_bad_runs(numbers, tries, condition)
    return Verdicts(requirement, condition, configurations.points, numbers)


def _blank_bad_runs(numbers: pd.DataFrame, tries: Tries, condition: Condition) -> None:
    """A quantile that falls among the bad runs has no value to show."""
    finished = tries.finished(tries.values)
    inside = finished.quantile(0) <= numbers["value"], numbers["value"] <= finished.quantile(1)
    falls_among_them = (numbers["bad_runs"] > 0) & ~inside[not condition.at_least]
    numbers.loc[falls_among_them, list(Estimate._fields)] = np.nan


def _estimates(tries: Tries, condition: Condition, runs: Runs, risks: Floats) -> list[Estimate]:
    distinct, which = np.unique(risks, return_inverse=True)
    each = np.array([_at_risk(tries, condition, runs, risk) for risk in distinct])
    chosen = np.take_along_axis(each, which[None, None, None], axis=0)[0]
    return [Estimate(*way) for way in chosen]


def _at_risk(tries: Tries, condition: Condition, runs: Runs, risk: float) -> list[Estimate]:
    about = runs.schema.metrics[condition.metric]
    wanted: Better = "higher" if condition.at_least else "lower"
    if condition.statistic == FAILED_SHARE:
        return [limits.share_of_bad(tries, risk)]
    if condition.statistic == "mean":
        # Only a metric that is declared to be better when higher is added up as a rate.
        is_a_rate = about.better == "higher" or about.unit.endswith("/s")
        return limits.means(tries, wanted, about.fixed if is_a_rate else "duration", risk)
    if (level := quantile_level(condition.statistic)) is not None:
        return [limits.quantile(tries, level, wanted, condition.limit, risk)]
    return [limits.spread(tries, condition.statistic, about.better or "lower", risk)]


def _meets(values: Floats, condition: Condition) -> np.ndarray:
    gap = (values - condition.limit) * (1 if condition.at_least else -1)
    # A value that equals its limit must not turn on a rounding error.
    slack = 1e-12 * abs(condition.limit)
    return np.asarray(gap > slack if condition.strict else gap >= -slack)


def _misses(values: Floats, condition: Condition) -> np.ndarray:
    return np.asarray(~np.isnan(values) & ~_meets(values, condition))


def _runs_needed(
    ways: list[Estimate], condition: Condition, runs: np.ndarray, risks: Floats
) -> Floats:
    """In all, if the value and the scatter stay as they are. NaN where it is past all reason."""
    reaches = [
        np.where(w.value > condition.limit, w.value - w.lower, w.upper - w.value) for w in ways
    ]
    gaps = [np.abs(way.value - condition.limit) for way in ways]
    growth = np.max(
        [ratio(reach, gap) ** 2 for reach, gap in zip(reaches, gaps, strict=True)], axis=0
    )
    needed = np.where(np.isnan(reaches[0]), np.maximum(2 * runs, _FIRST_GUESS), 1.2 * growth * runs)
    if (level := quantile_level(condition.statistic)) is not None:
        sides = np.where(ways[0].value > condition.limit, level, 1 - level)
        fewest = np.array([limits.runs_to_bound(*each) for each in zip(sides, risks, strict=True)])
        needed = np.where(runs < fewest, fewest, needed)
    needed = np.ceil(np.maximum(needed, runs + 1))
    return np.where(needed <= _MOST_TO_NAME, needed, np.nan)
