"""What a variability map says about its own accuracy."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import bdtr

from varimap.analyses.answers import MINOR
from varimap.analyses.result import Result
from varimap.analyses.variability_map.model import LEVEL, NAMES
from varimap.analyses.variability_map.validation import Predictions, Validation, errors, is_relative
from varimap.figures.labels import setting_text, shown
from varimap.models.maps.scales import Floats

_FEW_HELD_OUT = 20
ErrorText = Callable[[float], str]


def state_accuracy(
    result: Result, validation: Validation, name: str, unit: str, resampled: Floats | None
) -> None:
    """`resampled` has the map's values as computed from runs drawn again with replacement."""
    model, outcome = validation.model, validation.outcome
    text = partial(shown, unit="%" if validation.relative else unit, digits=2)
    error, baseline = validation.mean_errors[model.kind], validation.mean_errors["baseline"]
    held, count = outcome.held, len(outcome.measured)
    model_name = NAMES[model.kind][0].upper() + NAMES[model.kind][1:]
    sentence = (
        f"{model_name} predicts the {name} at configurations that it has not seen with an average "
        f"error of {text(error)}. Its {LEVEL:.0%} intervals held {held:,} of {count:,} such "
        f"configurations ({held / count:.0%})."
    )
    if resampled is not None and np.isfinite(resampled).all():
        moved = errors(resampled, model.values, relative=validation.relative).mean()
        sentence += f" Resampling the runs moves the measured values themselves by {text(moved)}."
    result.say(sentence)
    plain = f"At settings that were not measured, the {name} is predicted with an average error of"
    result.answer("other", f"{plain} {text(error)}.", MINOR)
    if error > 0.9 * baseline:
        result.warn(
            f"The map of the {name} is of little use: ignoring {', '.join(model.numeric)} and "
            f"guessing the median gives an error of {text(baseline)}, against its {text(error)}. "
            "More runs or more configurations may show a pattern, if there is one."
        )
    else:
        _state_unseen_level(result, validation, name, text)
        _state_alternatives(result, validation, name, text)
    if count < _FEW_HELD_OUT:
        result.warn(
            f"With only {count} configurations to hold out, the error and the intervals of "
            f"the map of the {name} are rough."
        )
    if held < (LEVEL - 0.05) * count and bdtr(held, count, LEVEL) < 0.05:
        result.warn(
            f"The {LEVEL:.0%} intervals for the {name} are too narrow: they held "
            f"{held / count:.0%} of held-out configurations."
        )
    if model.values.min() >= 0 > outcome.prediction.min():
        result.warn(
            f"{model_name} predicts negative values of the {name}, which `varimap predict` raises "
            "to 0. `model: auto` does not."
        )


def state_test(result: Result, test: Predictions, condition: str, name: str, unit: str) -> None:
    relative, count = is_relative(test.measured), len(test.measured)
    error = errors(test.prediction, test.measured, relative=relative).mean()
    result.say(
        f"At the test configurations ({condition}), {count:,} in all, the average error of the "
        f"{name} was {shown(error, '%' if relative else unit, 2)}, and the {LEVEL:.0%} intervals "
        f"held {test.held / count:.0%}."
    )


def _state_unseen_level(result: Result, validation: Validation, name: str, text: ErrorText) -> None:
    model, levels = (
        validation.model,
        validation.unseen_levels.sort_values("error").to_dict("records"),
    )
    if levels and (worst := levels[-1])["error"] > 1.5 * validation.mean_errors[model.kind]:
        setting = setting_text({worst["factor"]: worst["level"]}, model.factors)
        result.say(
            f"The {name} is harder to predict between the measured levels: with every "
            f"configuration at {setting} left out, the error there was {text(worst['error'])}, "
            f"and the intervals held {worst['coverage']:.0%}."
        )


def _state_alternatives(result: Result, validation: Validation, name: str, text: ErrorText) -> None:
    """Say if another kind of model does better, and if half the configurations would do."""
    model, mean_errors = validation.model, validation.mean_errors
    error = mean_errors[model.kind]
    best = min((kind for kind in NAMES if kind != model.kind), key=mean_errors.__getitem__)
    if mean_errors[best] < 0.8 * error:
        result.say(f"With `model: {best}` the error was lower: {text(mean_errors[best])}.")
    curve = validation.by_share.set_index("training_share")[model.kind]
    enough = curve[curve.cummax() <= 1.25 * error]
    if len(validation.points) >= 5 * _FEW_HELD_OUT and len(enough) and enough.index[-1] <= 0.5:
        result.say(
            f"A random {enough.index[-1]:.0%} of the {len(model.values):,} configurations maps "
            f"the {name} nearly as well, with an error of {text(enough.iloc[-1])}."
        )
