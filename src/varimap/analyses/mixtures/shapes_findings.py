"""The sentences of a `mixtures` analysis."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from varimap.analyses.mixtures.each import REASONS, Names, warn_of_blocks
from varimap.analyses.result import Result
from varimap.analyses.wording import listed, percent
from varimap.counting import counted
from varimap.figures.labels import shown_apart

NOT_POSITIVE, ONLY_NORMAL = "values not all positive", "only normal tried"
OBSTACLES = REASONS | {NOT_POSITIVE: "a value of zero or less, which these families rule out"}
RUNS_FOR_DETAIL = 100
_MOST_WEIGHT = 0.3
POOR_FIT = 1.36
"""The 5% limit of Kolmogorov's distance, times the root of the number of runs."""


def state(
    result: Result, names: Names, table: pd.DataFrame, shares: pd.DataFrame, name: str
) -> None:
    """`table` has each configuration's best fit, and `shares` the multimodal share by level."""
    result.say(_overview(names, table.dropna(subset="family"), name))
    if sentence := _strongest_factor(shares):
        result.say(sentence)
    _warn(result, names, table)


def state_modes(result: Result, names: Names, modes: pd.DataFrame, name: str, unit: str) -> None:
    """Of the configuration whose modes matter most. `modes` is indexed by configuration."""
    values, by_number = modes["value"], modes.groupby(level=0)
    if (by_number.size() == 1).all():
        result.answer("speed", f"No separate groups of runs were found by {name}.")
        return
    centres = (values * modes["share"]).groupby(level=0).transform("sum")
    away = ((values - centres).abs() * modes["share"] / centres.abs()).groupby(level=0).sum()
    number = int(away.index[int(away.argmax())])
    own, setting = modes.loc[[number]], names.of(number)
    groups = listed(
        [
            f"{percent(share)} near {value}"
            for share, value in zip(own["share"], shown_apart([*own["value"]], unit), strict=True)
        ]
    )
    text = (
        f"{f'At {setting}, the' if setting else 'The'} runs fall into groups by {name}: {groups}."
    )
    result.say(text)
    result.answer("speed", text, min(float(away.max()), _MOST_WEIGHT), "fits")


def _overview(names: Names, fitted: pd.DataFrame, name: str) -> str:
    if len(fitted) == 1:
        row, setting = fitted.iloc[0], names.of(fitted.index[0])
        return (
            f"The {name}{f' at {setting}' if setting else ''} has {counted(row['modes'], 'mode')}. "
            f"The best fit is {counted(row['components'], row['family'] + ' component')}."
        )
    several, mixed = (fitted["modes"] > 1).sum(), (fitted["components"] > 1).sum()
    normal = ((fitted["family"] == "normal") & (fitted["components"] == 1)).sum()
    families = fitted["family"].value_counts()
    return (
        f"The {name} has several modes in {several:,} of {len(fitted):,} configurations "
        f"({percent(several / len(fitted))}). A mixture fits best in {mixed:,}, and a single "
        f"normal distribution in {normal:,}. The commonest family is {families.index[0]} "
        f"({families.iloc[0]:,})."
    )


def _strongest_factor(shares: pd.DataFrame) -> str | None:
    """The factor whose levels differ most surely, if a chi-squared test finds any that do."""
    surest, sentence = 0.01 / max(shares["factor"].nunique(), 1), None
    for factor, levels in shares.groupby("factor", sort=False):
        sizes = levels["configurations"]
        usual = levels["multimodal"].sum() / sizes.sum()
        if sizes.mean() * min(usual, 1 - usual) < 2:
            continue
        statistic = (sizes * (levels["share"] - usual) ** 2).sum() / (usual * (1 - usual))
        if (chance := chdtrc(len(levels) - 1, statistic)) < surest:
            ordered = levels.sort_values("share", kind="stable")
            low, high, surest = ordered.iloc[0], ordered.iloc[-1], chance
            sentence = (
                f"The share with several modes varies most clearly with {factor}: from "
                f"{percent(low['share'])} at {low['level']} to {percent(high['share'])} at "
                f"{high['level']}."
            )
    return sentence


def _warn(result: Result, names: Names, table: pd.DataFrame) -> None:
    for note, reason in OBSTACLES.items():
        if (chosen := table["note"] == note).any():
            result.warn(f"Not fitted, for having {reason}: {names.which(chosen)}.")
    if (chosen := table["note"] == ONLY_NORMAL).any():
        result.warn(
            f"Only the normal family was tried in {names.which(chosen)}: the others cannot take "
            "a value of zero or less."
        )
    if (chosen := table["misfit"] * np.sqrt(table["runs"]) > POOR_FIT).any():
        result.warn(f"Even the best mixture fits poorly in {names.which(chosen)}.")
    if (runs := table["runs"][table["family"].notna()].median()) < RUNS_FOR_DETAIL:
        result.warn(
            f"With about {runs:.0f} runs a configuration, small modes are missed, chance gives "
            "about one configuration in twenty a second mode, and the families can hardly be told "
            "apart."
        )
    so = "There a mode may be a shift from one block to the next, rather than from run to run."
    warn_of_blocks(result, names, table, so)
