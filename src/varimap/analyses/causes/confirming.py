"""Chooses the remedy that would test a cause, and says what came of the test."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from varimap.analyses.causes.explanation import Explanation
from varimap.analyses.causes.findings import Example, slowest_host, straggler_of
from varimap.analyses.causes.kinds import NODE, kind_of, trace_of
from varimap.analyses.wording import listed, percent
from varimap.counting import counted
from varimap.figures.labels import shown_apart
from varimap.models.causes import trial
from varimap.models.causes.trial import Verdict

AVOID = "avoid"
FEWEST_PAIRS = 8
WORTH_A_TRIAL = 0.25
# Below this coefficient of variation there is nothing to cure.
_STEADY = 0.01
Remedy = dict[str, Any]
"""As a study's `remedy`; or the node to `avoid`, which a study writes in another way."""


def remedies_for(
    found: Explanation, cause: str, example: Example, named_files: list[str]
) -> list[Remedy]:
    """The likeliest first. None if the runs are steady, or varimap knows of none."""
    seen = found.seen.iloc[example.rows]
    if found.outcome[example.rows].std() < _STEADY:
        return []
    if cause == NODE:
        return [{AVOID: slowest_host(found)}]
    if "nodes" in seen and seen["nodes"].max() > 1:  # the others act only on the first node
        late = straggler_of(cause, seen, example.struck)
        return [{AVOID: late[0].rpartition(" on ")[2]}] if late else []
    if cause == "cold_cache":
        opened = [
            name for each in seen.get("files", pd.Series()).dropna() for name in each.split("\n")
        ]
        files = list(dict.fromkeys([*opened, *named_files]))[:20]
        return [{"warm": files}, {"evict": files}] if files else []
    if cause == "cpu_contention":
        each = seen["ranks"] * seen["threads"] if "ranks" in seen else seen["threads"]
        wanted = max(int(each[~example.struck].median()), 1)
        return [{"pin": wanted}]
    if cause == "page_faults":
        return [{"no_huge_pages": True}]
    return [{"fixed_layout": True}] if cause == "more_work" else []


def remedy_words(remedy: Remedy) -> str:
    kind, value = next(iter(remedy.items()), ("", ""))
    if kind in ("warm", "evict"):
        return f"{listed(value, 3)} {'read' if kind == 'warm' else 'evicted'} beforehand"
    return {
        "command": f"`{value}` run beforehand",
        "pin": f"the run kept on {'the idlest CPU' if value == 1 else f'the {value} idlest CPUs'}",
        "fixed_layout": "the address layout fixed",
        "no_huge_pages": "huge pages off",
        AVOID: f"{value} avoided",
    }.get(kind, "the remedy")


@dataclass(frozen=True)
class Trial:
    """Pairs of runs. Each frame has the vitals, the signals and `value`, a row for each pair."""

    cause: str
    share: float
    remedy: Remedy
    without: pd.DataFrame
    remedied: pd.DataFrame

    def verdict(self, rng: np.random.Generator, *, better: str | None = None) -> Verdict:
        values = np.c_[self.without["value"], self.remedied["value"]]
        values = np.log(values) if values.min() > 0 else values
        traces = [trace_of(self.cause, half) for half in (self.without, self.remedied)]
        trace = None
        if AVOID not in self.remedy:
            known = [np.nan * values[:, 0] if each is None else each for each in traces]
            trace = np.nan_to_num(np.column_stack(known).astype(float))
        outcome = -values if better == "higher" else values
        if self.cause == NODE:
            return trial.verdict_on_a_place(outcome, rng)
        return trial.verdict(outcome, trace, self.share, rng, may_provoke="evict" in self.remedy)

    @property
    def is_hopeless(self) -> bool:
        """Whether the remedy has made neither the runs nor the cause any steadier so far."""
        halves = self.without, self.remedied
        pairs = [half["value"] for half in halves], [trace_of(self.cause, half) for half in halves]
        return all(a is None or b is None or b.std() > 0.7 * a.std() for a, b in pairs)

    def sentence(self, verdict: Verdict, unit: str) -> str:
        halves = self.without["value"], self.remedied["value"]
        before, after = (percent(half.std() / abs(half.mean())) for half in halves)
        means = shown_apart([half.mean() for half in halves], unit)
        test = (
            f"with {remedy_words(self.remedy)} in a random half of "
            f"{counted(2 * len(self.without), 'more run')}, the spread (CV) went from {before} to "
            f"{after}, and the mean from {means[0]} to {means[1]}."
        )
        cause = kind_of(self.cause).words
        return {
            "confirmed": f"Confirmed: {test} So {cause} is a proven cause.",
            "refuted": f"Refuted: {test} It took away {cause}, yet the runs vary as before.",
            "undecided": f"Undecided: {test} That could be chance; more runs may settle it.",
            "not removed": f"Undecided: {test} The remedy did not clearly take away {cause}.",
            "steadier anyway": f"Undecided: {test} The remedy helps, but not through {cause}.",
        }[verdict]
