"""The best settings for each problem, from a black-box or a hybrid model."""

from collections.abc import Mapping

import pandas as pd

from varimap.analyses.base import Inputs, NotEnoughData
from varimap.analyses.configurations import beside
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.settings import BLACK_BOX, TuningSettings
from varimap.analyses.tuning.validity import check_settings, check_written
from varimap.errors import InputError
from varimap.models.collective.two_phase import TERMS
from varimap.study.loading import StudyFile
from varimap.tables.runs import Layout


class Tuning(TuningSettings):
    """Recommends settings for each problem, and writes a study that verifies the gain."""

    cross_validates = True

    def experiments(self) -> dict[str, str]:
        roles = {"experiment": self.experiment}
        for term in TERMS if self.hybrid else ():
            names = self.hybrid.experiments_for(term) if self.hybrid else []
            roles |= {f"hybrid.{name}": name for name in names}
        if self.evaluate and self.evaluate.against not in (None, self.experiment):
            roles["evaluate.against"] = str(self.evaluate.against)
        return roles

    def check(self, layouts: Mapping[str, Layout]) -> None:
        super().check(layouts)
        check_settings(self, layouts)

    def check_source(self, source: StudyFile, layouts: Mapping[str, Layout]) -> None:
        check_written(self, source, layouts)

    def parts(self, layouts: Mapping[str, Layout]) -> int:
        """A job for each model, where the searches take longer than starting one."""
        return len(self._terms()) if self.hybrid and len(self.competitors()) > 2 else 0

    def _terms(self) -> list[str]:
        return [BLACK_BOX, *(TERMS if self.hybrid else ())]

    def fit_part(self, inputs: Inputs, folder: Folder, part: int, parts: int) -> None:
        from varimap.analyses.tuning import fitting

        fitting.search_terms(Problem.of(self, inputs), inputs, folder, self._terms()[part::parts])

    def fit(self, inputs: Inputs, folder: Folder) -> None:
        from varimap.analyses.tuning import fitting

        problem = Problem.of(self, inputs)
        searched = self.parts({})
        fitting.search_terms(problem, inputs, folder, [] if searched else self._terms())
        fitting.publish(problem, inputs, folder, self._terms())

    def cross_validate(self, inputs: Inputs, folder: Folder) -> None:
        from varimap.analyses.tuning import fitting

        problem = Problem.load(self, folder)
        fitting.publish_held_out(problem, folder)
        try:
            warnings = fitting.publish_evaluation(problem, inputs, folder) if self.evaluate else []
        except NotEnoughData as reason:  # the recommendations stand without it
            warnings = [str(reason)]
        folder.keep_facts("evaluation_warnings", warnings)

    def plot(self, folder: Folder, findings: Findings) -> None:
        from varimap.analyses.tuning.report import Report

        Report(Problem.load(self, folder), folder, findings).write()

    def predict(self, folder: Folder, points: pd.DataFrame) -> pd.DataFrame:
        """At points that have no tuned factor, the recommended settings follow the prediction."""
        from varimap.analyses.tuning.recommending import Models, recommend

        problem = Problem.load(self, folder)
        models, tune = Models.of(problem, folder), problem.settings.tune
        advises = not set(tune) & set(points)
        points = problem.completed(points, tune if advises else [])
        if not advises:
            return models.stated.predict(points).assign(
                extrapolated=models.stated.extrapolates(points),
                long_run=models.merit.values(points),
                failure_risk=problem.risks(points),
            )
        found = recommend(problem, models, points[problem.describing])
        if barred := sorted(set(range(len(points))) - set(found.instance)):
            raise InputError(f"`where` allows no setting that works for point {barred[0] + 1}")
        table = beside(found.points[tune], found.numbers)
        return table[[*found.numbers, *table.columns[: len(tune)]]]
