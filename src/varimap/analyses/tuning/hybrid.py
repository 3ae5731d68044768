"""The hybrid model: two-phase I/O's counts of operations, each at its measured price."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from varimap.analyses.base import NotEnoughData
from varimap.analyses.tuning.black_box import BlackBox
from varimap.analyses.tuning.hybrid_inputs import metric_of, writes_of
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.searching import BOUNDS, term_data, unsearched
from varimap.analyses.tuning.settings import BLACK_BOX
from varimap.analyses.wording import listed
from varimap.models.collective.two_phase import PHASES, TERMS, calls, phase_times
from varimap.models.learning.choice import with_noise
from varimap.models.learning.search import LEVEL, Data, Pick, Surrogate, conformal_interval
from varimap.models.maps.conformal import conformal_quantile
from varimap.models.maps.scales import Flags, Floats
from varimap.models.stats.groups import ratio
from varimap.study.units import show


class HybridModel:
    """It learns from microbenchmarks. The application's runs only set its intervals' width."""

    def __init__(
        self, problem: Problem, picks: Mapping[str, Pick], term_times: Mapping[str, pd.DataFrame]
    ) -> None:
        self.problem, self._picks = problem, picks
        self._black_box = BlackBox(problem.judged, picks[BLACK_BOX])
        self._data = {term: term_data(times) for term, times in term_times.items()}

    @cached_property
    def _terms(self) -> Mapping[str, Surrogate]:
        return self._fitted(self._data)

    def _fitted(self, data: Mapping[str, Data]) -> dict[str, Surrogate]:
        return {
            term: Surrogate(each, self._picks.get(term) or unsearched(each), self.problem.seed)
            for term, each in data.items()
            if len(each.y)
        }

    def phases(self, points: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(self._seconds(points, self._terms), columns=list(PHASES))

    def values(self, points: pd.DataFrame) -> Floats:
        return np.asarray(self._seconds(points, self._terms).sum(axis=1))

    def noisy_values(
        self, points: pd.DataFrame, noise: float, random: np.random.Generator
    ) -> Floats:
        """What it would predict, had the microbenchmarks been this much noisier."""
        data = {t: d._replace(y=with_noise(d.y, noise, random)) for t, d in self._data.items()}
        return np.asarray(self._seconds(points, self._fitted(data)).sum(axis=1))

    def _seconds(self, points: pd.DataFrame, terms: Mapping[str, Surrogate]) -> Floats:
        writes = writes_of(self.problem, points)
        for each in calls(writes):
            if each.times.any() and each.term not in terms:
                raise NotEnoughData(
                    f"The hybrid model needs {metric_of(each.term)} for its {each.term} term, "
                    "which no run of its microbenchmarks gave."
                )
        return phase_times(writes, terms)

    @cached_property
    def _on_measured(self) -> Floats:
        return self.values(self.problem.points)

    def held_out(self) -> pd.DataFrame:
        """Its predictions of all the application's configurations, since it learned from none."""
        return self.predict(self.problem.points).assign(row=range(len(self.problem.points)))

    def predict(self, points: pd.DataFrame) -> pd.DataFrame:
        predicted = self.values(points)
        bounds = conformal_interval(predicted, self.problem.values, self._on_measured)
        return pd.DataFrame(np.column_stack([predicted, bounds]), columns=["prediction", *BOUNDS])

    def log_ratio_error(self, points: pd.DataFrame, defaults: pd.DataFrame) -> Floats:
        """The half-width of the log of a ratio of two predictions for one problem.

        Most of its error is the same for all of a problem's settings and cancels in a ratio, so
        this is taken from the differences between the errors within each problem.
        """
        problem = self.problem
        residuals = np.log(np.maximum(problem.values, 1e-300) / self._on_measured)
        order = np.lexsort([np.random.default_rng(0).random(len(residuals)), problem.instance])
        gaps, paired = np.diff(residuals[order]), np.diff(problem.instance[order]) == 0
        gaps = gaps[paired] if paired.sum() >= 3 else gaps
        disagreement = self._disagreement(points, defaults)
        return np.hypot(conformal_quantile(np.abs(gaps), LEVEL), disagreement)

    def _disagreement(self, points: pd.DataFrame, defaults: pd.DataFrame) -> Floats:
        """How far the black box disagrees on the log of the ratio of the two.

        The lowest prediction is often the one that is most wrong, so a second model checks it.
        """
        ours, theirs = (
            ratio(m.values(points), m.values(defaults)) for m in (self, self._black_box)
        )
        return np.nan_to_num(np.abs(np.log(np.maximum(ratio(theirs, ours), 1e-9))))

    def extrapolates(self, points: pd.DataFrame) -> Flags:
        outside = np.zeros(len(points), dtype=bool)
        for _, _, _, beyond in self._beyond(points):
            outside |= beyond
        return outside

    def gaps(self, points: pd.DataFrame) -> list[str]:
        """A sentence on what the microbenchmarks would have to cover, if they do not."""
        needs: dict[tuple[str, str], list[float]] = {}
        for term, argument, values, beyond in self._beyond(points):
            needs.setdefault((term, argument), []).extend(values[beyond])
        parts = []
        for (term, argument), needed in reversed(needs.items()):  # storage matters most
            unit = "B" if argument.endswith("size") else ""
            ends = dict.fromkeys(show(end(needed), unit) for end in (min, max))
            parts.append(f"{term} at {argument} = {' to '.join(ends)}")
        sentence = f"The hybrid model extrapolates its microbenchmarks, to {listed(parts, 5)}."
        return [sentence] if parts else []

    def _beyond(self, points: pd.DataFrame) -> Iterator[tuple[str, str, Floats, Flags]]:
        for _, term, times, arguments in calls(writes_of(self.problem, points)):
            columns = zip(TERMS[term], arguments.T, self._data[term].X.T, strict=True)
            for name, asked, seen in columns:
                low, high = seen.min(initial=np.inf), seen.max(initial=-np.inf)
                if (beyond := (times > 0) & ((asked < low) | (asked > high))).any():
                    yield term, name, asked, beyond
