"""The tables of `causes`: the shares, and the slowest runs with their reasons."""

import numpy as np
import pandas as pd

from varimap.analyses.causes.explanation import Explanation
from varimap.analyses.causes.kinds import KINDS, NODE, UNEXPLAINED
from varimap.analyses.configurations import beside
from varimap.models.causes.shares import shares_and_bounds, spells
from varimap.models.stats.groups import Ints

COLUMNS = ["cause", "share", "lower", "upper", "evidence"]
_SMALLEST_SHARE = 0.01
_SLOWEST = 20


def shares_table(found: Explanation, rows: Ints, rng: np.random.Generator) -> pd.DataFrame:
    """The greatest first, and `unexplained` last. They add to one."""
    outcome, causes = found.outcome[rows], list(found.credits)
    cluster = spells(outcome) if found.stretch is None else found.stretch[rows]
    credits = np.array([found.credits[cause][rows] for cause in causes]).reshape(-1, len(rows)).T
    share, lower, _ = shares_and_bounds(credits, outcome**2, cluster, rng)
    # A signal or a node has passed a test over all runs. A vital that only predicts has not.
    tested = [
        found.evidence[c] == "accounted" or c == NODE or c not in KINDS or low > 0
        for c, low in zip(causes, lower, strict=True)
    ]
    whole = [share[i] * len(found.groups.get(cause, [cause])) for i, cause in enumerate(causes)]
    kept = np.flatnonzero(np.array(tested, dtype=bool) & (np.array(whole) >= _SMALLEST_SHARE))
    kept = kept[np.argsort(-share[kept], kind="stable")]
    # By chance a part can be small in the slow runs, which gives it a share below zero. For an
    # account the others' then add to over one. For predictions it is a loss that they all bear.
    worth = share[kept].sum()
    net = max(share.sum(), 0) if found.stretch is not None else 1
    credits = credits[:, kept] * (min(net / worth, 1) if len(kept) else 1)
    credits = np.c_[credits, outcome**2 - credits.sum(axis=1)]
    share, lower, upper = np.clip(shares_and_bounds(credits, outcome**2, cluster, rng), 0, 1).round(
        12
    )
    names = [causes[index] for index in kept]
    columns = [*names, UNEXPLAINED], share, np.minimum(lower, share), np.maximum(upper, share)
    evidence = [*(found.evidence[name] for name in names), None]
    return pd.DataFrame(dict(zip(COLUMNS, [*columns, evidence], strict=True)))


def by_configuration(found: Explanation, tables: list[pd.DataFrame]) -> pd.DataFrame:
    which = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    return beside(found.points.iloc[which], pd.concat(tables))


def excesses(found: Explanation, rows: Ints) -> pd.DataFrame:
    """What each cause added to each of a configuration's runs, over its faster half.

    Signals that move together count as their first.
    """
    parts = pd.DataFrame(index=rows)
    for cause, part in found.parts.items():
        if (members := found.groups.get(cause, [cause]))[0] == cause:
            parts[cause] = len(members) * part[rows]
    outcome = found.outcome[rows]
    parts[UNEXPLAINED] = outcome - parts.sum(axis=1)
    return parts - parts[outcome <= np.median(outcome)].median()


def slowest_table(found: Explanation) -> pd.DataFrame:
    """Against the median of their own configurations."""
    medians = pd.DataFrame({"outcome": found.outcome, "value": found.values})
    medians = medians.groupby(found.configuration).transform("median")
    behind = found.outcome - medians["outcome"].to_numpy()
    order = np.argsort(-behind, kind="stable")[: min(_SLOWEST, len(behind) // 4)]
    order = order[behind[order] > 0]
    added = pd.DataFrame(
        [excesses(found, found.rows[found.configuration[row]]).loc[row] for row in order]
    )
    runs = found.runs.iloc[order]
    table = runs[["run", "started", "host"]].assign(
        value=found.values[order],
        median=medians["value"].to_numpy()[order],
        reason=added.idxmax(axis=1).to_numpy() if len(order) else None,
    )
    labels = [name for name in ("straggler", "straggler_rank", "neighbour") if name in found.seen]
    table = table.join(found.seen[labels]).dropna(axis=1, how="all")
    return beside(runs[list(found.schema.factors)], table)
