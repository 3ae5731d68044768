"""A comparison's findings, its warnings and the table that the report shows."""

import pandas as pd

from varimap.analyses.compare.sentences import SIDES, Sentences
from varimap.analyses.result import Result
from varimap.counting import counted
from varimap.figures.labels import level_text, setting_text
from varimap.tables.runs import Factor, TableSchema

_MOST_SAID = 4


def labelled(
    numbers: pd.DataFrame, points: pd.DataFrame, between: str, schema: TableSchema
) -> pd.DataFrame:
    """`numbers` with the two sides' levels as text, and with each row's `setting` in words."""
    varying = [name for name in points if points[name].nunique(dropna=False) > 1]
    settings = points[varying].to_dict("records") if varying else [{}] * len(points)
    unit = schema.factors.get(between, Factor()).unit
    sides = {side: [level_text(level, unit) for level in numbers[side]] for side in SIDES}
    return numbers.assign(
        setting=[setting_text(each, schema.factors) for each in settings], **sides
    )


def state_verdicts(
    result: Result, table: pd.DataFrame, sentences: Sentences, *, has_blocks: bool
) -> None:
    """`table` is what `labelled` gives."""
    for number, (_, rows) in enumerate(table.groupby(["candidate", "baseline"], sort=False)):
        if number < _MOST_SAID:
            result.findings += sentences.of_pair(rows)
        result.answers += sentences.answers(rows)
    compared = table[table["verdict"] != "not compared"]
    if left := len(table) - len(compared):
        result.warn(
            f"Not compared: {counted(left, 'configuration')} with no value on one side, or one "
            "that is not positive."
        )
    bounds = compared.dropna(subset="long_run")[["long_run_lower", "long_run_upper"]].count(axis=1)
    if (bounds == 0).any():
        result.warn("Some ratios have no interval: that takes more runs.")
    if (bounds == 1).any():
        blocks = " or blocks" * has_blocks
        result.warn(f"Some ratios are bounded on one side only: both take more runs{blocks}.")


def tabulate(result: Result, table: pd.DataFrame, what: str, unit: str) -> None:
    """Show `comparison.csv` without the columns that would repeat others, or be all zero."""
    shares = [f"{side}_{kind}_share" for side in SIDES for kind in ("failed", "timed_out")]
    idle = [*(f"{side}_tries" for side in SIDES), *(n for n in shares if not table[n].any())]
    caption = f"The {what} of the finished runs on each side, and their ratio (comparison.csv)."
    if table["ratio"].equals(table["long_run"]):
        idle += ["long_run", "long_run_lower", "long_run_upper"]
    else:
        caption += " The verdict rests on the long run: the ratio that many runs would give."
    result.details["shown"] = table.drop(columns=idle)
    units = dict.fromkeys(["baseline_value", "candidate_value"], unit)
    result.show_table("shown", caption, units | dict.fromkeys([*shares, "campaign_scatter"], "%"))
