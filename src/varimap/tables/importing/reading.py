"""Files, read into one tidy table."""

from pathlib import Path

import pandas as pd


def read_runs(path: str | Path) -> pd.DataFrame:
    """A CSV or Parquet table."""
    return pd.read_parquet(path) if Path(path).suffix == ".parquet" else pd.read_csv(path)
