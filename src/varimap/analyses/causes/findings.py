"""The sentences of `causes`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from varimap.analyses.causes.explanation import Explanation
from varimap.analyses.causes.kinds import KINDS, NODE, UNEXPLAINED, kind_of, trace_of, unit_of_trace
from varimap.analyses.causes.modes import Modes
from varimap.analyses.wording import listed, percent, spoken
from varimap.counting import counted
from varimap.figures.labels import setting_text, shown, shown_apart
from varimap.models.stats.groups import Ints

_WORTH_A_SENTENCE, _MOST_SENTENCES = 0.05, 3
_HARDLY_FOLLOWS = 0.25
_HOLD_UPS = {"cpu_contention": "cpu_wait", "waiting": "asleep", "cold_cache": "storage_wait"}
_HOLD_UPS["storage_wait"] = "storage_wait"


@dataclass(frozen=True)
class Example:
    """The configuration that shows a cause best."""

    number: int
    rows: Ints
    struck: NDArray[np.bool_]
    """Which of its runs the cause slowed most."""


def example_of(found: Explanation, cause: str) -> Example:
    number = int(np.argmax([found.credits[cause][rows].mean() for rows in found.rows]))
    rows = found.rows[number]
    part = found.parts[cause][rows]
    low, high = np.quantile(part, [0.1, 0.95])
    return Example(number, rows, part > (low + high) / 2 if high > low else part > low)


def words_for(found: Explanation, cause: str) -> str:
    members = found.groups.get(cause, [])
    return f"{listed(members)}, which move together" if len(members) > 1 else kind_of(cause).words


def place(found: Explanation, number: int) -> str:
    """`at threads = 4`, or nothing where there is only one configuration."""
    varying = found.points.loc[:, found.points.nunique(dropna=False) > 1]
    if varying.empty:
        return ""
    return f" at {setting_text(varying.to_dict('records')[number], found.schema.factors)}"


def opening(found: Explanation, modes: Modes | None) -> str:
    """Of a lone configuration."""
    values, unit = found.values, found.schema.metrics[found.metric].unit
    runs = counted(len(values), "run")
    if modes:
        fast, slow = shown_apart([np.median(values[s]) for s in (~modes.slow, modes.slow)], unit)
        verb, count = "took" if unit == "s" else "gave", int(modes.slow.sum())
        return f"{runs}: {len(values) - count:,} {verb} about {fast}, but {count:,} about {slow}."
    middle, low, high = shown_apart([np.median(values), values.min(), values.max()], unit)
    return f"{runs}: median {middle}, from {low} to {high}."


def leading(found: Explanation, overall: pd.DataFrame) -> pd.DataFrame:
    """The rows worth a sentence. Signals that move together become one."""
    named = overall[overall["cause"] != UNEXPLAINED]
    groups = [found.groups.get(cause, [cause]) for cause in named["cause"]]
    sizes, firsts = [len(each) for each in groups], [each[0] for each in groups]
    sized = {key: (named[key] * sizes).clip(upper=1) for key in ("share", "lower", "upper")}
    named = named.assign(**sized)[named["cause"].isin(firsts)]
    named = named.sort_values("share", ascending=False, kind="stable")
    return named[named["share"] >= _WORTH_A_SENTENCE].head(_MOST_SENTENCES)


def cause_sentence(found: Explanation, row: Any, *, first: bool) -> str:
    whose = f"{spoken(found.metric)} within a configuration" if len(found.rows) > 1 else ""
    of = f" of the variance{f' of {whose}' * bool(whose)}" if first else ""
    bounds = f"{100 * row.lower:.0f} to {100 * row.upper:.0f}%"
    link = "goes with" if row.evidence == "associated" else "went to"
    opening = f"{percent(row.share)}{of} ({bounds}) {link} {words_for(found, row.cause)}."
    return " ".join(
        [opening, *details(found, row.cause), *filter(None, [advice(found, row.cause)])]
    )


def advice(found: Explanation, cause: str) -> str:
    if cause == "waiting" and _is_the_launcher(found):
        return "To leave the launch out, have the program print its own time, as a metric."
    return kind_of(cause).advice


def _is_the_launcher(found: Explanation) -> bool:
    return found.launch is not None and found.launch.sum() > found.credits["waiting"].sum() / 2


def details(found: Explanation, cause: str) -> Iterator[str]:
    example = example_of(found, cause)
    seen, struck = found.seen.iloc[example.rows], example.struck
    if cause == NODE:
        host = slowest_host(found)
        yield f"Runs on {host} were the slowest."
    elif cause == "waiting" and _is_the_launcher(found):
        yield "Most of it was the launcher's, before the ranks began or after they ended."
        return
    else:
        yield from _contrast(cause, seen, struck, place(found, example.number))
    yield from _company(found, cause, seen, struck)
    if cause == "more_work" and "instructions" not in seen:
        yield "Without hardware counters, more work cannot be told from a slower core."
    if driven := [name for name in found.groups.get(cause, []) if name in found.driven]:
        yield (
            f"The run itself may drive {listed(driven)}, which differs with the run's settings, so "
            "it can be an effect and not a cause."
        )
    elif cause not in KINDS:
        yield "If the run itself can drive this signal, it may be an effect and not a cause."


def _contrast(
    cause: str, seen: pd.DataFrame, struck: NDArray[np.bool_], where: str
) -> Iterator[str]:
    trace = trace_of(cause, seen.select_dtypes(["number", "bool"]))
    if trace is not None and all(trace[side].notna().any() for side in (struck, ~struck)):
        ours, others = (shown(trace[s].median(), unit_of_trace(cause)) for s in (struck, ~struck))
        runs = f"The {counted(int(struck.sum()), 'run')} most affected{where}"
        if ours != others:
            yield f"{runs} {kind_of(cause).shown_as.format(ours)}, the others {others}."


def _company(
    found: Explanation, cause: str, seen: pd.DataFrame, struck: NDArray[np.bool_]
) -> Iterator[str]:
    if cause in ("cpu_contention", "storage_wait", "memory_pressure") and "neighbour" in seen:
        for name, share in (
            (seen["neighbour"][struck].value_counts() / struck.sum()).head(1).items()
        ):
            if share > 0.5:
                always = bool((seen["neighbour"][~struck] == name).mean() > 0.5)
                yield f"Your own `{name}` was running on the node{', as in the others' * always}."
    if cause == "storage_wait" and "other_writes" in seen:
        traffic = seen["other_reads"] + seen["other_writes"]
        if (busy := traffic[struck].median()) > 2 * traffic[~struck].median() + 1e6:
            yield f"Other programs moved {shown(busy, 'B/s')} to or from the disks meanwhile."
    if late := straggler_of(cause, seen, struck):
        yield f"The straggler was {late[0]}, in {late[1]:,} of those {struck.sum():,}."


def _stragglers(seen: pd.DataFrame) -> "pd.Series[str]":
    """Such as `rank 3 on n2`."""
    late = seen.reindex(columns=["straggler", "straggler_rank"]).dropna()
    return pd.Series([f"rank {n:.0f} on {node}" for node, n in late.to_numpy()], late.index, "str")


def straggler_of(
    cause: str, seen: pd.DataFrame, struck: NDArray[np.bool_]
) -> tuple[str, int] | None:
    """The rank, or else the node, that held up most of the struck runs; and how many of them."""
    column = f"straggler_{_HOLD_UPS.get(cause)}"
    ranks = seen[column] if column in seen else _stragglers(seen).reindex(seen.index)
    for names in (ranks, ranks.str.partition(" on ").iloc[:, -1]) if ranks.notna().any() else ():
        for name, count in names[struck].value_counts().head(1).items():
            # A rank that is always late for another reason is not to blame for this one.
            is_to_blame = column in seen or (names[~struck] == name).mean() < 0.5
            if count > struck.sum() / 2 and is_to_blame:
                return str(name), int(count)
    return None


def usual_straggler(found: Explanation) -> Iterator[str]:
    for name, count in _stragglers(found.seen).value_counts().head(1).items():
        if count > 0.75 * len(found.seen):
            yield (
                f"The straggler, which ended last or waited most, was {name} in {count:,} of "
                f"{len(found.seen):,} runs."
            )


def lone_run(found: Explanation, row: int, rest: pd.DataFrame) -> str:
    """`rest` has the leading causes without that run."""
    share = found.outcome[row] ** 2 / (found.outcome @ found.outcome)
    value = shown(found.values[row], found.schema.metrics[found.metric].unit)
    others = [
        f"{percent(r['share'])} went to {kind_of(r['cause']).words}"
        for r in rest.head(2).to_dict("records")
    ]
    return (
        f"One run, of {value}, holds {percent(share)} of the variance. Of the others' variance, "
        f"{listed(others) or 'nothing is explained'}."
    )


def slowest_host(found: Explanation) -> str:
    return str(pd.Series(found.parts[NODE]).groupby(found.runs["host"]).mean().idxmax())


def mode_sentence(found: Explanation, number: int, modes: Modes) -> str:
    unit, values = found.schema.metrics[found.metric].unit, found.values[found.rows[number]]
    fast, slow = shown_apart([np.median(values[s]) for s in (~modes.slow, modes.slow)], unit)
    where = place(found, number)
    one, other = ("slow", "fast") if found.has_a_slow_side else ("high", "low")
    pair = f"the {one} mode ({slow}) from the {other} one ({fast})"
    if modes.cause == UNEXPLAINED:
        return f"Nothing that was recorded tells {pair}{where}."
    return (
        f"What tells {pair}{where} is {words_for(found, modes.cause)}: "
        f"{percent(modes.share_of_gap)} of the gap."
    )


def why_vitals_fall_short(found: Explanation) -> Iterator[str]:
    """Vitals are of the whole run, of which the program may time only a small part."""
    if found.metric == "seconds" or "user" not in found.seen or found.seen["user"].isna().all():
        return
    whole = found.centred(np.log(found.runs["seconds"].to_numpy(dtype=float)))
    if whole.any() and np.corrcoef(whole, found.outcome)[0, 1] ** 2 < _HARDLY_FOLLOWS:
        yield (
            f"The {found.metric} hardly follows the time of the whole run, which is what varimap "
            "watches. Make the part that it measures most of the run."
        )


def closing(found: Explanation, overall: pd.DataFrame) -> str:
    left = overall["share"].iloc[-1]
    sentence = " ".join([f"{100 * left:.0f}% is unexplained.", *why_vitals_fall_short(found)])
    if found.schema.signals:
        months = "" if found.stretch is None else ", or from a drift in time"
        if idle := [name for name in found.schema.signals if name not in found.parts]:
            sentence += (
                f" In stretches of time that the model never saw, these could not be told from "
                f"chance{months}: {listed(idle)}."
            )
    return sentence
