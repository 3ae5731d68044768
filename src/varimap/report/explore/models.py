"""A model's predictions on the grid that the sliders move over."""

from varimap.analyses.result import Result
from varimap.analyses.sweep import SWEEP
from varimap.analyses.unfinished import RISK
from varimap.report.explore import columns
from varimap.report.explore.pack import Json, Pack


def model(pack: Pack, name: str, result: Result) -> Json:
    assert result.schema
    table = result.details[SWEEP]
    about, unit = table.attrs, table.attrs["unit"]
    factors = [
        columns.factor(pack, each, table.iloc[:, place], result.schema.factors[each])
        for place, each in enumerate(about["factors"])
    ]
    kept, measured = about["combinations"]
    notes, risk = [], None
    if kept < measured:
        some = f"The page has {kept:,} of the {measured:,} combinations of categories."
        notes.append(f"{some} The command varimap predict answers for any.")
    if RISK in table:
        risk = columns.numbers(pack, table, "risk of a bad run", RISK, unit="%")
        if table[RISK].any():
            notes.append(
                f"Some runs failed or timed out. The findings of {name} say how they count."
            )
    return {
        "name": name,
        "synthetic": bool(result.synthetic),
        "subject": about["name"],
        "band": about["band"],
        "along": about["along"],
        "factors": factors,
        "prediction": columns.numbers(
            pack, table, "prediction", "prediction", "lower", "upper", unit=unit
        ),
        "measured": columns.numbers(pack, table, "measured", unit=unit),
        "extrapolated": columns.levels(pack, "extrapolated", table["extrapolated"] > 0),
        "risk": risk,
        "notes": notes,
    }
