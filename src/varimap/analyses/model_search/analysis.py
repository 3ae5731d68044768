"""A formula for a metric's mean, chosen among very many by cross-validation."""

from collections.abc import Mapping
from typing import Any

from varimap.analyses.base import Inputs
from varimap.analyses.model import Model, State, Subject
from varimap.analyses.model_search.features import Features
from varimap.analyses.model_search.settings import SearchSettings
from varimap.analyses.result import Result
from varimap.analyses.tuning.written import WrittenExperiment
from varimap.analyses.wording import spoken
from varimap.design.configurations import Choice
from varimap.errors import InputError, under
from varimap.study.experiment import MeasuredExperiment
from varimap.study.loading import StudyFile
from varimap.tables.runs import TableSchema

_MOST_BY_DEFAULT = 5000


# The methods import what they use, so that checking a study does not load Numba.
class ModelSearch(SearchSettings):
    """Finds a readable formula for a metric's mean, to predict large runs from small ones."""

    quick_up_to = 300

    @classmethod
    def defaults(cls, schema: TableSchema) -> dict[str, dict[str, Any]]:
        scales = cls(method="model_search").scale_in(schema) is not None
        enough = 2 + 2 * len(schema.factors) <= schema.configurations <= _MOST_BY_DEFAULT
        return {"scaling": {}} if scales and enough else {}

    def is_quick(self, schemas: Mapping[str, TableSchema]) -> bool:
        # A user's own features can make a far larger search.
        return not (self.features or self.lustre) and super().is_quick(schemas)

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        schema = schemas[self.experiment]
        metric = schema.metric(self.metric)
        self.scale_in(schema)
        features = Features(self.features, self.lustre, schema.factors)
        if not features.stages and all(factor.categorical for factor in schema.factors.values()):
            raise InputError(f"a search needs a numeric factor, and '{self.experiment}' has none")
        if self.application and schema.metrics[metric].unit != "s":
            raise InputError(
                f"it needs a model of a time, and '{metric}' is not one; choose another `metric`, "
                "or compute one with an `expression`",
                key="application",
            )
        for name, write in self.application.writes.items() if self.application else ():
            with under(f"application.writes.{name}"):
                features.check(write.point(schema.factors))

    def check_source(self, source: StudyFile, schemas: Mapping[str, TableSchema]) -> None:
        """A feature that cannot be computed, such as a log of zero, is refused before any run."""
        experiment = source.study.experiments[self.experiment]
        if not (self.features or self.lustre) or not isinstance(experiment, MeasuredExperiment):
            return
        features = Features(self.features, self.lustre, schemas[self.experiment].factors)
        choice = Choice(experiment, source.study.seed, source.folder)
        points = choice.columns(choice.configurations(""))[0]
        written = WrittenExperiment.of(source, self.experiment, choice.names)
        features.check(points[written.allows(points, self.where)])

    def run(self, inputs: Inputs) -> Result:
        from varimap.analyses.model_search import figures, findings, tables
        from varimap.analyses.model_search.fitting import fit_formulas

        fit = fit_formulas(self, inputs.tries(), inputs.seed)
        model = fit.model
        result = Result(model=model, warnings=fit.warnings)
        result.subject = Subject(
            f"mean of {spoken(model.formulas.metric)}", model.unit, fit.points, fit.means
        )
        result.findings += model.bad_runs.findings(model.formulas.metric)
        in_doubt = findings.add_accuracy(result, fit)
        if self.application:
            findings.add_application(result, model, self.application, in_doubt=in_doubt)
        findings.add_limits(result, model.formulas.groups)
        tables.add_tables(result, fit)
        figures.add_figures(result, fit)
        return result

    def restore(self, state: State, schema: TableSchema) -> Model:
        from varimap.analyses.model_search.model import FormulaModel

        return FormulaModel.restore(self, state, schema)
