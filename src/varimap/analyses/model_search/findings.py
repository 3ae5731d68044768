"""What a model search says."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from varimap.analyses.answers import ASKED_FOR, MINOR
from varimap.analyses.model_search.application import Application
from varimap.analyses.model_search.curves import Curve, curves
from varimap.analyses.model_search.fitting import NESTED, UNTRAINED, Fit
from varimap.analyses.model_search.model import FormulaModel, Group
from varimap.analyses.model_search.tables import LONG_SECONDS, Score, tests_in
from varimap.analyses.result import Result
from varimap.analyses.wording import listed, percent, spoken
from varimap.counting import counted
from varimap.errors import under
from varimap.figures.labels import setting_text
from varimap.models.search.intervals import LEVEL
from varimap.study.units import show

MOST_GROUPS = 4
_FEW_TESTS = 5
_DOUBT = " There are reasons to doubt that: see its cautions."
_OF_A_PREDICTION = 0.15
_NOTABLE_BIAS = 0.15


def add_accuracy(result: Result, fit: Fit) -> bool:
    """For each group: how the best model fared, and what it gives at twice the largest scale.

    Gives whether any test raised a doubt.
    """
    earlier = len(result.warnings)
    model, best = fit.model, fit.tested[fit.tested["model"] == "best"]
    for number, group in enumerate(model.formulas.groups[:MOST_GROUPS]):
        title, rows = setting_text(group.categories, model.factors), best[best["group"] == number]
        nested, larger = (rows[rows["test"] == test] for test in (NESTED, UNTRAINED))
        result.say(
            f"{f'For {title}, a' if title else 'A'} search among {group.space:,} models of the "
            f"mean {spoken(model.formulas.metric)} {_how_tested(nested, larger, model.unit)}"
        )
        doubts = list(_doubts(nested, larger))
        if not model.settings.application and (curve := next(curves(fit, number), None)):
            twice = setting_text({curve.scale: float(curve.grid[-1])}, model.factors)
            setting = ", ".join(filter(None, [title, twice, curve.setting]))
            value, low, high = (
                show(curve.answers[key].iloc[-1], model.unit)
                for key in ("prediction", "lower", "upper")
            )
            result.say(f"At {setting}, the best model gives {value} ({low} to {high}).")
            expected = f"expect the {spoken(model.formulas.metric)} to be {value} ({low} to {high})"
            text = f"At {setting}, which was not measured, {expected}."
            doubts += _missed_setting(curve, model)
            text += _DOUBT * bool(doubts)
            result.answer("speed", text, MINOR if number or doubts else _OF_A_PREDICTION, "scaling")
        result.warnings += [f"{title}: {each}" if title else each for each in doubts]
    return len(result.warnings) > earlier


def _how_tested(nested: pd.DataFrame, larger: pd.DataFrame, unit: str) -> str:
    if larger.empty:
        return f"was cross-validated at the measured scales: {_shares_within(nested, unit)}."
    first, *others = larger.sort_values("scale")["tested_on"].unique()
    scales = listed([first, *(each.rpartition(" = ")[2] for each in others)])  # nodes = 4 and 8
    return (
        f"was tested on runs{'' if first == UNTRAINED else f' at {scales}'} that it had not seen: "
        f"{_shares_within(larger, unit)}. The {LEVEL:.0%} intervals held "
        f"{percent(Score.of(larger).coverage)}."
    )


def _shares_within(rows: pd.DataFrame, unit: str) -> str:
    every, long = Score.of(rows), Score.of(rows[rows["measured"] >= LONG_SECONDS])
    text = (
        f"of {counted(every.samples, 'configuration')}, {percent(every.within_20)} are within "
        f"20% and {percent(every.within_30)} within 30%"
    )
    if unit == "s" and 0 < long.samples < every.samples:
        shares = listed([percent(long.within_20), percent(long.within_30)])
        text += f" ({shares} of the {long.samples:,} that take {LONG_SECONDS} s or more)"
    return text


def _doubts(nested: pd.DataFrame, larger: pd.DataFrame) -> Iterator[str]:
    if larger.empty:
        yield "No larger scale could be held out, so extrapolation is untested."
    score = Score.of(larger if len(larger) else nested)
    if score.within_30 < 0.5:
        yield "Most held-out errors exceed 30%: do not rely on this model."
    if len(larger):
        place, largest = list(tests_in(larger).items())[-1]
        if abs(bias := Score.of(largest).median_error) > _NOTABLE_BIAS:
            at = "In the test" if place == UNTRAINED else f"At {place}"
            off = f"{percent(abs(bias))} too {'high' if bias > 0 else 'low'}"
            yield f"{at} the held-out predictions are typically {off}."
    if score.samples < _FEW_TESTS:
        tests = counted(score.samples, "configuration")
        yield f"A test on {tests} says little about the model's accuracy."
    elif score.coverage < LEVEL - 0.1:
        yield (
            "The intervals missed too often in the test. Those of further predictions allow "
            "for its errors, but no larger runs have checked them."
        )


def _missed_setting(curve: Curve, model: FormulaModel) -> Iterator[str]:
    """A formula that is good on average may still miss the one setting that is quoted."""
    last = int(np.argmax(curve.levels))
    level, measured = float(curve.levels[last]), float(curve.measured[last])
    fitted = float(np.interp(level, curve.grid, curve.answers["prediction"]))
    if abs(fitted - measured) > _NOTABLE_BIAS * abs(measured):
        at = setting_text({curve.scale: level}, model.factors)
        yield (
            f"Doubt the prediction for twice the scale: at {at} the model gives "
            f"{show(fitted, model.unit)} for that setting, where {show(measured, model.unit)} "
            "was measured."
        )


def add_application(
    result: Result, model: FormulaModel, application: Application, *, in_doubt: bool
) -> None:
    times = {}
    for name, write in application.writes.items():
        with under(f"application.writes.{name}"):
            times[name] = model.estimate(write.point(model.factors))
    table = application.table(pd.concat(times).droplevel(1))
    *advice, total = said = application.sentences(table)
    result.findings += said
    doubt, weight = (_DOUBT, _OF_A_PREDICTION) if in_doubt else ("", ASKED_FOR)
    result.answer("speed", total + doubt, weight, "scaling")
    for sentence in advice:
        plain = sentence.replace("of the interval", "of what is likely")
        result.answer("action", plain + doubt, weight)
    seconds = dict.fromkeys(("prediction", "lower", "upper", "total"), "s")
    result.add_table("application", table, "Each write, and how often it is made.", seconds)


def add_limits(result: Result, groups: Sequence[Group]) -> None:
    """What was not searched in full, and what is not described."""
    if not all(group.enumerated for group in groups):
        result.say(
            "The possible models are too many to enumerate, so they were searched greedily, "
            "and a better one may exist."
        )
    if len(groups) > MOST_GROUPS:
        result.warn(
            f"Of {len(groups)} combinations of categories, the first {MOST_GROUPS} are described "
            "and drawn; the tables have them all."
        )
