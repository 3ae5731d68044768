"""The rows that an analysis sees, so that nothing is pooled or counted twice unawares."""

import pandas as pd

from varimap.analyses.bad_tries import bad_tries
from varimap.errors import InputError, under, unknown
from varimap.study.expressions import Expression
from varimap.tables.runs import Factor, Runs, evaluated, in_campaign_order


def selected(
    table: Runs, *, campaign: str = "latest", where: str | None = None, with_bad: bool = False
) -> tuple[Runs, list[str]]:
    """Successful runs, one row a run and configuration, and sentences on what was left out.

    `system` and `campaign` become categorical factors where there are several. Rows that one run
    reported for the same configuration (iterations) are averaged, as they are not independent.
    `with_bad` adds a row for each try that failed or timed out: see `bad_tries`.
    """
    frame, left_out = of_campaign(table.frame, campaign)
    frame, bad = frame[frame["status"] == "ok"], bad_tries(frame, table.schema)
    if where:
        with under("where"):
            condition = Expression(where, list(frame.columns))
            frame = frame[evaluated(condition, frame).astype(bool)]
            bad = _bad_where(condition, bad, frame, [*table.schema.factors, "system", "campaign"])
    factors = dict(table.schema.factors)
    for name in ("system", "campaign") if campaign == "all" else ("system",):
        if len({*frame[name].dropna().unique(), *bad[name].dropna().unique()}) > 1:
            factors[name] = Factor(categorical=True)
    frame = _one_row_a_run(frame, list(factors), list(table.schema.metrics))
    if with_bad and len(bad):
        frame = pd.concat([frame, bad]).sort_index(kind="stable")
    schema = table.schema.model_copy(update={"factors": factors})
    return Runs(frame.reset_index(drop=True), schema), left_out


def _bad_where(
    condition: Expression, bad: pd.DataFrame, kept: pd.DataFrame, factors: list[str]
) -> pd.DataFrame:
    """A bad run lacks most metrics. A condition on one keeps it if its configuration is kept."""
    if bad.empty:
        return bad
    known = bad[condition.names].notna().all(axis=1).to_numpy()
    holds = pd.MultiIndex.from_frame(bad[factors]).isin(pd.MultiIndex.from_frame(kept[factors]))
    holds[known] = evaluated(condition, bad[known]).astype(bool)
    return bad[holds]


def of_campaign(frame: pd.DataFrame, campaign: str) -> tuple[pd.DataFrame, list[str]]:
    labels = list(frame["campaign"].dropna().unique())
    if campaign == "all" or (campaign == "latest" and len(labels) <= 1):
        return frame, []
    if campaign != "latest":
        if campaign not in labels:
            raise InputError(unknown("campaign", campaign, labels), key="campaign")
        return frame[frame["campaign"] == campaign], []
    # The latest is the one that began last: going back to finish an old one does not make it so.
    by_start = in_campaign_order(frame)
    latest = by_start.drop_duplicates(["system", "campaign"]).drop_duplicates("system", keep="last")
    pairs = pd.MultiIndex.from_frame(frame[["system", "campaign"]])
    kept = frame[pairs.isin(pd.MultiIndex.from_frame(latest[["system", "campaign"]]))]
    if len(kept) == len(frame):
        return frame, []
    names = ", ".join(f"'{label}'" for label in latest["campaign"].unique())
    return kept, [f"Of {len(labels)} campaigns, only the latest ({names}) is analysed."]


def _one_row_a_run(frame: pd.DataFrame, factors: list[str], metrics: list[str]) -> pd.DataFrame:
    if frame["run"].is_unique:
        return frame
    keys = ["run", *factors]
    means = frame.groupby(keys, sort=False, dropna=False, observed=True)[metrics].transform("mean")
    return frame.assign(**{name: means[name] for name in metrics}).drop_duplicates(keys)
