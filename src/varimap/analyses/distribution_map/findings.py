"""What a distribution map says about its accuracy, and about slow runs."""

import numpy as np
import pandas as pd

from varimap.analyses.answers import MINOR
from varimap.analyses.distribution_map.model import DistributionModel, Slower
from varimap.analyses.result import Result
from varimap.analyses.variability_map.model import LEVEL
from varimap.analyses.wording import percent
from varimap.figures.labels import setting_text, shown
from varimap.models.maps.scales import Floats

_FEW_HELD_OUT = 20


def state_accuracy(result: Result, scores: pd.DataFrame, name: str) -> None:
    ks, nearest, within = (scores[key].mean() for key in ("ks", "ks_nearest", "within"))
    # The mean of Kolmogorov's distribution, with Stephens's correction for small samples.
    root = np.sqrt(scores["runs"])
    floor = (0.8687 / (root + 0.12 + 0.11 / root)).mean()
    result.say(
        f"At {len(scores):,} configurations that it has not seen, the map predicts the "
        f"distribution of {name} with a mean Kolmogorov-Smirnov distance of {ks:.2f}, and its "
        f"{LEVEL:.0%} band held {within:.0%} of their runs. Copying the nearest measured "
        f"configuration gives {nearest:.2f}; with this many runs, the true distribution "
        f"would give about {floor:.2f}."
    )
    text = (
        f"At settings that were kept from the model, the range that it gave for {LEVEL:.0%} of the "
        f"runs held {within:.0%} of them."
    )
    result.answer("other", text, MINOR, "map_lines")
    if ks > floor + 0.2:
        result.warn(
            f"The predicted distributions of {name} are largely the map's own uncertainty: "
            "the runs of one configuration lie closer together than its band suggests."
        )
    if len(scores) < _FEW_HELD_OUT:
        result.warn(
            f"With only {len(scores)} configurations, the map of {name}'s checks are rough."
        )
    if within < LEVEL - max(0.03, 2 * scores["within"].std() / len(scores) ** 0.5):
        result.warn(f"The {LEVEL:.0%} band of {name} is too narrow: it held {within:.0%} of runs.")


def slow_runs(
    model: DistributionModel,
    slower: Slower,
    chances: Floats,
    scores: pd.DataFrame,
    name: str,
    unit: str,
) -> str:
    error = (scores["chance_slower"] - scores["share_slower"]).abs().mean()
    side = "above" if slower.better == "lower" else "below"
    return (
        f"The chance of a slow run ({name} {side} {shown(slower.limit, unit)}) is "
        f"over 5% in {(chances > 0.05).sum():,} of {len(chances):,} configurations. It runs "
        f"from {_chance(chances.min())} to {_chance(chances.max())}, the highest at "
        f"{model.setting(int(chances.argmax()))}. At held-out configurations it differed from "
        f"the share of slow runs by {100 * error:.1f} percentage points on average."
    )


def hardest_level(
    model: DistributionModel, unseen_levels: pd.DataFrame, scores: pd.DataFrame, name: str
) -> list[str]:
    """A sentence if leaving out a whole level does clearly worse than cross-validation."""
    if unseen_levels.empty:
        return []
    worst = unseen_levels.sort_values("ks").to_dict("records")[-1]
    if worst["ks"] <= 1.5 * scores["ks"].mean() and worst["within"] >= LEVEL - 0.1:
        return []
    setting = setting_text({worst["factor"]: worst["level"]}, model.factors)
    return [
        f"The distribution of {name} is harder to predict between the measured levels: "
        f"with every configuration at {setting} left out, the distance there was "
        f"{worst['ks']:.2f}, and the band held {worst['within']:.0%} of the runs."
    ]


def _chance(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else percent(chance)
