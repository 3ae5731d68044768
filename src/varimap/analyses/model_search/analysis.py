"""A formula for a metric's mean, chosen among very many by cross-validation."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from varimap.analyses.base import Analysis, Inputs
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.model_search.application import Application
from varimap.analyses.model_search.features import Features, Lustre, Written
from varimap.analyses.unfinished import keep_bad_runs, state_bad_runs, with_risk
from varimap.errors import InputError, under, unknown
from varimap.study.expressions import Expression
from varimap.tables.runs import Layout

if TYPE_CHECKING:
    from varimap.analyses.model_search.model import Predictor

_SCALES = ("nodes", "ranks")
_MOST_UNASKED = 5000


# The steps import their modules themselves, so that checking a study does not load Numba.
class ModelSearch(Analysis):
    """Finds a readable formula for a metric's mean, to predict large runs from small ones."""

    metric: str | None = None
    """The metric to model. By default the experiment's main one."""
    features: dict[str, Written] = {}
    """Expressions of the factors, by name. A list holds alternatives: an expression, several by
    name, or `null` for none. With no features, products and ratios of the factors are searched."""
    lustre: Lustre | None = None
    """Adds the features of Lustre's write path, for this many `servers` and `targets`."""
    loss: Literal["relative", "squared"] = "relative"
    """The error to square: `relative` to each value, or plain, which favours large values."""
    test: str | None = None
    """Keep the configurations for which this holds out of training, and test on them."""
    scale: str | None = None
    """The factor that grows. By default the one that `test` names, else `nodes` or `ranks`."""
    application: Application | None = None
    """A code whose run time and checkpoint interval are to follow from the model."""

    @classmethod
    def defaults(cls, layout: Layout) -> dict[str, dict[str, Any]]:
        scales = cls(method="model_search").scale_in(layout) is not None
        enough = 2 + 2 * len(layout.factors) <= layout.configurations <= _MOST_UNASKED
        return {"scaling": {}} if scales and enough else {}

    def scale_in(self, layout: Layout) -> str | None:
        numeric = [name for name, factor in layout.factors.items() if not factor.categorical]
        if self.scale and self.scale not in numeric:
            raise InputError(unknown("numeric factor", self.scale, numeric), key="scale")
        with under("test"):
            named = Expression(self.test, layout.factors).names if self.test else []
        return self.scale or next((name for name in (*named, *_SCALES) if name in numeric), None)

    def check(self, layouts: Mapping[str, Layout]) -> None:
        super().check(layouts)
        layout = layouts[self.experiment]
        metric = layout.metric(self.metric)
        self.scale_in(layout)
        given = Features(self.features, self.lustre, layout.factors).stages
        if not given and all(factor.categorical for factor in layout.factors.values()):
            raise InputError(f"a search needs a numeric factor, and '{self.experiment}' has none")
        if self.application and layout.metrics[metric].unit != "s":
            raise InputError(
                f"it needs a model of a time, and '{metric}' is not one; choose another `metric`, "
                "or compute one with an `expression`",
                key="application",
            )
        for name, write in self.application.writes.items() if self.application else ():
            with under(f"application.writes.{name}"):
                write.point(layout.factors)

    def fit(self, inputs: Inputs, folder: Folder) -> None:
        from varimap.analyses.model_search.fitting import Fitting
        from varimap.analyses.model_search.tables import write_tables

        fitting = Fitting(self, inputs)
        tested = fitting.run()
        keep_bad_runs(inputs.tries(), folder)
        folder.keep_facts("model", fitting.predictor.saved.model_dump())
        write_tables(fitting, tested, folder)
        if self.application:
            times = {}
            for name, write in self.application.writes.items():
                with under(f"application.writes.{name}"):
                    times[name] = fitting.predictor.predict(write.point(fitting.factors))
            folder.write("application", self.application.table(pd.concat(times).droplevel(1)))

    def plot(self, folder: Folder, findings: Findings) -> None:
        from varimap.analyses.model_search.report import Report

        report = Report(self._predictor(folder), folder, findings)
        state_bad_runs(folder, findings, folder.layout.metric(self.metric))
        report.state()
        report.draw()

    def predict(self, folder: Folder, points: pd.DataFrame) -> pd.DataFrame:
        return with_risk(self._predictor(folder).predict(points), folder, points)

    def _predictor(self, folder: Folder) -> "Predictor":
        from varimap.analyses.model_search.model import Predictor, Saved

        return Predictor(self, Saved.model_validate(folder.facts("model")), folder.layout.factors)
