"""The course of an adaptive design: the rounds that the journal remembers, and the next one.

Every job's header lists all the rounds so far. A round's choice is so on record as soon as one of
its runs is, and nothing but the user's own edit to the factors can undo it.
"""

from collections.abc import Iterable
from functools import cached_property

import pandas as pd

from varimap.design.adaptive import Adaptive, Standing
from varimap.design.base import Configuration
from varimap.design.samples import Samples, slot_counts
from varimap.measure.identity import configuration_id
from varimap.measure.journal import Record
from varimap.models.stats.groups import Floats
from varimap.run import digests
from varimap.run.recorded import RecordedRuns

Rounds = list[list[Configuration]]
ById = dict[str, Configuration]


class AdaptiveRounds:
    def __init__(self, recorded: RecordedRuns, design: Adaptive) -> None:
        self.recorded, self.design, self.space = recorded, design, recorded.choice.space
        self.count = design.totals(self.space)[-1]

    @cached_property
    def rounds(self) -> Rounds:
        """What the next jobs' headers record."""
        return [*self._earlier, *filter(None, [list(self.fresh.values())])]

    @cached_property
    def settled(self) -> ById:
        """What was chosen for this system before now, as far as the study still allows it."""
        return dict(list(self._allowed(self._earlier).items())[: self.count])

    @cached_property
    def fresh(self) -> ById:
        """The next round's configurations, if the last round is complete and another is due."""
        ids, recorded = list(self.settled), self.recorded
        have = slot_counts(recorded.raw_rows, pd.Index(ids, dtype="str"))
        wants = recorded.wants_of(self.settled)
        if any(count < wants[key].runs for key, count in zip(ids, have, strict=True)):
            return {}
        values = self.standing.scores if self.design.goal else self.values
        batch = self.design.next_round(self.space, list(self.settled.values()), values)
        return self._allowed([batch])

    @cached_property
    def values(self) -> Floats:
        """The statistic of each of `settled`."""
        return self.design.values(self._samples, list(self.settled))

    @cached_property
    def standing(self) -> Standing:
        schema = self.recorded.schema
        metric = schema.metrics[schema.metric(self.design.metric)]
        return self.design.standing(self.space, self._samples, self.settled, metric)

    @cached_property
    def _samples(self) -> Samples:
        recorded, ids = self.recorded, list(self.settled)
        rows = recorded.raw_rows[recorded.raw_rows[".configuration"].isin(ids)]
        metric = recorded.schema.metric(self.design.metric)
        return self.design.samples(recorded.with_metrics(rows, self.settled), metric, recorded.keys)

    @cached_property
    def configurations(self) -> ById:
        """For the table: the design here, and all else in the space that has runs anywhere."""
        return self.settled | self.fresh | self._with_runs

    def round_of(self, rows: pd.DataFrame) -> "pd.Series[int]":
        """For each row, the round that chose its configuration in its system and campaign."""
        columns = ["system", "campaign", ".configuration"]
        numbers: dict[tuple[str, ...], int] = {}
        here = (self.recorded.site.system, self.recorded.session.campaign)
        for place in rows[columns[:2]].drop_duplicates().itertuples(index=False, name=None):
            rounds = self._earlier if place == here else self._on_record(*place)
            for number, batch in enumerate(rounds, start=1):
                numbers |= {(*place, self._id(each)): number for each in batch}
        keys = rows[columns].itertuples(index=False, name=None)
        return pd.Series(pd.array([numbers.get(key) for key in keys], dtype="Int64"), rows.index)

    @cached_property
    def _earlier(self) -> Rounds:
        """Runs that another design made here count as a round, rather than go to waste."""
        recorded = self.recorded
        rounds = self._on_record(recorded.site.system, recorded.session.campaign)
        chosen = self._allowed(rounds)
        others = set(recorded.raw_rows[".configuration"]) & self._with_runs.keys() - chosen.keys()
        adopted = sorted(others)[: max(self.count - len(chosen), 0)]
        return [*rounds, *filter(None, [[self._with_runs[key] for key in adopted]])]

    def _on_record(self, system: str, campaign: str) -> Rounds:
        """A new campaign starts from the last one's choice, so that the two can be compared."""
        headers = [header for header in self._headers if header["system"] == system]
        if not headers:
            return []
        if all(header["campaign"] != campaign for header in headers):
            campaign = max(headers, key=lambda header: header["started"])["campaign"]
        lists: list[Rounds] = [each["design"] for each in headers if each["campaign"] == campaign]
        return max(lists, key=len)

    @cached_property
    def _headers(self) -> list[Record]:
        alike = digests.alike_experiments(self.recorded.session.source, self.recorded.name)
        headers = (file["header"] or {} for file in self.recorded.ledger.files.values())
        return [each for each in headers if "design" in each and each["experiment"] not in alike]

    @cached_property
    def _with_runs(self) -> ById:
        ids = self.recorded.ledger.rows[".configuration"].unique()
        return self._allowed([self.recorded.recorded_factors(ids).values()])

    def _allowed(self, rounds: Iterable[Iterable[Configuration]]) -> ById:
        holds, names = self.design.candidates(self.space).holds, self.recorded.choice.names
        return {
            self._id(each): {name: each[name] for name in names}
            for batch in rounds
            for each in batch
            if holds(each)
        }

    def _id(self, configuration: Configuration) -> str:
        return configuration_id(self.recorded.workload.recipe, configuration)
