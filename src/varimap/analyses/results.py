"""The format of `findings.json`."""

from typing import Literal

from pydantic import BaseModel

Kind = Literal["lines", "heat_map", "difference_map", "distribution", "prediction", "other"]


class Exhibit(BaseModel):
    """A figure (`NAME.png`, `NAME.pdf`) or a table (`NAME.csv`) in the analysis's folder."""

    name: str
    caption: str
    kind: Kind = "other"
    units: dict[str, str] = {}


class Results(BaseModel):
    method: str
    experiments: list[str]
    status: Literal["ok", "skipped", "failed"] = "ok"
    """`skipped` when the data cannot answer; `failed` on an error. A warning gives the cause."""
    synthetic: bool = False
    findings: list[str] = []
    warnings: list[str] = []
    figures: list[Exhibit] = []
    tables: list[Exhibit] = []
