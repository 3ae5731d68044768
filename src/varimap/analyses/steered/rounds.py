"""What an adaptive design measured in each round, and what its map predicts for the rest."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from varimap.analyses.base import NotEnoughData
from varimap.analyses.steered.base import metric_of, with_configurations
from varimap.analyses.steered.best_found import expected_again
from varimap.design.adaptive import FEWEST_TO_VALIDATE, ROUND, Adaptive
from varimap.design.configurations import Choice
from varimap.design.samples import SLOT
from varimap.models.stats.groups import Floats, ratio
from varimap.tables.runs import Runs

if TYPE_CHECKING:
    from varimap.models.maps import AutoMap


class Settings(NamedTuple):
    """Factors' values and numbers, row for row. They are apart, as their names may clash."""

    points: pd.DataFrame
    numbers: pd.DataFrame

    def in_order(self, rows: Any) -> "Settings":
        return Settings(*(table.iloc[rows].reset_index(drop=True) for table in self))


class Unmeasured(NamedTuple):
    likely: Settings
    """Those that would probably run, with the map's 90% interval. The most wanted come first."""
    avoided: int
    """How many others the design avoids, because they are like settings that failed."""


class Rounds:
    """The tries of one adaptive design. Its arrays have an entry for each configuration tried."""

    def __init__(self, tries: Runs, choice: Choice) -> None:
        assert isinstance(choice.design, Adaptive)
        self.design, self.schema, self._choice = choice.design, tries.schema, choice
        self.metric, self.factors = metric_of(self.schema, self.design.metric), choice.names
        frame = with_configurations(tries.frame, choice.names)
        tried = frame.drop_duplicates(SLOT[0]).set_index(SLOT[0]).sort_index()
        self._points, self._round = tried[choice.names], tried[ROUND].to_numpy(int)
        self._records: list[Any] = self._points.to_dict("records")
        self._seconds = frame.groupby(SLOT)["seconds"].max().groupby(level=0).sum().to_numpy()
        self._samples = self.design.samples(frame, self.metric, self.schema.steering["keys"])
        self._values = self.design.values(self._samples, list(tried.index))
        self._good = np.isfinite(self._values)
        if not self._good.any():
            raise NotEnoughData("No configuration has enough good runs for the statistic.")
        by_id = dict(zip(tried.index, self._records, strict=True))
        about = self.schema.metrics[self.metric]
        self._standing = self.design.standing(choice.space, self._samples, by_id, about)

    @cached_property
    def totals(self) -> pd.DataFrame:
        """`rounds.csv`: the cost so far after each round, and the best value or the map's error."""
        rows, space = [], self._choice.space
        for number in np.unique(self._round):
            done = self._round <= number
            row = {
                "round": number,
                "configurations": done.sum(),
                "failed": np.isnan(self._values[done]).sum(),
                "seconds": self._seconds[done].sum(),
            }
            if self.design.goal:
                row["best"] = next(self._values[n] for n in self._standing.order if done[n])
            else:
                so_far = np.where(done, self._values, np.nan)
                row["error"] = self.design.cross_validated_error(space, self._records, so_far)
            rows.append(row)
        return pd.DataFrame(rows)

    @cached_property
    def chosen(self) -> Settings:
        """The settings measured: in a search the best first, and else by round."""
        numbers = pd.DataFrame({"round": self._round, "measured": self._values})
        if not self.design.goal:
            return Settings(self._points, numbers).in_order(np.argsort(self._round, kind="stable"))
        numbers = numbers.assign(
            long_run=self._standing.long_run, failure_risk=self._standing.risks
        )
        return Settings(self._points, numbers).in_order(self._standing.order)

    @cached_property
    def _map(self) -> "AutoMap | None":
        if self._good.sum() < FEWEST_TO_VALIDATE:
            return None
        from varimap.models.maps import AutoMap

        candidates = self.design.candidates(self._choice.space)
        X = candidates.encoded(self._records)[self._good]
        categorical = range(len(candidates.numeric), X.shape[1])
        return AutoMap(categorical, self._choice.space.seed).fit(X, self._values[self._good])

    @cached_property
    def unmeasured(self) -> Unmeasured | None:
        """None if there are too few settings for a map, or if none is left that would run."""
        if self._map is None:
            return None
        from varimap.models.maps.acquisition import chance_of_working

        count, candidates = len(self._good), self.design.candidates(self._choice.space)
        offered = list(self.design.choose(self._choice.space))
        X = candidates.encoded([*self._records, *offered])
        seen = set(map(tuple, X[:count]))
        new = np.array([tuple(row) not in seen for row in X[count:]])
        chances = chance_of_working(candidates.in_unit_cube(X), len(candidates.numeric), self._good)
        works = chances[count:] >= 0.5
        if not (asked := np.flatnonzero(new & works)).size:
            return None
        prediction = self._map.predict(X[count + asked])
        lower, upper = self._map.predict_interval(X[count + asked], 0.9).T
        doubt = ratio(upper - lower, 2 * np.abs(prediction))
        numbers = {"prediction": prediction, "lower": lower, "upper": upper, "doubt": doubt}
        points = self._choice.columns({str(n): each for n, each in enumerate(offered)})[0]
        order = np.argsort(
            {None: -doubt, "min": lower, "max": -upper}[self.design.goal], kind="stable"
        )
        likely = Settings(points.iloc[asked], pd.DataFrame(numbers)).in_order(order)
        return Unmeasured(likely, int((new & ~works).sum()))

    def best_run_again(self) -> Floats | None:
        """What a search's best setting should give again, and its bounds. None without a map."""
        if self._map is None:
            return None
        ids, best = list(self._points.index[self._good]), self._standing.order[0]
        place = int(self._good[:best].sum())
        return expected_again(self.design, self._samples, ids, self._map.held_out_, place)
