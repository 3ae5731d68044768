"""What a measured experiment may run, and what its journal holds."""

from collections.abc import Iterable
from functools import cached_property, partial

import pandas as pd

from varimap.design.adaptive import Adaptive
from varimap.design.base import Configuration
from varimap.design.configurations import Choice
from varimap.design.slots import Want
from varimap.design.stopping import Decision, StoppingRule
from varimap.errors import InputError, under
from varimap.measure import conduct, journal
from varimap.measure.hardware import CLUSTER, Hardware
from varimap.measure.notes import Notes
from varimap.measure.workload import Workload
from varimap.run import digests
from varimap.run.acceptance import UntilDecided, requirements_of
from varimap.run.session import Session
from varimap.study.experiment import MeasuredExperiment
from varimap.study.statistic import SPREADS, statistic_name
from varimap.tables.ledger import Ledger, load_ledger
from varimap.tables.ledger_cache import LedgerCache
from varimap.tables.machines import with_machines_apart
from varimap.tables.measured import (
    AGE,
    chosen_rows,
    computed_rows,
    planned_schema,
    runs_table,
    with_earlier_tries,
)
from varimap.tables.parsing import result_keys
from varimap.tables.runs import Factor, Runs, TableSchema

_STEERING = ("options", "factors", "derived", "where", "design", "repeat")


class RecordedRuns:
    def __init__(self, session: Session, name: str) -> None:
        source = session.source
        experiment = source.study.experiments[name]
        assert isinstance(experiment, MeasuredExperiment)
        self.session, self.name, self.experiment = session, name, experiment
        self.site = session.request.site
        self.choice = Choice(experiment, source.study.seed, source.folder)
        self.workload = Workload(
            experiment, self.choice.names, source, self.site, session.paths.state
        )
        self._decided: dict[str, Decision] = {}

    @cached_property
    def possible(self) -> dict[str, Configuration]:
        """The design's configurations or, if it is adaptive, all that it may choose."""
        return self.choice.configurations(self.workload.recipe)

    @cached_property
    def possible_columns(self) -> tuple[pd.DataFrame, dict[str, Factor]]:
        return self.choice.columns(self.possible)

    @cached_property
    def schema(self) -> TableSchema:
        repeat, count = self.experiment.repeat, len(self.possible)
        adaptive = self.choice.design if isinstance(self.choice.design, Adaptive) else None
        schema = planned_schema(self.workload, self.possible_columns[1])
        schema.configurations = adaptive.totals(self.choice.space)[-1] if adaptive else count
        schema.runs = repeat.most
        if adaptive or repeat.is_adaptive:
            written = self.session.source.written["experiments"][self.name]
            schema.steering = {
                "settings": {key: written[key] for key in _STEERING if key in written},
                "metric": schema.metric(None),
                "keys": self.keys,
                "pooled": ["node"] if self.experiment.each_node else [],
            }
        with under("repeat"):
            schema.metric(repeat.metric)
        if adaptive:
            with under("design"):
                schema.metric(adaptive.metric)
                if (statistic := adaptive.statistic) in SPREADS and repeat.least < 2:
                    cause = f"the {statistic_name(statistic)} needs a `repeat` of two runs or more"
                    raise InputError(cause, key="statistic")
        return schema

    @property
    def keys(self) -> list[str]:
        """The factors that tell apart the results of one run."""
        return list(result_keys(self.workload))

    @cached_property
    def ledger(self) -> Ledger:
        source, paths = self.session.source, self.session.paths
        parser = digests.digest(
            self.workload.recipe,
            sorted(self.workload.factors),
            source.written["experiments"][self.name].get("metrics"),
            self.experiment.format,
            digests.adapter_digest(self.experiment, source.folder),
            digests.library("formats", "benchmarks", "measure", "tables"),
            self.workload.variable_digests(self.workload.variables),
            conduct.tools_here(self.workload),
        )
        cache = LedgerCache(paths.step(self.name, "ledger.arrow"), parser)
        ledger = load_ledger(
            paths.journal, self.workload, digests.alike_experiments(source, self.name), cache
        )
        return with_machines_apart(ledger, self.notes, self.site.system, self.hardware)

    @cached_property
    def notes(self) -> Notes:
        return Notes(self.session.paths.journal)

    @cached_property
    def hardware(self) -> Hardware:
        return Hardware.here() if self.site.one_machine else CLUSTER

    def is_here(self, rows: pd.DataFrame) -> "pd.Series[bool]":
        return (rows["system"] == self.site.system) & (rows["campaign"] == self.session.campaign)

    @cached_property
    def raw_rows(self) -> pd.DataFrame:
        """The results on this system and in this campaign, in the design or not, as parsed."""
        rows = chosen_rows(self.ledger.rows[self.is_here(self.ledger.rows)], self.name)
        return rows.astype({".configuration": "str"})

    def with_metrics(self, rows: pd.DataFrame, of: dict[str, Configuration]) -> pd.DataFrame:
        return computed_rows(rows, self.workload, of, self.schema)[0]

    def recorded_factors(self, ids: Iterable[str]) -> dict[str, Configuration]:
        """The factors' values of configurations that the journal has."""
        wanted, rows = set(ids), self.ledger.rows
        found = {key: self.possible[key] for key in wanted & self.possible.keys()}
        unknown = rows[rows[".configuration"].isin(wanted - found.keys())]
        for name in unknown.drop_duplicates(".configuration")[".file"].unique():
            for record in journal.read(self.session.paths.journal / name):
                if isinstance(record, dict) and record.get("configuration") in wanted:
                    found[record["configuration"]] = record["factors"]
        return dict(sorted(found.items()))

    def _decide(self, of: dict[str, Configuration]) -> dict[str, Decision]:
        repeat = self.experiment.repeat
        metric = self.schema.metric(repeat.metric)
        compute, better = partial(self.with_metrics, of=of), self.schema.metrics[metric].better
        rule = StoppingRule(repeat, metric, self.keys, compute, better)
        if repeat.until:
            analyses = [*requirements_of(self.session.source, self.name, self.schema).values()]
            rule = UntilDecided(repeat, analyses, self.schema, partial(self._table, of), compute)
        self._decided |= rule.decide([key for key in of if key not in self._decided], self.raw_rows)
        return {key: self._decided[key] for key in of}

    def _table(self, of: dict[str, Configuration], rows: pd.DataFrame) -> Runs:
        """As the analyses will see these rows."""
        everything = self.ledger.rows[self.is_here(self.ledger.rows)].assign(**{AGE: 0})
        rows = with_earlier_tries(rows.assign(**{AGE: 0}), everything, self.ledger)
        columns = self.choice.columns(self.possible | of)[0]
        return runs_table(rows, columns, self.schema)

    def wants_of(self, configurations: dict[str, Configuration]) -> dict[str, Want]:
        repeat = self.experiment.repeat
        if repeat.is_adaptive:
            return {key: each.want for key, each in self._decide(configurations).items()}
        return dict.fromkeys(configurations, Want(repeat.runs, repeat.blocks))
