"""The recommended settings as ROMIO hints files and `lfs setstripe` lines."""

from typing import Any

import pandas as pd

from varimap.analyses.tuning.problem import Problem
from varimap.benchmarks.hints import Hints, implied_by
from varimap.study.templates import as_text
from varimap.study.units import canonical

_HINTS = (
    r"cb_(nodes|buffer_size|config_list)|romio_\w+|striping_(factor|unit)"
    r"|ind_(rd|wr)_buffer_size|bg_nodes_pset"
)
_JOB_SIZES = ("nodes", "ranks", "ranks_per_node")
_COUNTS, _SIZES = ("stripe_count", "striping_factor"), ("stripe_size", "striping_unit")


def ready_to_use(problem: Problem, points: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """Each point's `hints_file` and `setstripe`, if tuning affects them, and the files' texts.

    They hold the fixed hints and striping too, since the gain was measured under those.
    """
    written, advice = problem.written, pd.DataFrame(index=points.index)
    files: dict[str, str] = {}
    tuned = set(problem.settings.tune)
    for name, expression in written.derived.items():
        tuned.update([name] if tuned.intersection(expression.names) else [])

    def rows(names: list[str]) -> list[dict[Any, Any]]:
        return pd.DataFrame({key: written.column(key, points) for key in names}).to_dict("records")

    given = pd.Series(written.given)
    if tuned.intersection(names := list(given[given.str.fullmatch(_HINTS)])):
        sizes = rows([name for name in _JOB_SIZES if name in written.given]) or [{}] * len(points)
        texts = [_hints_text(problem, *row) for row in zip(rows(names), sizes, strict=True)]
        distinct = list(dict.fromkeys(texts))
        suffixes = [f"-{n}" for n in range(1, len(distinct) + 1)] if len(distinct) > 1 else [""]
        name_of = {text: f"romio-hints{n}.txt" for text, n in zip(distinct, suffixes, strict=True)}
        files = {name: text for text, name in name_of.items()}
        advice["hints_file"] = [name_of[text] for text in texts]
    if tuned.intersection(names := list(given[given.isin([*_COUNTS, *_SIZES])])):
        advice["setstripe"] = list(map(_setstripe, rows(names)))
    return advice, files


def _hints_text(problem: Problem, hints: dict[str, Any], size: dict[str, Any]) -> str:
    benchmark = problem.written.benchmark
    if benchmark and issubclass(benchmark, Hints):  # include all the hints that the adapter passed
        hints = implied_by(size | hints) | problem.written.options.get("hints", {}) | hints
    return "".join(f"{name} {_plain(value)}\n" for name, value in hints.items())


def _setstripe(striping: dict[str, Any]) -> str:
    flags = {"-c" if name in _COUNTS else "-S": _plain(value) for name, value in striping.items()}
    return " ".join(["lfs setstripe", *(f"{k} {flags[k]}" for k in sorted(flags)[::-1]), "FOLDER"])


def _plain(value: object) -> str:
    return as_text(canonical(value) if isinstance(value, float) else value)
