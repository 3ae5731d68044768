"""The commits at which a history's points were measured."""

import re

import pandas as pd

from varimap.models.stats.groups import Ints
from varimap.tables.runs import Runs

_DIRTY = "-dirty"
"""As `git describe` marks it."""


def has_commits(runs: Runs) -> bool:
    modelled = "commit" in {*runs.schema.factors, *runs.schema.metrics}
    return not modelled and "commit" in runs.frame and bool(runs.frame["commit"].notna().any())


def commits_as_campaigns(runs: Runs) -> pd.DataFrame | None:
    """The rows of an import that has no campaigns, if its commits divide it finer than days do."""
    frame = runs.frame
    if runs.schema.measured or not has_commits(runs) or frame["campaign"].nunique() > 1:
        return None
    if frame["commit"].nunique() <= max(frame["started"].dt.floor("D").nunique(), 1):
        return None
    known = frame.dropna(subset="commit")
    labels = known["commit"].astype("str")
    short = labels.map(_short)
    return known.assign(campaign=short if short.nunique() == labels.nunique() else labels)


def of_points(frame: pd.DataFrame, point: Ints) -> "pd.Series[str]":
    """By point, the commit of most of its runs."""
    names = frame["commit"].astype("str")
    if "dirty" in frame:
        dirty = frame["dirty"].astype("str").str.lower().isin(["true", "yes", "1", "1.0"])
        names = names.mask(dirty.groupby(point).transform("any"), names + _DIRTY)
    counts = pd.DataFrame({"point": point, "commit": names}).value_counts().reset_index()
    return counts.drop_duplicates("point").set_index("point")["commit"]


def between(before: object, after: object) -> str:
    """Where a step lies, in words. Empty unless both commits are known."""
    if not (isinstance(before, str) and isinstance(after, str)):
        return ""
    if before == after and not after.endswith(_DIRTY):
        return f"with no new commit (both sides are at {_short(after)})"
    return f"between commits {_short(before)} and {_short(after)}"


def _short(commit: str) -> str:
    return re.sub(r"^([0-9a-f]{12})[0-9a-f]{28,}", r"\1", commit)
