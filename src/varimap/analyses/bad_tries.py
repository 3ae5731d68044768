"""The tries that failed or timed out, as rows that can be set beside the good runs."""

import numpy as np
import pandas as pd

from varimap.tables.runs import EARLIER_TRIES, LOST_SECONDS, TableSchema


def bad_tries(frame: pd.DataFrame, schema: TableSchema) -> pd.DataFrame:
    """A row for each bad try and configuration, with the index of the row that it came from.

    A try that was made again counts too. A try that reported nothing counts against every result
    that it should have given, such as each message size.
    """
    bad = frame[frame["status"] != "ok"]
    if LOST_SECONDS in frame and LOST_SECONDS not in schema.units:
        bad = pd.concat([bad, *_made_again(frame, schema)])
    if bad.empty:
        return bad
    factors = list(schema.factors)
    keys = [name for name in schema.result_keys if name in factors]
    if keys and (silent := bad[keys].isna().all(axis=1)).any():
        good = frame.loc[frame["status"] == "ok", factors].drop_duplicates()
        bad = pd.concat([bad[~silent], *_for_each_result(bad[silent], good, keys)])
    # An imported row that lacks a factor belongs to no configuration.
    placed = bad if schema.measured else bad.dropna(subset=[n for n in factors if n not in keys])
    return placed.drop_duplicates(["run", *factors])


def _made_again(frame: pd.DataFrame, schema: TableSchema) -> list[pd.DataFrame]:
    seconds = frame[LOST_SECONDS] / frame[list(EARLIER_TRIES.values())].sum(axis=1)
    frame = frame.assign(**dict.fromkeys(schema.metrics, np.nan) | {"seconds": seconds})
    return [
        rows.assign(status=status, run=rows["run"] + f" {status} {number}")
        for status, column in EARLIER_TRIES.items()
        for number in range(int(frame[column].fillna(0).max()))
        for rows in [frame[frame[column] > number]]
    ]


def _for_each_result(bad: pd.DataFrame, good: pd.DataFrame, keys: list[str]) -> list[pd.DataFrame]:
    """`good` has a row for each configuration that gave a result."""
    settings = [str(name) for name in good if name not in keys]
    if good.empty:
        return [bad]
    bad = bad.drop(columns=keys).assign(**{".row": bad.index})
    joined = bad.merge(good, "left" if settings else "cross", settings or None)
    never = joined[keys].isna().all(axis=1)
    parts = [joined[~never]]
    if never.any():
        telling = _most_telling(good, settings, keys)
        for _, rows in joined[never].groupby(settings, dropna=False):
            # It never finished, so its results are those of the configurations most like it.
            alike = (good[good[name] == rows[name].iloc[0]] for name in telling)
            results = next((each for each in alike if len(each)), good)[keys].drop_duplicates()
            parts.append(rows.drop(columns=keys).merge(results, "cross"))
    return [part.set_index(".row").rename_axis(None) for part in parts]


def _most_telling(good: pd.DataFrame, settings: list[str], keys: list[str]) -> list[str]:
    """The settings, first the one that best fixes a run's results, as `rw` fixes `operation`."""
    numbered = good.assign(**{".result": good.groupby(keys, dropna=False).ngroup()})
    sets = numbered.groupby(settings, dropna=False)[".result"].agg(frozenset).reset_index()
    return sorted(settings, key=lambda name: sets.groupby(name)[".result"].nunique().mean())
