"""How an adaptive design went: what each round bought, and where its map is still unsure."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from varimap.analyses.base import Analysis, Inputs
from varimap.analyses.configurations import beside
from varimap.analyses.result import Result
from varimap.analyses.steered.base import settings_of
from varimap.design.adaptive import ROUND
from varimap.design.configurations import Choice
from varimap.errors import InputError
from varimap.tables.runs import Runs, TableSchema


class AdaptiveDesign(Analysis):
    """An adaptive design's error against the machine time spent, and where it is still unsure."""

    @classmethod
    def defaults(cls, schema: TableSchema) -> dict[str, dict[str, Any]]:
        adaptive = schema.steering and settings_of(schema).design.kind == "adaptive"
        return {"design": {}} if adaptive else {}

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        if not self.defaults(schemas[self.experiment]):
            raise InputError(f"'{self.experiment}' does not have an adaptive design")
        if self.campaign == "all":
            raise InputError("a design runs its course in one campaign; name it", key="campaign")

    def run(self, inputs: Inputs) -> Result:
        from varimap.analyses.steered.design_findings import describe_design  # loads Matplotlib
        from varimap.analyses.steered.rounds import Rounds  # loads scikit-learn

        result, good, every = Result(), inputs.runs(), inputs.tables[self.experiment].frame
        last = good.frame.iloc[good.frame["started"].argmax()]
        if good.frame["system"].nunique() > 1:
            result.warn(
                f"Each system has its own design. This is that of {last['system']}; choose "
                "another with `where`."
            )
        # The runs that failed are kept, as they cost machine time too.
        frame = pd.concat([good.frame, every[every["status"] != "ok"]], ignore_index=True)
        here = (frame["system"] == last["system"]) & (frame["campaign"] == last["campaign"])
        tries = Runs(frame[here & frame[ROUND].notna()], good.schema)
        folder = inputs.source.folder if inputs.source else Path()
        rounds = Rounds(tries, Choice(settings_of(good.schema), inputs.seed, folder))

        result.add_table("rounds", rounds.totals)
        result.add_table("chosen", beside(*rounds.chosen))
        if rounds.unmeasured:
            result.add_table("unsure", beside(*rounds.unmeasured.likely))
        describe_design(result, rounds)
        return result
