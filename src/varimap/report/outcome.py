"""How an experiment's runs ended in each system's latest campaign, which is what is analysed."""

from dataclasses import dataclass

import pandas as pd

from varimap.analyses.selection import of_campaign
from varimap.analyses.wording import listed
from varimap.counting import counted
from varimap.figures.labels import setting_text
from varimap.report.text import clipped
from varimap.tables.runs import EARLIER_TRIES, Runs

NO_REASON = "no reason was recorded"


@dataclass(frozen=True)
class Outcome:
    runs: int = 0
    bad: int = 0
    """How many of them failed or timed out."""
    retried: int = 0
    """How many earlier tries did, and were made again."""
    has_earlier_campaigns: bool = False
    sentence: str = ""
    """Of the bad runs: how many, where and why."""


def tally(frame: pd.DataFrame, bad: pd.DataFrame) -> str:
    """`Of 24 runs, 2 failed and 1 timed out`. `bad` has a row for each such run."""
    late = int((bad["status"] == "timeout").sum())
    counts = [(len(bad) - late, "failed"), (late, "timed out")]
    what = listed([f"{count:,} {verb}" for count, verb in counts if count])
    return f"Of {counted(frame['run'].nunique(), 'run')}, {what}"


def outcome_of(runs: Runs) -> Outcome:
    frame, factors = of_campaign(runs.frame, "latest")[0], runs.schema.factors
    each_run, is_part = frame.drop_duplicates("run"), len(frame) < len(runs.frame)
    retried = sum(int(each_run[name].sum()) for name in EARLIER_TRIES.values() if name in frame)
    bad = frame[frame["status"] != "ok"].drop_duplicates("run")
    if bad.empty:
        return Outcome(len(each_run), 0, retried, is_part)
    shared = {
        name: bad[name].iloc[0]
        for name in factors
        if bad[name].notna().all() and bad[name].nunique() == 1 < frame[name].nunique()
    }
    place = f", {'all ' * (len(bad) > 1)}at {clipped(setting_text(shared, factors), 200)}"
    reasons = bad["reason"].fillna(NO_REASON).value_counts()
    sentence = (
        f"{tally(frame, bad)}{' in the latest campaign' * is_part}{place * bool(shared)}. "
        f"{'The reason' if len(reasons) == 1 else 'Most often'}: "
        f"{clipped(str(reasons.index[0]), 200).rstrip('.')}."
    )
    return Outcome(len(each_run), len(bad), retried, is_part, sentence)
