"""What a summary says in words and tables."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from varimap.analyses.configurations import beside
from varimap.analyses.result import Result
from varimap.analyses.summary.advice import of_bad_runs, of_best
from varimap.analyses.summary.metric import BAD_SHARES, MetricSummary
from varimap.analyses.wording import listed, percent
from varimap.counting import counted
from varimap.figures.labels import shown, shown_apart
from varimap.models.stats.drift import Drift
from varimap.study.statistic import statistic_name, statistic_unit


def describe(summary: MetricSummary, *, briefly: bool) -> Iterator[str]:
    numbers = summary.numbers[summary.numbers["runs"] > 0]
    if not briefly:
        yield from of_bad_runs(summary)
    if len(numbers) == 1:
        yield _only(summary, int(numbers.index[0]))
    else:
        yield _range(summary, numbers, briefly=briefly)
    if briefly:
        return
    if len(numbers) > 1:
        if summary.spread:
            yield _variability(summary, summary.spread)
        yield from of_best(summary)
    if summary.drift and summary.drift.verdict == "steady":
        yield f"No drift in {summary.label} was found over the time that the runs took."


def _only(summary: MetricSummary, row: int) -> str:
    numbers, unit = summary.numbers.iloc[row], summary.unit
    where = f" at {setting}" if (setting := summary.setting(row)) else ""
    mean, *bounds = shown_apart(numbers[["mean", "mean_lower", "mean_upper"]].tolist(), unit)
    if numbers["runs"] == 1:
        return f"The one run{where} gave {summary.label} of {mean}."
    overall = f" In the long run it is {shown(numbers['long_run'], unit)}."
    interval = f" (95% interval {' to '.join(bounds)})" if pd.notna(numbers["mean_lower"]) else ""
    share = f", or {percent(numbers['cv'])} of the mean" if pd.notna(numbers["cv"]) else ""
    return (
        f"Over {counted(numbers['runs'], 'run')}{where}, the mean {summary.label} is "
        f"{mean}{interval} and the median {shown(numbers['median'], unit)}. The standard "
        f"deviation is {shown(numbers['std'], unit)}{share}.{overall * _long_run_differs(summary)}"
    )


def _range(summary: MetricSummary, numbers: pd.DataFrame, *, briefly: bool) -> str:
    means = numbers["mean"]
    low, high = shown(means.min(), summary.unit), shown(means.max(), summary.unit)
    across = f"Across {counted(len(numbers), 'configuration')}, the mean {summary.label}"
    sentence = f"{across} is {low}" if low == high else f"{across} ranges from {low} to {high}"
    if briefly and (spread := summary.spread):
        typical = shown(numbers[spread].median(), statistic_unit(spread, summary.unit))
        return f"{sentence}, with a typical {statistic_name(spread)} of {typical}."
    if low == high or briefly:
        return f"{sentence}."
    # The shortlist names the best. The best mean alone may belong to a setting that often hangs.
    if summary.rankings or summary.with_bad_runs:
        return f"{sentence}."
    end, pick = ("lowest", np.argmin) if summary.better == "lower" else ("highest", np.argmax)
    row = means.index[int(pick(means))]
    return f"{sentence}. It is {end} at {summary.setting(int(row))}."


def _long_run_differs(summary: MetricSummary) -> bool:
    mean, overall = summary.numbers["mean"], summary.numbers["long_run"]
    return bool(((overall - mean).abs() > 0.01 * mean.abs()).any())


def _variability(summary: MetricSummary, spread: str) -> str:
    values, unit = summary.numbers[spread].dropna(), statistic_unit(spread, summary.unit)
    if not values.max():
        return f"Every run of a configuration gave the same {summary.label}."
    worst = summary.setting(values.index[int(values.argmax())])
    doubt = "" if summary.spreads_differ else " Chance alone could give such a range."
    meaning = " (standard deviation over mean)" if spread == "cv" else ""
    return (
        f"From run to run, {summary.label} has a typical {statistic_name(spread)}{meaning} of "
        f"{shown(values.median(), unit)}. It ranges from {shown(values.min(), unit)} to "
        f"{shown(values.max(), unit)}, the latter at {worst}.{doubt}"
    )


def tabulate(result: Result, summary: MetricSummary, place: int) -> None:
    """Show the columns that fit on a page. The CSV files have the rest."""
    statistics = ["long_run"] * _long_run_differs(summary) + ["mean", "median"]
    statistics += ["std", "cv"] if summary.spread else []
    shares = [name for name in BAD_SHARES if summary.numbers[name].any()]
    columns = [f"{name}{end}" for name in statistics for end in ("", "_lower", "_upper")]
    columns = [name for name in columns if not name.startswith(("median_", "std_"))]
    table = beside(summary.points, summary.numbers[["runs", *shares, *columns]])
    units = dict(
        zip(table.columns, [f.unit for f in summary.schema.factors.values()], strict=False)
    )
    units |= {name: statistic_unit(name.split("_")[0], summary.unit) for name in columns}
    units |= {"runs": ""} | dict.fromkeys(shares, "%")
    if place == 0 and len(summary.shortlist):
        result.details["best"] = table.iloc[summary.shortlist].reset_index(drop=True)
        caption = (
            f"The shortlist for {summary.label}, from the best in the long run to the steadiest "
            "(shortlist.csv). Settings whose intervals overlap may change places in another study."
        )
        result.show_table("best", caption, units)
    result.details[f"shown-{place}"] = table
    caption = f"The {summary.label} in each configuration, with 95% intervals (summary.csv)."
    if "long_run" in statistics:
        caption += " The long run is what many runs give in all, the slow and failed ones included."
    result.show_table(f"shown-{place}", caption, units)


def warn_of_limits(result: Result, summaries: list[MetricSummary], wanted: list[str]) -> None:
    """Drift, metrics that are `wanted` but absent, missing values, and too few runs."""
    drifts = (
        _drift(s.label, s.drift) for s in summaries if s.drift and s.drift.verdict != "steady"
    )
    result.warnings += islice(drifts, 3)
    if absent := [name for name in wanted if name not in [s.name for s in summaries]]:
        result.warn(f"No run gave a value for {listed(absent)}.")
    if gaps := [f"{s.name} ({counted(s.missing, 'run')})" for s in summaries if s.missing]:
        result.warn(f"Some successful runs gave no finite value for {listed(gaps)}.")
    numbers = summaries[0].numbers
    repeated = numbers[numbers["runs"] > 1]
    if single := int((numbers["runs"] == 1).sum()):
        which = "Each configuration" if repeated.empty else counted(single, "configuration")
        result.warn(
            f"{which} had only one run, which shows nothing of variability and gives no interval."
        )
    if repeated.empty:
        return
    if np.isfinite(summaries[0].elapsed).any() and not summaries[0].drift:
        result.say(
            "Drift was not tested: that takes about 20 repeats, with each configuration's runs "
            "spread over the time of the study."
        )


def _drift(label: str, drift: Drift) -> str:
    def size(amount: float) -> str:
        return percent(amount) if drift.relative else f"{amount:.2g} standard deviations"

    if drift.verdict == "trend":
        way = "rose" if drift.change > 0 else "fell"
        return (
            f"There is drift in {label}: at the same settings it {way} by about "
            f"{size(abs(drift.change))} from the first run to the last. The spreads include this."
        )
    return (
        f"The level of {label} shifted over time, by {size(float(np.ptp(drift.levels)))} "
        "between the lowest and the highest stretch of runs, though with no steady trend. The "
        "spreads include this."
    )
