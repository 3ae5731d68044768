"""The sentences and figures of a `sample_size` analysis."""

import numpy as np
import pandas as pd

from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.mixtures.each import name_of, warn_of_blocks, which
from varimap.analyses.mixtures.sample_size import BAD_RUNS, OBSTACLES, UNSTABLE, SampleSize
from varimap.analyses.unfinished import state_bad_runs
from varimap.analyses.wording import listed, percent, spoken
from varimap.counting import counted
from varimap.figures.axes import shown, value_axis
from varimap.figures.grids import Drawing, panels
from varimap.figures.style import COLOURS, GREY

ROUGH_BELOW = 100


def report(analysis: SampleSize, folder: Folder, findings: Findings) -> None:
    table = folder.read("numbers")
    known = table.dropna(subset="runs_needed")
    state_bad_runs(folder, findings)
    if not known.empty:
        name = spoken(folder.layout.metric(analysis.metric))
        findings.say(_need(analysis, folder, known, name))
        findings.say(_cost(known))
        errors = folder.read("error-numbers").dropna(subset="error_of_one_run")
        findings.figure("errors", *_errors(errors, known, analysis.threshold))
        if len(known) > 1:
            findings.figure("runs-needed", *_needs(known))
        if known["runs"].median() < ROUGH_BELOW:
            findings.warn(
                "Counts from so few runs are rough: often out by a factor of two, and more often "
                "too low, as a pilot misses rare modes."
            )
    _qualify(analysis, folder, findings, table)
    findings.table(
        "sample_size",
        "The runs that each configuration needs, and the range that resampling its pilot gives.",
        {"seconds_needed": "s", "more_seconds": "s"},
    )


def _need(analysis: SampleSize, folder: Folder, known: pd.DataFrame, name: str) -> str:
    levels = [f"{level:g}" for level in sorted(set(analysis.quantiles))]
    aim = (
        f"A standard error of {percent(analysis.threshold)} on the {listed(levels)} "
        f"quantile{'s' * (len(levels) > 1)} of {name} takes about"
    )
    number = int(known.index[int(known["runs_needed"].argmax())])
    most, setting = known.loc[number], name_of(folder, number)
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


def _cost(known: pd.DataFrame) -> str:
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


def _qualify(analysis: SampleSize, folder: Folder, findings: Findings, table: pd.DataFrame) -> None:
    doubts = {key: f"No count for {{}}, for having {reason}." for key, reason in OBSTACLES.items()}
    doubts |= {
        "between modes": "No count for {}: no practical number of runs reaches the threshold, as "
        "happens when a quantile falls in the gap between two modes. Choose another quantile.",
        BAD_RUNS: "No count for {}: so many runs fail or time out that the slow quantile may be "
        "one of them. Mend that first.",
        "small pilot": "The pilot is too small to trust in {}: these quantiles call for "
        f"{analysis.smallest_pilot:,} runs or more.",
        "unstable": "The pilot is too small to trust in {}: a quantile lies near the edge of a "
        f"mode, or resampling can change the count more than {UNSTABLE} times over. Measure more, "
        "then ask again.",
    }
    for verdict, sentence in doubts.items():
        if (chosen := table["verdict"] == verdict).any():
            findings.warn(sentence.format(which(folder, chosen)))
    so = "The counts allow for that if new runs go into new blocks of the same size."
    warn_of_blocks(folder, findings, table, so)
    if table["blocks_differ"].isna().all():
        findings.warn(
            "Without blocks of several runs, the counts allow only for drift within the pilot, not "
            "for how one day differs from another."
        )


def _errors(errors: pd.DataFrame, known: pd.DataFrame, threshold: float) -> Drawing:
    figure, (plot,) = panels(1)
    pilot = float(known["runs"].median())
    reach = max(float(known["runs_needed"].quantile(0.9)), pilot)
    n = np.geomspace(10, 3 * reach, 50)
    drawn = [np.array([threshold])]
    for index, (level, rows) in enumerate(errors.groupby("quantile")):
        colour = COLOURS[index % len(COLOURS)]
        low, middle, high = np.outer(rows["error_of_one_run"].quantile([0.1, 0.5, 0.9]), n**-0.5)
        plot.plot(n, middle, color=colour, label=f"{level:g} quantile")
        plot.fill_between(n, low, high, color=colour, alpha=0.15, lw=0)
        drawn += [low, high]
    plot.axhline(threshold, color="black", ls="--", lw=1, label="threshold")
    plot.axvline(pilot, color=GREY, ls=":", lw=1, label="runs made")
    value_axis(plot.xaxis, "runs", "", n, log=True)
    value_axis(plot.yaxis, "standard error over the quantile", "%", np.hstack(drawn), log=True)
    figure.legend(loc="outside right center")
    bands = " Lines are the median configuration, and bands hold the middle 80%." * (len(known) > 1)
    return Drawing(figure, f"The scaled error of each quantile against the number of runs.{bands}")


def _needs(known: pd.DataFrame) -> Drawing:
    figure, (plot,) = panels(1)
    needed = known["runs_needed"].to_numpy(dtype=float)
    plot.ecdf(needed, color=COLOURS[0], label="runs needed")
    plot.axvline(float(known["runs"].median()), color=GREY, ls=":", lw=1, label="runs made")
    value_axis(plot.xaxis, "runs a configuration", "", [*needed, known["runs"].median()])
    value_axis(plot.yaxis, "share of configurations", "%", [0, 1], log=False)
    figure.legend(loc="outside right center")
    return Drawing(figure, "The share of configurations for which a number of runs is enough.")
