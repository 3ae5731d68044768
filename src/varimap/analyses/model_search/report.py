"""What a model search says and draws."""

from typing import Any

import numpy as np
import pandas as pd

from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.model_search import figures
from varimap.analyses.model_search.fitting import NESTED, UNTRAINED
from varimap.analyses.model_search.model import Group, Predictor
from varimap.analyses.model_search.tables import LONG_SECONDS, scored
from varimap.analyses.wording import listed, percent, spoken
from varimap.counting import counted
from varimap.figures.axes import setting_text
from varimap.models.search.intervals import LEVEL
from varimap.study.units import show

_MOST_GROUPS = 4
_FEW_TESTS = 5
_NOTABLE_BIAS = 0.15
SHARES = dict.fromkeys(("median_error", "within_20", "within_30", "coverage"), "%")


class Report:
    def __init__(self, predictor: Predictor, folder: Folder, findings: Findings) -> None:
        self.predictor, self.folder, self.findings = predictor, folder, findings
        self.saved = saved = predictor.saved
        self.name, self.unit = spoken(saved.metric), folder.layout.metrics[saved.metric].unit
        self.tested = folder.read("tested")
        self.curves = folder.facts("curves")
        self.groups = list(enumerate(saved.groups[:_MOST_GROUPS]))

    def state(self) -> None:
        for number, group in self.groups:
            self._state_accuracy(number, group)
        if application := self.predictor.analysis.application:
            for sentence in application.sentences(self.folder.read("application")):
                self.findings.say(sentence)
            seconds = dict.fromkeys(("prediction", "lower", "upper", "total"), "s")
            self.findings.table("application", "Each write, and how often it is made.", seconds)
        if greedy := [group.space for group in self.saved.groups if not group.enumerated]:
            self.findings.say(
                f"The {max(greedy):,} models are too many to enumerate, so they were searched "
                "greedily, and a better one may exist."
            )
        if len(self.saved.groups) > _MOST_GROUPS:
            self.findings.warn(
                f"Of {len(self.saved.groups)} combinations of categories, the first "
                f"{_MOST_GROUPS} are described and drawn; the tables have them all."
            )
        self._list_tables()

    def _state_accuracy(self, number: int, group: Group) -> None:
        rows = self.tested[(self.tested["group"] == number) & (self.tested["model"] == "best")]
        nested, larger = (rows[rows["test"] == test] for test in (NESTED, UNTRAINED))
        opening = f"For {self._title(group)}, a" if group.categories else "A"
        text = f"{opening} search among {group.space:,} models of the mean {self.name} "
        if len(larger):
            places = list(larger.sort_values("scale")["tested_on"].unique())
            at = "" if places == [UNTRAINED] else f" at {_joined(places)}"
            text += f"was tested on runs{at} that it had not seen: {self._accuracy(larger)}."
            text += f" The {LEVEL:.0%} intervals held {percent(scored(larger)['coverage'])}."
        else:
            text += f"was cross-validated at the measured scales: {self._accuracy(nested)}."
            self._warn(group, "No larger scale could be held out, so extrapolation is untested.")
        self.findings.say(text)
        checked = scored(larger if len(larger) else nested)
        if checked["within_30"] < 0.5:
            self._warn(group, "Most held-out errors exceed 30%: do not rely on this model.")
        if len(larger):
            place, largest = list(tests_in(larger).items())[-1]
            if abs(bias := scored(largest)["median_error"]) > _NOTABLE_BIAS:
                at = "In the test" if place == UNTRAINED else f"At {place}"
                off = f"{percent(abs(bias))} too {'high' if bias > 0 else 'low'}"
                self._warn(group, f"{at} the held-out predictions are typically {off}.")
        if checked["samples"] < _FEW_TESTS:
            tests = counted(int(checked["samples"]), "configuration")
            self._warn(group, f"A test on {tests} says little about the model's accuracy.")
        elif checked["coverage"] < LEVEL - 0.1:
            self._warn(
                group,
                "The intervals missed too often in the test. Those of further predictions allow "
                "for its errors, but no larger runs have checked them.",
            )
        curve = next((each for each in self.curves if each["group"] == number), None)
        if curve and self.saved.scale and not self.predictor.analysis.application:
            twice = setting_text({self.saved.scale: curve["grid"][-1]}, self.predictor.factors)
            setting = ", ".join(filter(None, [self._title(group), twice, curve["setting"]]))
            value, low, high = (
                show(curve[key][-1], self.unit) for key in ("prediction", "lower", "upper")
            )
            self.findings.say(f"At {setting}, the best model gives {value} ({low} to {high}).")
            self._check_anchor(group, curve)

    def _check_anchor(self, group: Group, curve: dict[str, Any]) -> None:
        """A formula that is good on average may still miss the one setting that is quoted."""
        last = int(np.argmax(curve["levels"]))
        level, measured = curve["levels"][last], curve["measured"][last]
        fitted = float(np.interp(level, curve["grid"], curve["prediction"]))
        if abs(fitted - measured) > _NOTABLE_BIAS * abs(measured):
            at = setting_text({str(self.saved.scale): level}, self.predictor.factors)
            self._warn(
                group,
                f"Doubt the prediction for twice the scale: at {at} the model gives "
                f"{show(fitted, self.unit)} for that setting, where {show(measured, self.unit)} "
                "was measured.",
            )

    def _accuracy(self, rows: pd.DataFrame) -> str:
        score = scored(rows)
        text = (
            f"of {counted(len(rows), 'configuration')}, {percent(score['within_20'])} are within "
            f"20% and {percent(score['within_30'])} within 30%"
        )
        long = rows[rows["measured"] >= LONG_SECONDS]
        if self.unit == "s" and 0 < len(long) < len(rows):
            shares = [percent(scored(long)[key]) for key in ("within_20", "within_30")]
            text += f" ({listed(shares)} of the {len(long):,} that take {LONG_SECONDS} s or more)"
        return text

    def _list_tables(self) -> None:
        features = self.predictor.features
        used = self.folder.read("terms_by_group")["feature"].unique()
        legend = [f"{name}: {text}" for name, text in features.meanings.items() if name in used]
        self.findings.table(
            "models",
            f"Formulas for the mean {self.name}, in base units. `local` is the best with the "
            "fewest features, and `original` has the best's features, untransformed."
            + ("" if features.costs else f" {'; '.join(legend)}."),
        )
        caption = "Errors on configurations that neither the fit nor the choice of model saw."
        if self.predictor.analysis.test is None and (self.tested["test"] == UNTRAINED).any():
            caption += (
                " The largest scale was predicted by a search without it; the formulas above"
                " then use every scale."
            )
        self.findings.table("errors", caption, SHARES)

    def draw(self) -> None:
        for number, group in self.groups:
            suffix = f"-{number + 1}" if len(self.saved.groups) > 1 else ""
            prefix = f"{self._title(group)}. " if group.categories else ""
            curves = [curve for curve in self.curves if curve["group"] == number]
            if curves and (scale := self.saved.scale):
                factor = self.predictor.factors[scale]
                figure, caption = figures.scaling(curves, scale, factor, self.name, self.unit)
                self.findings.figure(f"scaling{suffix}", figure, prefix + caption, "prediction")
            tests = tests_in(self.tested[self.tested["group"] == number])
            figure, caption = figures.signed_errors(tests, self.name, self.unit)
            self.findings.figure(f"errors{suffix}", figure, prefix + caption, "prediction")

    def _title(self, group: Group) -> str:
        return setting_text(group.categories, self.predictor.factors)

    def _warn(self, group: Group, sentence: str) -> None:
        self.findings.warn(f"{self._title(group)}: {sentence}" if group.categories else sentence)


def tests_in(tested: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each larger scale, in order; with none, those of the cross-validation."""
    larger = tested[tested["test"] == UNTRAINED].sort_values("scale", kind="stable")
    groups = (larger if len(larger) else tested).groupby("tested_on", sort=False)
    return {str(name): rows for name, rows in groups}


def _joined(places: list[str]) -> str:
    """`nodes = 4 and 8`."""
    return listed([places[0], *(place.rpartition(" = ")[2] for place in places[1:])])
