"""The keys of a `model_search` analysis."""

from typing import Literal

from varimap.analyses.base import Analysis
from varimap.analyses.model_search.application import Application
from varimap.analyses.model_search.features import Lustre, WrittenFeature
from varimap.errors import InputError, under, unknown
from varimap.study.expressions import Expression
from varimap.tables.runs import TableSchema

_SCALES = ("nodes", "ranks")


class SearchSettings(Analysis):
    metric: str | None = None
    """The metric to model. By default the experiment's main one."""
    features: dict[str, WrittenFeature] = {}
    """Expressions of the factors, by name. A list holds alternatives: an expression, several by
    name, or `null` for none. With no features, products of the factors' powers are searched."""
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

    report_section = "predict"

    def scale_in(self, schema: TableSchema) -> str | None:
        numeric = [name for name, factor in schema.factors.items() if not factor.categorical]
        if self.scale and self.scale not in numeric:
            raise InputError(unknown("numeric factor", self.scale, numeric), key="scale")
        with under("test"):
            named = Expression(self.test, schema.factors).names if self.test else []
        return self.scale or next((name for name in (*named, *_SCALES) if name in numeric), None)
