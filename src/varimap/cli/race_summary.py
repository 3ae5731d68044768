"""What `varimap compare` prints when its race ends."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from varimap import markdown
from varimap.counting import counted
from varimap.models.stats import sequential
from varimap.models.stats.groups import Floats
from varimap.models.stats.sequential import Ratio
from varimap.study.units import digits_apart, show

_SPEED = {"better": "faster", "worse": "slower", "no different": "as fast"}


def summary(
    commands: Sequence[str],
    pairs: Sequence[tuple[float, float]],
    tolerance: float,
    vitals: Sequence[Sequence[Mapping[str, Any]]] = (),
) -> Iterator[str]:
    times = np.array(pairs)
    for name, command, each in zip(("old", "new"), commands, times.T, strict=True):
        yield (
            f"{name}: median {show(np.median(each), 's')}, mean {show(each.mean(), 's')}, from "
            f"{show(each.min(), 's')} to {show(each.max(), 's')}: {' '.join(command.splitlines())}"
        )
    if vitals and all(any(each) for each in vitals):
        yield f"median CPU time: {_sides(vitals, ('user', 'system'), 's')}"
        yield f"median peak memory: {_sides(vitals, ('max_rss',), 'B')}"
    typical = sequential.typical_ratio(sequential.gaps_of(times), tolerance)
    total = sequential.total_ratio(times)
    yield f"ratio of times, new / old: {ratio_text(typical)} in a typical pair"
    yield f"ratio of total times: {ratio_text(total)}"
    verdict = sequential.verdict(times, tolerance)
    yield f"verdict: {_verdict(verdict, times, tolerance)}"
    usually = typical.verdict(tolerance)
    so_far = Ratio(total.value, total.value, total.value).verdict(tolerance)
    on_average = so_far if verdict == "too few runs" else verdict
    if usually in _SPEED and on_average not in (usually, "no different"):
        whose = "new" if on_average == "worse" else "old"
        yield (
            f"New is usually {_SPEED[usually]}, but {_SPEED[on_average]} on average"
            f"{' so far' * (verdict == 'too few runs')}: some runs of {whose} take much longer."
        )
    if np.median(times, axis=0).min() < 0.005:
        yield "These times include the start of a process, which is much of them."


def write_markdown(
    path: Path, names: Sequence[str], pairs: Sequence[tuple[float, float]], tolerance: float
) -> None:
    times = np.array(pairs)
    figures = np.median, np.mean, np.min, np.max
    rows = [
        [side, markdown.code(name), *(show(of(each), "s") for of in figures)]
        for side, name, each in zip(("old", "new"), names, times.T, strict=True)
    ]
    lines = [markdown.text(line) for line in summary(names, pairs, tolerance)][2:]
    verdict = lines.pop(2)
    markdown.write(
        path,
        f"**{verdict}**",
        markdown.table(["", "what ran", "median", "mean", "fastest", "slowest"], rows),
        "\n".join(f"- {line}" for line in lines),
    )


def _sides(vitals: Sequence[Sequence[Mapping[str, Any]]], names: Sequence[str], unit: str) -> str:
    said = []
    for side, runs in zip(("old", "new"), vitals, strict=True):
        known = [sum(run[name] for name in names) for run in runs if names[0] in run]
        enough = len(known) > len(runs) / 2
        said.append(f"{side} {show(np.median(known), unit) if enough else 'too short to tell'}")
    return ", ".join(said)


def ratio_text(ratio: Ratio) -> str:
    digits = digits_apart([*ratio, 1])
    value, lower, upper = (show(each, "", digits) for each in ratio)
    if ratio.lower > 0 and math.isfinite(ratio.upper):
        return f"{value} (95% interval {lower} to {upper})"
    return f"{value} (no interval yet)"


def _verdict(verdict: str, times: Floats, tolerance: float) -> str:
    after = f"after {counted(len(times), 'run')} of each"
    if verdict == "no different":
        return f"no different (within {100 * tolerance:g}%), {after}"
    if verdict in _SPEED:
        return f"{verdict} (new is {_SPEED[verdict]}), {after}"
    needed = math.ceil(float(f"{sequential.pairs_needed(times, tolerance):.2g}"))
    cost = show(needed * times.mean(axis=0).sum(), "s", 2)
    return (
        f"too few runs, {after}. It would take about {needed:,} ({cost}): "
        "raise --max-time, --max-runs or --tolerance"
    )
