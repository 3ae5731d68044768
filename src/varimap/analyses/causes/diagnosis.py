"""From runs and their vitals to the tables, sentences and figure of `causes`."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from varimap.analyses.base import NotEnoughData
from varimap.analyses.causes import answers, findings, tables
from varimap.analyses.causes.explanation import explanation_of
from varimap.analyses.causes.modes import Modes, modes_of
from varimap.analyses.causes.predictors import add_predictors
from varimap.analyses.configurations import beside
from varimap.analyses.result import Result
from varimap.analyses.wording import spoken
from varimap.tables.runs import Runs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_MIXTURES = 12
_SHARES = dict.fromkeys(("share", "lower", "upper"), "%")


class Diagnosis:
    def __init__(self, runs: Runs, metric: str, vitals: pd.DataFrame | None, seed: int) -> None:
        self._given = runs, metric, vitals, seed
        self.rng = rng = np.random.default_rng(seed)
        self.found = found = explanation_of(runs, metric, vitals)
        add_predictors(found, rng)
        if not found.parts and not found.schema.signals:
            raise NotEnoughData(
                "These runs have no vitals and no signals. Measure them again, or name `signals`."
            )
        self.shares = [tables.shares_table(found, rows, rng) for rows in found.rows]
        self.overall = self.shares[0]
        if len(found.rows) > 1:
            self.overall = tables.shares_table(found, np.arange(len(found.outcome)), rng)

    @property
    def leading(self) -> pd.DataFrame:
        return findings.leading(self.found, self.overall)

    @cached_property
    def of_the_rest(self) -> "Diagnosis":
        """Without a run that holds most of the variance, if there is one. It may be a freak, and
        no remedy can be tested on what happens once."""
        found, (runs, metric, vitals, seed) = self.found, self._given
        squares = found.outcome**2
        if squares.max() < squares.sum() / 2 or found.schema.signals:
            return self
        rest = runs.frame[runs.frame["run"] != found.runs["run"].iloc[squares.argmax()]]
        try:
            return Diagnosis(replace(runs, frame=rest), metric, vitals, seed)
        except NotEnoughData:
            return self

    def mark(self, cause: str, evidence: str) -> None:
        """Of a lone configuration. A cause that was tested has a row, whatever its share."""
        if cause not in set(self.overall["cause"]):
            row = pd.DataFrame([[cause, np.nan, np.nan, np.nan, evidence]], columns=tables.COLUMNS)
            self.overall = self.shares[0] = pd.concat([row, self.overall], ignore_index=True)
        self.overall.loc[self.overall["cause"] == cause, "evidence"] = evidence

    @cached_property
    def _by_spread(self) -> list[int]:
        spreads = [self.found.outcome[rows].std() for rows in self.found.rows]
        return [int(number) for number in np.argsort(spreads)[::-1]]

    @cached_property
    def modes(self) -> dict[int, Modes]:
        """Of the configurations that vary most, those that have several."""
        each = {
            n: modes_of(self.found, self.found.rows[n]) for n in self._by_spread[:_MOST_MIXTURES]
        }
        return {number: modes for number, modes in each.items() if modes}

    def sentences(self) -> list[str]:
        found = self.found
        said = [findings.opening(found, self.modes.get(0))] if len(found.rows) == 1 else []
        for number, row in enumerate(self.leading.itertuples()):
            said.append(findings.cause_sentence(found, row, first=not number))
        said.append(findings.closing(found, self.overall))
        if self.of_the_rest is not self:
            freak = int(np.abs(found.outcome).argmax())
            said.append(findings.lone_run(found, freak, self.of_the_rest.leading))
        said += findings.usual_straggler(found)
        return said + [findings.mode_sentence(found, *each) for each in [*self.modes.items()][:2]]

    def result(self) -> Result:
        found = self.found
        result = Result(self.sentences(), list(found.warnings))
        result.answers += answers.answers(found, self.leading)
        caption = "Each cause's share of the variance, with its 95% interval."
        if len(found.rows) > 1:
            pooled = f"{caption} Configurations count by how much they vary."
            result.add_table("overall", self.overall, pooled, _SHARES)
        caption += (
            " `accounted`: the time itself went there. `associated`: it predicts runs that the"
            " model never saw. Only `confirmed`, by a remedy in a random half of runs, is proof."
        )
        result.add_table("causes", tables.by_configuration(found, self.shares), caption, _SHARES)
        units = dict.fromkeys(("value", "median"), found.schema.metrics[found.metric].unit)
        which = "slowest" if found.has_a_slow_side else "highest"
        caption = f"The {which} runs against their configuration's median, each with its reason."
        result.add_table("slowest", tables.slowest_table(found), caption, units)
        if self.modes:
            result.add_table("modes", self._modes_table())
        self._add_figure(result)
        return result

    def _modes_table(self) -> pd.DataFrame:
        rows = []
        for number, modes in self.modes.items():
            values = self.found.values[self.found.rows[number]]
            fast, slow = (np.median(values[side]) for side in (~modes.slow, modes.slow))
            rows.append((fast, slow, modes.slow.mean(), modes.cause, modes.share_of_gap))
        columns = ["fast", "slow", "slow_share", "cause", "share_of_gap"]
        return beside(self.found.points.iloc[list(self.modes)], pd.DataFrame(rows, columns=columns))

    def _add_figure(self, result: Result) -> None:
        found, number = self.found, self._by_spread[0]
        if found.values.min() <= 0:  # a run's departure is no share of a usual run
            return
        label = "time over a fast run, as a share of the mean"
        if found.in_logs:
            label = "times as slow as a fast run" if found.has_a_slow_side else "times a low run"

        def draw() -> "Figure":
            from varimap.analyses.causes.figures import causes_figure  # loads Matplotlib

            added = tables.excesses(found, found.rows[number])
            return causes_figure(self.overall, added, label, in_logs=found.in_logs)

        result.add_figure(
            "causes",
            draw,
            f"Left: where the variance of {spoken(found.metric)} goes, with 95% intervals. Right: "
            f"each run{findings.place(found, number)} (dots), and what each cause added to it. "
            "Grey is all the rest.",
        )
