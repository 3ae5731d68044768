"""The order of a table's campaigns."""

import pandas as pd


def campaign_order(frame: pd.DataFrame) -> list[str]:
    """Labels by when each began; without dates, by their first row."""
    by_start = frame.sort_values("started", kind="stable", na_position="first")
    return list(by_start["campaign"].dropna().unique())
