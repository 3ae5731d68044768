"""From the runs to the saved models, and to their predictions of samples that they never saw."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from varimap.analyses.base import Inputs, NotEnoughData
from varimap.analyses.configurations import Configurations, group_numbers
from varimap.analyses.model_search.features import shift_of
from varimap.analyses.model_search.model import Group, Predictor, Saved
from varimap.analyses.model_search.training import Samples, Trained
from varimap.analyses.unfinished import with_bad_runs_charged
from varimap.analyses.wording import listed
from varimap.counting import counted
from varimap.errors import under
from varimap.figures.axes import setting_text
from varimap.models.search.intervals import Flags, smaller_parts
from varimap.models.search.search import is_enumerated
from varimap.models.search.space import Floats
from varimap.study.expressions import Expression
from varimap.tables.points import level_texts
from varimap.tables.runs import evaluated

if TYPE_CHECKING:
    from varimap.analyses.model_search.analysis import ModelSearch

NESTED, UNTRAINED = "cross-validation", "untrained"


class Fitting:
    def __init__(self, analysis: "ModelSearch", inputs: Inputs) -> None:
        self.analysis, self.seed, self.warnings = analysis, inputs.seed, inputs.warnings
        tries = inputs.tries()
        self.factors, metric = tries.layout.factors, tries.layout.metric(analysis.metric)
        runs = with_bad_runs_charged(tries, metric)
        configurations = Configurations(runs)
        means = configurations.statistic(metric, "mean")
        usable = (means > 0) & configurations.points.notna().all(axis=1).to_numpy()
        if not usable.any():
            raise NotEnoughData(f"No configuration has a positive mean {metric} to model.")
        if not usable.all():
            self.warnings.append(
                f"The search leaves out {(~usable).sum():,} of {len(usable):,} configurations, "
                f"which lack a factor or a positive mean {metric}."
            )
        self.points, self.means = (
            configurations.points[usable].reset_index(drop=True),
            means[usable],
        )
        numeric = {
            name: self.points[name].to_numpy(dtype=float)
            for name, factor in self.factors.items()
            if not factor.categorical
        }
        given = bool(analysis.features or analysis.lustre)
        saved = Saved(
            metric=metric,
            # Times add up along a path, and rates do not.
            reciprocal=not given and runs.layout.metrics[metric].unit.endswith("/s"),
            scale=analysis.scale_in(runs.layout),
            shifts={name: shift_of(values) for name, values in numeric.items()},
            constants={name: x[0] for name, x in numeric.items() if np.ptp(x) == 0},
            levels={
                name: sorted(set(level_texts(self.points[name])))
                for name in self.factors
                if name not in numeric
            },
        )
        if not given and len(saved.constants) == len(numeric):
            raise NotEnoughData("No numeric factor varies, so there is nothing to model.")
        self.predictor = Predictor(analysis, saved, self.factors)
        self._tested: list[pd.DataFrame] = []

    def run(self) -> pd.DataFrame:
        """Fit every group. Gives the held-out predictions, each with its `row` in `points`."""
        saved, reads = self.predictor.saved, self.predictor.features.reads
        if idle := [f"'{n}'" for n in saved.shifts if n not in (*reads, *saved.constants)]:
            self.warnings.append(f"No feature depends on {listed(idle)}, which the runs vary.")
        apart = [n for n, levels in saved.levels.items() if len(levels) > 1 and n not in reads]
        numbers, trains = group_numbers(self.points, apart), self._trains()
        refused: dict[str, list[str]] = {}
        for number in range(numbers.max() + 1):
            rows = np.flatnonzero(numbers == number)
            categories = {name: level_texts(self.points[name].iloc[rows[:1]])[0] for name in apart}
            try:
                saved.groups.append(self._group(categories, rows, trains[rows]))
            except NotEnoughData as reason:
                refused.setdefault(str(reason), []).append(setting_text(categories, self.factors))
        if not saved.groups:
            raise NotEnoughData(next(iter(refused)))
        for reason_text, settings in refused.items():
            self.warnings.append(f"There is no model for {listed(settings, 3)}. {reason_text}")
        return pd.concat(self._tested, ignore_index=True)

    def _trains(self) -> Flags:
        if self.analysis.test is None:
            return np.ones(len(self.points), dtype=bool)
        with under("test"):
            tests = evaluated(Expression(self.analysis.test, self.factors), self.points)
        if not tests.any():
            self.warnings.append(
                f"No configuration has {self.analysis.test}, so all are trained on."
            )
        return ~np.asarray(tests, dtype=bool)

    def _group(self, categories: dict[str, str], rows: Any, trains: Flags) -> Group:
        predictor, points = self.predictor, self.points.iloc[rows]
        y = 1 / self.means[rows] if predictor.saved.reciprocal else self.means[rows]
        places = predictor.places(points)
        samples = Samples(points, y, places, predictor.features, self.analysis.loss, self.seed)
        if trains.sum() >= samples.needed:
            self._warn(samples.doubts(trains))
        final = samples.trained(trains)
        tested = [
            self._answers(name, values, final, places[trains]).assign(row=rows[trains], test=NESTED)
            for name, values in final.nested.items()
        ]
        small, known = final, trains
        if trains.all() and (part := self._small_part(samples)) is not None:
            small, known = samples.trained(part), part
        for name, model in small.models.items() if not known.all() else ():
            values = model.predict(samples.columns[~known])
            answers = self._answers(name, values, small, places[~known])
            tested.append(answers.assign(row=rows[~known], test=UNTRAINED))
        self._tested += [each.assign(group=len(predictor.saved.groups)) for each in tested]
        if below := int((final.models["best"].formula(samples.columns) <= 0).sum()):
            text = (
                f"The best formula gives zero or less for {counted(below, 'configuration')}, "
                "where the smallest value trained on is predicted in its place."
            )
            hint = " `loss: relative` fits small values better."
            self._warn(iter([text + hint * (self.analysis.loss == "squared")]))
        widths, errors = final.widths, np.log(final.models["best"].predict(samples.columns) / y)
        return Group(
            categories=categories,
            models=final.models,
            widths=widths.widened(errors[~trains], places[~trains]),
            space=final.space.size,
            enumerated=is_enumerated(final.space),
            samples=int(trains.sum()),
        )

    def _small_part(self, samples: Samples) -> Flags | None:
        """With nothing set aside by `test`, a second search is tested on the largest scale."""
        if (scale := self.predictor.saved.scale) is None:
            return None
        place = samples.places[:, list(self.predictor.saved.shifts).index(scale)]
        part = next(smaller_parts(place), None)
        return part if part is not None and part.sum() >= samples.needed else None

    def _answers(self, name: str, values: Floats, by: Trained, places: Floats) -> pd.DataFrame:
        widths = by.widths if name == "best" else None
        return pd.DataFrame({"model": name, **self.predictor.answers(values, widths, places)})

    def _warn(self, sentences: Iterator[str]) -> None:
        self.warnings += [each for each in sentences if each not in self.warnings]
