"""The sentences of a `sample_size` analysis."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from varimap.analyses.mixtures.each import REASONS, Names, warn_of_blocks
from varimap.analyses.result import Result
from varimap.analyses.wording import listed, percent
from varimap.counting import counted
from varimap.figures.labels import shown

SPANS_ZERO, BAD_RUNS = "values reach zero", "bad runs"
OBSTACLES = REASONS | {
    SPANS_ZERO: "values that reach or cross zero, where an error relative to a quantile means "
    "nothing"
}
UNSTABLE = 10
"""A count is unstable if resampling the pilot can change it this many times over."""
ROUGH_BELOW = 100


def runs_needed(
    known: pd.DataFrame, names: Names, name: str, quantiles: Sequence[float], threshold: float
) -> str:
    """`known` has the configurations that got a count."""
    levels = [f"{level:g}" for level in sorted(set(quantiles))]
    aim = (
        f"A standard error of {percent(threshold)} on the {listed(levels)} "
        f"quantile{'s' * (len(levels) > 1)} of {name} takes about"
    )
    number = int(known.index[int(known["runs_needed"].argmax())])
    most, setting = known.loc[number], names.of(number)
    place = f" at {setting}" if setting else ""
    if len(known) > 1:
        return (
            f"{aim} {counted(int(np.ceil(known['runs_needed'].median())), 'run')} in "
            f"the median configuration, and up to {most['runs_needed']:,}{place}."
        )
    upper = "no limit" if pd.isna(most[["runs_upper"]]).any() else f"{most['runs_upper']:,}"
    return (
        f"{aim} {counted(int(known['runs_needed'].max()), 'run')}{place}. Resampling "
        f"the pilot gives from {most['runs_lower']:,} to {upper}."
    )


def cost(known: pd.DataFrame) -> str:
    short = known[known["more_runs"] > 0]
    if short.empty:
        return "The runs already made are enough for that."
    sentence = f"That is {counted(int(short['more_runs'].sum()), 'more run')}"
    if len(known) > 1:
        sentence += f", in {len(short):,} of {len(known):,} configurations"
    if short["more_seconds"].isna().any():
        sentence += "; their cost is unknown, as the runs have no `seconds`"
    else:
        sentence += f", and {shown(short['more_seconds'].sum(), 's')} of machine time"
    doubtful = short["more_runs"][short["verdict"] != "ok"].sum() / short["more_runs"].sum()
    if doubtful >= 0.05:
        sentence += f". Counts that are not to be trusted make up {percent(doubtful)} of those runs"
    return f"{sentence}."


def warn(result: Result, names: Names, table: pd.DataFrame, smallest_pilot: int) -> None:
    if table.dropna(subset="runs_needed")["runs"].median() < ROUGH_BELOW:
        result.warn(
            "Counts from so few runs are rough: often out by a factor of two, and more often "
            "too low, as a pilot misses rare modes."
        )
    doubts = {key: f"No count for {{}}, for having {reason}." for key, reason in OBSTACLES.items()}
    doubts |= {
        "between modes": "No count for {}: no practical number of runs reaches the threshold, as "
        "happens when a quantile falls in the gap between two modes. Choose another quantile.",
        BAD_RUNS: "No count for {}: so many runs fail or time out that the slow quantile may be "
        "one of them. Mend that first.",
        "small pilot": "The pilot is too small to trust in {}: these quantiles call for "
        f"{smallest_pilot:,} runs or more.",
        "unstable": "The pilot is too small to trust in {}: a quantile lies near the edge of a "
        f"mode, or resampling can change the count more than {UNSTABLE} times over. Measure more, "
        "then ask again.",
    }
    for verdict, sentence in doubts.items():
        if (chosen := table["verdict"] == verdict).any():
            result.warn(sentence.format(names.which(chosen)))
    so = "The counts allow for that if new runs go into new blocks of the same size."
    warn_of_blocks(result, names, table, so)
    if table["blocks_differ"].isna().all():
        result.warn(
            "Without blocks of several runs, the counts allow only for drift within the pilot, not "
            "for how one day differs from another."
        )
