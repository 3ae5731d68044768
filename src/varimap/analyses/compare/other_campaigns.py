"""How much campaigns differ by chance, as seen in those other than the candidate."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from varimap.analyses.compare.sides import PAIR, Pair, Sides
from varimap.analyses.configurations import Configurations, group_numbers
from varimap.analyses.watch.campaigns import campaign_order
from varimap.models.changes.night_to_night import Scatter, scatter_of
from varimap.models.stats.groups import Floats
from varimap.models.stats.long_run import Tries
from varimap.tables.runs import Runs

_REMEMBERED = 30
_PLACE = ".place"


class OtherCampaigns:
    """Each compared configuration's tries in up to 30 campaigns, never the candidate."""

    def __init__(self, pairs: list[Pair], sides: Sides, matched: list[str], runs: Runs) -> None:
        frames = []
        for number, (rows, _, candidate) in enumerate(pairs):
            order = campaign_order(rows)
            end = order.index(candidate) if candidate in order else len(order)
            others = (order[:end][-_REMEMBERED:] + order[end + 1 :])[:_REMEMBERED]
            places = pd.Index(others).get_indexer(pd.Index(rows["campaign"]))
            frames.append(rows.assign(**{PAIR: number}).assign(**{_PLACE: places})[places >= 0])
        keys = [PAIR, *matched]
        schema = runs.schema.model_copy(update={"factors": dict.fromkeys([*keys, _PLACE])})
        found = Configurations(Runs(pd.concat(frames), schema))
        self._tries, self._size = found.tries(sides.name), sides.size
        numbers = group_numbers(pd.concat([sides.points, found.points[keys]]), keys)
        self._row = pd.Index(numbers[: sides.size]).get_indexer(pd.Index(numbers[sides.size :]))

    def scatter(self, statistic: Callable[[Tries], Floats]) -> Scatter:
        """From campaign to campaign, of a statistic that gives a value for each group of tries."""
        values = statistic(self._tries)
        usable = (values > 0) & (self._row >= 0)
        return scatter_of(np.log(values[usable]), self._row[usable], self._size)
