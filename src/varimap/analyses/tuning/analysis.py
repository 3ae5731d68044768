"""The best settings for each problem, from a black-box or a hybrid model."""

from collections.abc import Mapping

import pandas as pd

from varimap.analyses.base import Inputs, NotEnoughData
from varimap.analyses.model import Model, State, Subject
from varimap.analyses.result import Result
from varimap.analyses.tuning.hybrid_inputs import read_terms
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.settings import BLACK_BOX, TuningSettings
from varimap.analyses.tuning.soundness import cautions, require_enough
from varimap.analyses.tuning.validity import check_settings, check_written
from varimap.study.loading import StudyFile
from varimap.tables.runs import TableSchema


# The methods import what they use, so that checking a study does not load scikit-learn.
class Tuning(TuningSettings):
    """Recommends settings for each problem, and writes a study that verifies the gain."""

    def experiments(self) -> dict[str, str]:
        roles = {"experiment": self.experiment}
        for term in self.hybrid_terms():
            names = self.hybrid.experiments_for(term) if self.hybrid else []
            roles |= {f"hybrid.{name}": name for name in names}
        if self.evaluate and self.evaluate.against not in (None, self.experiment):
            roles["evaluate.against"] = str(self.evaluate.against)
        return roles

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        check_settings(self, schemas)

    def check_source(self, source: StudyFile, schemas: Mapping[str, TableSchema]) -> None:
        check_written(self, source, schemas)

    def parts(self, schemas: Mapping[str, TableSchema]) -> int:
        """A job for each search of learners, if a search takes longer than starting a job."""
        return len(self._searched()) if self.hybrid and len(self.competitors()) > 2 else 0

    def run_part(self, inputs: Inputs, part: int, parts: int) -> State:
        from varimap.analyses.tuning.searching import search_learners

        problem, terms = Problem.of(self, inputs), self._searched()[part::parts]
        require_enough(problem)
        searches = search_learners(problem, read_terms(self, inputs, terms), terms)
        return {k: v for term, each in searches.items() for k, v in each.state(term).items()}

    def run(self, inputs: Inputs) -> Result:
        from varimap.analyses.tuning import accuracy, evaluation_findings, findings
        from varimap.analyses.tuning.model import TuningModel
        from varimap.analyses.tuning.recommending import recommend
        from varimap.analyses.tuning.searching import LearnerSearch, search_learners

        problem, terms = Problem.of(self, inputs), self._searched()
        require_enough(problem)
        term_times = read_terms(self, inputs, terms)
        if inputs.parts:
            shares = {name: value for part in inputs.parts for name, value in part.items()}
            searches = {term: LearnerSearch.restore(term, shares) for term in terms}
        else:
            searches = search_learners(problem, term_times, terms)
        model = TuningModel(problem, {term: searches[term].pick for term in terms}, term_times)

        found = recommend(problem, model.predictors, problem.instances)
        if found.points.empty:
            raise NotEnoughData("`where` allows no setting for any problem.")
        result = Result(model=model, warnings=cautions(problem))
        result.subject = Subject(problem.quantity, problem.unit, problem.points, problem.values)
        findings.add_recommendations(result, model, found)
        findings.add_next_steps(result, problem, found, inputs)

        black_box = accuracy.Accuracy.of(problem, searches[BLACK_BOX].held_out)
        if model.hybrid:
            hybrid = accuracy.Accuracy.of(problem, model.hybrid.held_out())
            accuracy.add_hybrid_accuracy(result, problem, hybrid, black_box)
        else:
            accuracy.add_black_box_accuracy(result, problem, black_box, model.picks[BLACK_BOX])
        result.add_table(
            "learners",
            pd.concat(each.scores for each in searches.values() if len(each.scores)),
            "Each learner's best setting, and its errors in folds that did not choose it.",
            {"rmse": problem.unit, "relative_error": "%"},
        )
        if model.hybrid:
            findings.add_phases(result, model.hybrid, found)
        if self.evaluate:
            evaluation_findings.add_evaluation(result, model, self.evaluate, inputs)
        return result

    def restore(self, state: State, schema: TableSchema) -> Model:
        from varimap.analyses.tuning.model import TuningModel

        return TuningModel.restore(self, state, schema)

    def _searched(self) -> list[str]:
        """What a learner is chosen for."""
        return [BLACK_BOX, *self.hybrid_terms()]
