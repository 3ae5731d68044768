"""How good tuning is: choose from a few measurements, and look the choice up in all of them.

After Isaila et al. (2014), sections 6.2 to 6.4.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from varimap.analyses.base import NotEnoughData
from varimap.analyses.tuning.hybrid import HybridModel
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.searching import LEAST_TO_SEARCH, problem_data
from varimap.analyses.tuning.settings import BLACK_BOX, HYBRID
from varimap.models.learning.choice import best_rows, first_few, shortfall, speedup, with_noise
from varimap.models.learning.search import AUTO, Data, Pick, Search, Surrogate
from varimap.models.maps.scales import Flags, Floats

APPROACHES = ("default", "random", "best_measured", BLACK_BOX, HYBRID, "optimal")
_MOST_FOLDS = 25


class Trials:
    """`truth` holds the settings to choose among. It may be `problem`, whose runs are learned."""

    def __init__(
        self, problem: Problem, truth: Problem, pick: Pick, hybrid: HybridModel | None
    ) -> None:
        assert problem.settings.evaluate
        self.plan, self.problem, self.truth = problem.settings.evaluate, problem, truth
        self.pick, self.hybrid, self.data = pick, hybrid, problem_data(problem)
        self.queries = problem.space.encoded(truth.points)
        self.own_rows = problem.rows_of(truth.points)
        least = max(1, *self.plan.training) if truth is problem else 1
        self.judged = np.bincount(truth.instance) > least
        if not self.judged.any():
            raise NotEnoughData(
                f"The evaluation needs a problem with more than {least} measured settings; "
                "lower `evaluate.training`."
            )
        self.optimal = truth.values[best_rows(truth.instance, truth.values, truth.sign)]
        rows = truth.rows_of(problem.defaults(truth.instances))
        self.default = np.where(rows >= 0, truth.values[rows], np.nan)

    def table(self) -> pd.DataFrame:
        """A row for each approach, size of training set, noise, repeat and instance."""
        fixed = [self._rows("default", self.default), self._rows("optimal", self.optimal)]
        if self.hybrid:
            fixed.append(self._chosen(HYBRID, self.hybrid.values(self.truth.points)))
        repeats = [
            table.assign(repeat=repeat + 1)
            for repeat in range(self.plan.repeats)
            for table in (*fixed, *self._repeat(repeat))
        ]
        return pd.concat(repeats, ignore_index=True).astype({"training": "Int64"})

    def _repeat(self, repeat: int) -> Iterator[pd.DataFrame]:
        random, plan = np.random.default_rng([self.problem.seed, repeat]), self.plan
        draws = random.random(len(self.data.y))
        picks: dict[int, Pick] = {}
        yield self._chosen("random", random.random(len(self.queries)))
        cases = [(size, 0.0) for size in dict.fromkeys(plan.training)]
        for size, noise in [*cases, *((plan.training[0], noise) for noise in plan.noise)]:
            data = self.data._replace(y=with_noise(self.data.y, noise, random))
            if noise and self.hybrid:
                scores = self.hybrid.noisy_values(self.truth.points, noise, random)
                yield self._chosen(HYBRID, scores, noise=noise)
            if not size:
                if noise or not repeat:  # without noise, every repeat would give the same
                    yield self._chosen(BLACK_BOX, self._from_other_problems(data), size, noise)
                continue
            seen = first_few(self.problem.instance, size, draws)
            known = (self.own_rows >= 0) & seen[self.own_rows]
            scores = np.where(known, data.y[self.own_rows], np.nan)
            yield self._chosen("best_measured", scores, size, noise)
            sample = data.take(np.flatnonzero(seen))
            if (
                size not in picks
            ):  # `self.pick` saw all of `problem`, so it must not be tested on it
                picks[size] = self._pick(sample) if self.truth is self.problem else self.pick
            scores = Surrogate(sample, picks[size], int(random.integers(2**31)))(self.queries)
            yield self._chosen(BLACK_BOX, scores, size, noise)

    def _pick(self, data: Data) -> Pick:
        learners = self.problem.settings.competitors()
        if learners == [AUTO] or len(data.y) < LEAST_TO_SEARCH:
            return Pick(learners[0])
        return Search(data, learners, self.problem.seed).best()

    def _from_other_problems(self, data: Data) -> Floats:
        """Each problem's predictions by a model that saw none of its runs."""
        truth, scores = self.truth, np.full(len(self.queries), np.nan)
        fold = np.full(len(self.judged), -1)
        fold[self.judged] = np.arange(self.judged.sum()) % _MOST_FOLDS
        for number in range(fold.max() + 1):
            asked = fold[truth.instance] == number
            rest = data.take(np.flatnonzero(~self._same_problem(asked)))
            if len(rest.y) < LEAST_TO_SEARCH:
                raise NotEnoughData("There are too few problems to tune one from the others.")
            model = Surrogate(rest, self._pick(rest), self.problem.seed)
            scores[asked] = model(self.queries[asked])
        return scores

    def _same_problem(self, asked: Flags) -> Flags:
        names = [*self.problem.space.numeric, *self.problem.space.categorical]
        describes = np.isin(names, self.problem.describing)
        held = set(map(tuple, self.queries[asked][:, describes]))
        return np.array([tuple(row) in held for row in self.data.X[:, describes]])

    def _chosen(
        self, approach: str, scores: Floats, training: int | None = None, noise: float = 0
    ) -> pd.DataFrame:
        rows = best_rows(self.truth.instance, scores, self.truth.sign)
        values = np.where(np.isnan(scores[rows]), np.nan, self.truth.values[rows])
        return self._rows(approach, values).assign(training=training, noise=float(noise))

    def _rows(self, approach: str, values: Floats) -> pd.DataFrame:
        sign = self.truth.sign
        columns = {
            "approach": approach,
            "training": None,
            "noise": 0.0,
            "instance": np.arange(len(values)),
            "value": values,
            "speedup": speedup(values, self.default, sign),
            "shortfall": shortfall(values, self.optimal, sign),
        }
        return pd.DataFrame(columns)[self.judged & np.isfinite(values)]

    def speedups(self) -> pd.DataFrame:
        """Every measured setting's speedup over its instance's default."""
        truth = self.truth
        ratios = speedup(truth.values, self.default[truth.instance], truth.sign)
        table = pd.DataFrame({"instance": truth.instance, "speedup": ratios})
        return table[self.judged[truth.instance]].dropna()


def summarised(trials: pd.DataFrame) -> pd.DataFrame:
    """Means over instances and repeats."""
    worse = (trials["speedup"] < 1).astype(float).mask(trials["speedup"].isna())
    groups = trials.assign(worse=worse).groupby(["approach", "training", "noise"], dropna=False)
    table = groups.agg(
        shortfall=("shortfall", "mean"),
        speedup=("speedup", "mean"),
        worse_than_default=("worse", "mean"),
    ).reset_index()
    table["order"] = table["approach"].map(APPROACHES.index)
    table = table.sort_values(["noise", "order", "training"], ascending=[True, True, False])
    return table.drop(columns="order").reset_index(drop=True)
