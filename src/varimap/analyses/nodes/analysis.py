"""Which nodes are slower or faster than their peers, and which were not reached."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.nodes.findings import state_verdicts, tabulate
from varimap.analyses.nodes.verdicts import node_verdicts
from varimap.analyses.result import Result
from varimap.analyses.wording import listed, spoken
from varimap.errors import InputError
from varimap.study.fields import Tolerance
from varimap.tables.runs import Runs, TableSchema


class Nodes(Analysis):
    """The nodes that stand apart from the rest, in an experiment with a `node` factor."""

    metric: str | None = None
    """The metric to compare. Left out: the experiment's first."""
    tolerance: Tolerance = 0.02
    """A node is never named for differing from the median node by less than this share."""

    report_section = "wrong"
    quick_up_to = 5000

    @classmethod
    def defaults(cls, schema: TableSchema) -> dict[str, dict[str, Any]]:
        return {"nodes": {}} if "node" in schema.factors else {}

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        schemas[self.experiment].metric(self.metric)
        if "node" not in schemas[self.experiment].factors:
            cause = f"'{self.experiment}' has no factor 'node'; measure it with each_node: true"
            raise InputError(cause, key="method")

    def run(self, inputs: Inputs) -> Result:
        from varimap.analyses.nodes.figure import differences  # loads Matplotlib

        tries = inputs.tries()
        schema, frame = tries.schema, tries.frame.dropna(subset="node")
        metric = schema.metric(self.metric)
        values = frame[metric][frame["status"] == "ok"].astype(float)
        if not np.isfinite(values).any():
            raise NotEnoughData(f"No run gave a value for {metric}.")
        relative = bool(values.min() > 0)
        # Failed rows count only in the campaigns analysed: a node may have been mended since.
        analysed = frame[["system", "campaign"]].drop_duplicates()
        everything = inputs.tables[self.experiment].frame.merge(analysed)
        # Each system is judged alone, as two systems' nodes are not peers and may share names.
        tables = [
            node_verdicts(
                Runs(frame[frame["system"] == system], schema),
                rows,
                metric,
                self.tolerance,
                relative=relative,
            )
            for system, rows in everything.groupby("system")
        ]
        table = pd.concat(tables, ignore_index=True)
        run_limit = table.pop("run_limit").clip(lower=self.tolerance if relative else 0).max()

        result = Result()
        result.add_table("nodes", table)
        names = table["node"].astype(str)
        if table["system"].nunique() > 1:
            names = table["system"] + "/" + names
        table = table.drop(columns="system").assign(node=names)
        label, about = spoken(metric), schema.metrics[metric]
        unit = "%" if relative else about.unit
        state_verdicts(result, table, label, unit, about.better, run_limit)
        if len(compared := table.dropna(subset="difference")):
            others = [name for name in schema.factors if name not in ("node", "system")]
            averaged = f", averaged over {listed(others)}" if others else ""
            result.add_figure(
                "nodes",
                partial(differences, compared, label, unit),
                f"Each node's {label} against the median node at each setting{averaged}. "
                "The band is what the scatter of nodes and runs can explain. A node inside it may "
                "still stand out for its slow or bad runs.",
            )
        tabulate(result, table, unit)
        return result
