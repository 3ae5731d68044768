"""What a variability map has to say, and to show."""

import numpy as np
import pandas as pd
from scipy.special import bdtr

from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.variability_map.model import LEVEL, NAMES, MapModel
from varimap.analyses.variability_map.validation import errors, is_relative
from varimap.analyses.variability_map.views import read_slice
from varimap.figures import prediction
from varimap.figures.axes import setting_text, shown
from varimap.figures.views import Surface

_FEW = 20  # held-out configurations


def errors_table(model: MapModel) -> str:
    return "relative_errors" if is_relative(model.values) else "absolute_errors"


class Report:
    def __init__(self, folder: Folder, findings: Findings, name: str, unit: str) -> None:
        self.folder, self.findings = folder, findings
        self.model = model = MapModel.load(folder)
        self.surface = Surface(model.points, model.factors, model.values, name, unit)
        self.checked = folder.read("checked")
        self.measured = model.values[self.checked["row"]]
        self.by_share = folder.read(errors_table(model)).set_index("training_share")
        self.relative = is_relative(model.values)
        self.error_unit = "%" if self.relative else unit

    def state(self) -> None:
        model, say, count = self.model, self.findings.say, len(self.checked)
        error, baseline = self._error(model.kind), self._error("baseline")
        lower, upper = self.checked["lower"], self.checked["upper"]
        held = int(((lower <= self.measured) & (upper >= self.measured)).sum())
        say(
            f"{_capital(NAMES[model.kind])} predicts the {self.surface.name} at configurations "
            f"that it has not seen with an average error of {self._text(error)}. Its {LEVEL:.0%} "
            f"intervals held {held:,} of {count:,} such configurations ({held / count:.0%})."
            + self._noise()
        )
        if error > 0.9 * baseline:
            self.findings.warn(
                f"The map of the {self.surface.name} is of little use: ignoring "
                f"{', '.join(model.numeric)} and guessing the median gives an error of "
                f"{self._text(baseline)}, against its {self._text(error)}. More runs or more "
                "configurations may show a pattern, if there is one."
            )
        else:
            self._state_unseen_level(error)
            self._state_alternatives(error)
        if count < _FEW:
            self.findings.warn(
                f"With only {count} configurations to hold out, the error and the intervals of "
                f"the map of the {self.surface.name} are rough."
            )
        if held < (LEVEL - 0.05) * count and bdtr(held, count, LEVEL) < 0.05:
            self.findings.warn(
                f"The {LEVEL:.0%} intervals for the {self.surface.name} are too narrow: they held "
                f"{held / count:.0%} of held-out configurations."
            )
        if model.values.min() >= 0 > self.checked[model.kind].min():
            self.findings.warn(
                f"{_capital(NAMES[model.kind])} predicts negative values of the "
                f"{self.surface.name}, which `varimap predict` raises to 0. `model: auto` does not."
            )

    def _state_unseen_level(self, error: float) -> None:
        levels = self.folder.read("unseen_levels").sort_values("error").to_dict("records")
        if levels and (worst := levels[-1])["error"] > 1.5 * error:
            setting = setting_text({worst["factor"]: worst["level"]}, self.model.factors)
            self.findings.say(
                f"The {self.surface.name} is harder to predict between the measured levels: with "
                f"every configuration at {setting} left out, the error there was "
                f"{self._text(worst['error'])}, and the intervals held {worst['coverage']:.0%}."
            )

    def _state_alternatives(self, error: float) -> None:
        kind = self.model.kind
        rival = min((other for other in NAMES if other != kind), key=self._error)
        if self._error(rival) < 0.8 * error:
            self.findings.say(
                f"With `model: {rival}` the error was lower: {self._text(self._error(rival))}."
            )
        curve = self.by_share[kind]
        enough = curve[curve.cummax() <= 1.25 * error]
        if len(self.checked) >= 5 * _FEW and len(enough) and enough.index[-1] <= 0.5:
            self.findings.say(
                f"A random {enough.index[-1]:.0%} of the {len(self.model.values):,} "
                f"configurations maps the {self.surface.name} nearly as well, with an error of "
                f"{self._text(enough.iloc[-1])}."
            )

    def draw(self) -> None:
        findings, model, checked = self.findings, self.model, self.checked
        if curves := read_slice(self.folder, "curves", self.surface):
            findings.figure("map_lines", *prediction.curves(curves, LEVEL), kind="lines")
        if cut := read_slice(self.folder, "sheet", self.surface):
            findings.figure("map", *prediction.sheet(cut), kind="heat_map")
        values, lower, upper = (checked[key].to_numpy() for key in (model.kind, "lower", "upper"))
        name, unit = self.surface.name, self.surface.unit
        predicted = Surface(pd.DataFrame(), {}, values, name, unit, lower, upper)
        drawing = prediction.predicted_against_measured(predicted, self.measured, LEVEL)
        findings.figure("predicted_against_measured", *drawing, kind="prediction")
        what = f"average {'relative' if self.relative else 'absolute'} error"
        if len(self.by_share) > 1:
            named = self.by_share.rename(columns=NAMES)
            drawing = prediction.errors_against_share(named, what, self.error_unit)
            findings.figure("errors", *drawing, kind="prediction")
        why = "" if self.relative else " Relative errors mean nothing at or across zero."
        findings.table(
            errors_table(model),
            f"Each model's {what} on held-out configurations, by the share that it was trained "
            f"on.{why}",
            {"training_share": "%", **dict.fromkeys(NAMES, self.error_unit)},
        )

    def show_test(self, condition: str) -> None:
        test, name, unit = self.folder.read("test"), self.surface.name, self.surface.unit
        measured, values, lower, upper = (
            test[key].to_numpy() for key in ("measured", "prediction", "lower", "upper")
        )
        relative = is_relative(measured)
        error = errors(values, measured, relative=relative).mean()
        held = np.mean((lower <= measured) & (measured <= upper))
        self.findings.say(
            f"At the test configurations ({condition}), {len(test):,} in all, the average error "
            f"of the {name} was {shown(error, '%' if relative else unit, 2)}, and the "
            f"{LEVEL:.0%} intervals held {held:.0%}."
        )
        predicted = Surface(pd.DataFrame(), {}, values, name, unit, lower, upper)
        figure, caption = prediction.predicted_against_measured(predicted, measured, LEVEL)
        self.findings.figure("test", figure, f"The test set. {caption}", kind="prediction")

    def _noise(self) -> str:
        again = np.array(self.folder.facts("resampled"), dtype=float)
        if not np.isfinite(again).all() or not len(again):
            return ""
        moved = errors(again, self.model.values, relative=self.relative).mean()
        return f" Resampling the runs moves the measured values themselves by {self._text(moved)}."

    def _error(self, column: str) -> float:
        predicted = self.checked[column].to_numpy()
        return float(errors(predicted, self.measured, relative=self.relative).mean())

    def _text(self, error: float) -> str:
        return shown(error, self.error_unit, 2)


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
