"""What the convergence analysis says."""

from collections.abc import Sequence

import numpy as np

from varimap.analyses.convergence.bands import STATISTICS, median_position
from varimap.analyses.convergence.model import ConvergenceModel
from varimap.analyses.result import Result
from varimap.analyses.wording import listed, percent
from varimap.figures.labels import shown
from varimap.models.stats.convergence import LEVEL
from varimap.models.stats.groups import Floats
from varimap.study.statistic import statistic_name

_OF_ADVICE = 0.4


def state_runs_needed(
    result: Result, model: ConvergenceModel, name: str, marks: Sequence[float]
) -> None:
    measured, several = model.measured, len(model.points) > 1
    first, last = measured.sizes[[0, -1]]
    for index, statistic in enumerate(STATISTICS):
        runs = measured.runs_for_precision(index, model.precision)
        if np.isnan(runs).all():
            continue
        sentence = (
            f"To know the {statistic_name(statistic)} of {name} within {percent(model.precision)}, "
            f"{LEVEL:.0%} of the time, takes {_median_cost(runs, model.seconds)}"
        )
        if several:
            most = np.nanquantile(runs, 0.9, method="higher")
            sentence += f" in the median configuration; {most:,.0f} do for nine in ten"
        beyond = f" Counts over {last:,} are extrapolated." if np.nanmax(runs) > last else ""
        result.say(f"{sentence}.{beyond}")
        if statistic == "mean":
            plain = result.findings[-1].replace("mean of", "average", 1)
            plain = plain.replace("in the median configuration", "at typical settings")
            result.answer("action", plain, _OF_ADVICE, "running")
    needed = {mark: measured.runs_to_converge(1, mark) for mark in marks}
    if reached := [
        f"{percent(mark)} of the way after {_median_cost(runs, model.seconds)}"
        for mark, runs in needed.items()
        if np.isfinite(runs).any()
    ]:
        result.say(
            f"From {first} runs to {last:,}, the standard deviation's band has narrowed "
            f"{listed(reached)}{' in the median configuration' if several else ''}."
        )


def state_accuracy(result: Result, model: ConvergenceModel, name: str) -> None:
    if not model.held_out:
        if len(model.points) > 1:
            result.warn(
                f"The convergence of {name} is not predicted: that takes a numeric "
                "factor, and five configurations or more whose runs differ."
            )
        return
    rows, predicted = model.held_out
    mean, std = (percent(float(np.nanmean(model.errors(index)))) for index in (0, 1))
    truth = model.measured.of(rows).runs_for_precision(0, model.precision)
    off = np.median(np.abs(predicted.runs_for_precision(0, model.precision) / truth - 1))
    result.say(
        f"At {len(rows):,} held-out configurations, the ends of the predicted bands were "
        f"off by {mean} on average for the mean and {std} for the standard deviation. The "
        f"runs that the mean needs were predicted within {percent(off)} for half of them."
    )


def _median_cost(runs: Floats, seconds: Floats) -> str:
    row = median_position(runs)
    time = np.nanmedian(runs * seconds) if np.isfinite(seconds[row]) else None
    return f"{runs[row]:,.0f} runs" + ("" if time is None else f" ({shown(time, 's', 2)})")
