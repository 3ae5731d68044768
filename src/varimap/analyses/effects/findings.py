"""What the ANOVA tables say, in words."""

from collections.abc import Iterable

import pandas as pd

from varimap.analyses.effects.table import ONE_SETTING, SMALLEST_NAMED, AnovaTable, response_name
from varimap.analyses.result import Result
from varimap.analyses.wording import bad_runs, listed, percent

# Less than a cause of the same share: users expect their settings to matter.
_OF_SETTINGS = 0.25


def state_drivers(
    result: Result, response: str, anova: AnovaTable, metric: str, failing: list[str]
) -> None:
    """Say which terms matter, and show them all. `failing` has the factors that make runs fail."""
    subject = f"{response_name(response)} of {metric}" + " in finished runs" * bool(failing)
    result.say(_drivers(anova, subject, failing))
    if response == "mean":
        _answer(result, anova, metric)
    ranked = anova.terms.sort_values("eta_squared", ascending=False, kind="stable")
    ranked = ranked.sort_values("order", key=lambda order: order == 0, kind="stable")
    columns = ["term", "eta_squared", "omega_squared", "df", "f", "p", "verdict"]
    columns += ["note"] if ranked["note"].any() else []
    result.details[f"shown-{response}"] = ranked[columns].reset_index(drop=True)
    result.show_table(
        f"shown-{response}",
        f"ANOVA of the {subject}, on a {anova.scale} scale (effects.csv). Eta "
        "squared is a term's share of the variation; omega squared discounts noise.",
        {"eta_squared": "%", "omega_squared": "%"},
    )


def _answer(result: Result, anova: AnovaTable, metric: str) -> None:
    terms = anova.terms[(anova.terms["order"] > 0) & (anova.terms["verdict"] == "real")]
    large = terms[terms["omega_squared"] >= SMALLEST_NAMED]
    if len(large := large.nlargest(3, "omega_squared")):
        (name, share), *others = (
            (name.replace("the interaction", "the combination").replace("its alias ", ""), share)
            for name, share in _entries(large, "omega_squared")
        )
        then = f", then {_with_sizes(others)}" if others else ""
        text = f"Of the settings, {name} matters most: it explains {share} of the variation in "
        weight = _OF_SETTINGS * float(large["omega_squared"].sum())
        result.answer("why", f"{text}{metric}{then}.", weight, "effects")
    elif anova.terms["verdict"].eq("unsure").any() or anova.terms["p"].isna().all():
        result.answer("why", f"It takes more runs to say which settings matter to {metric}.")
    else:
        text = (
            f"No setting stands out from the noise by as much as 1% of the variation in {metric}."
        )
        result.answer("why", text)


def _drivers(anova: AnovaTable, subject: str, failing: list[str]) -> str:
    terms = anova.terms[(anova.terms["order"] > 0) & (anova.terms["df"] > 0)]
    if terms["p"].isna().all():
        return f"There are too few runs to tell any factor's effect on the {subject} from noise."
    real = terms[terms["verdict"] == "real"].sort_values("omega_squared", ascending=False)
    unsure = terms[terms["verdict"] == "unsure"].sort_values("eta_squared", ascending=False)
    large = real[real["omega_squared"] >= SMALLEST_NAMED]
    sentences = []
    if len(large):
        first, *others = _entries(large, "omega_squared")
        scale = " on a log scale" if anova.log else ""
        then = f", then on {_with_sizes(others)}" if others else ""
        sentences.append(
            f"The {subject} depends most on {first[0]}, which explains {first[1]} of its "
            f"variation{scale}{then}."
        )
        unsure = unsure[unsure["eta_squared"] >= min(large["omega_squared"].iloc[0], 0.05)]
    elif len(real):
        names = listed([name for name, _ in _entries(real, "omega_squared")])
        sentences.append(
            f"The {subject} depends on {names}, but no term that is sure explains as much as 1% "
            "of its variation."
        )
    if len(unsure):
        sentences.append(
            f"It is unsure whether the {subject} is affected by "
            f"{_with_sizes(_entries(unsure, 'eta_squared'))}: noise could give "
            f"{'that share' if len(unsure) == 1 else 'those shares'} of its variation, and more "
            f"{'blocks' if anova.has_blocks else 'runs'} would tell."
        )
    if sentences:
        return " ".join(sentences)
    if failing:
        return (
            f"Apart from the bad runs that come with {listed(failing)}, nothing in the {subject} "
            "stands out from the noise."
        )
    return f"No factor has an effect on the {subject} that stands out from the noise."


def _entries(terms: pd.DataFrame, size: str) -> list[tuple[str, str]]:
    rows = terms[["term", "order", "note", size]].head(4).to_numpy()
    return [(_named(term, order, note), percent(share)) for term, order, note, share in rows]


def _with_sizes(entries: list[tuple[str, str]]) -> str:
    return listed([f"{term} ({size})" for term, size in entries])


def _named(term: str, order: int, note: str) -> str:
    if note.startswith(ONE_SETTING):
        return f"{term} (which sets {note.removeprefix(ONE_SETTING)})"
    alias = note.removeprefix("aliased with ")
    doubt = f" (or its alias {alias.replace(', ', ' or ')})" if alias != note else ""
    return f"{'the interaction ' if order == 2 else ''}{term}{doubt}"


def failing_sentence(failing: pd.DataFrame) -> str:
    entries = [
        f"{row['term']} = {row['level']} {bad_runs(row['tried'], row['failed'], row['timed_out'])}"
        f", against {row['other_bad']:,} of {row['other_tried']:,} at its other levels"
        for row in failing.head(3).to_dict("records")
    ]
    more = f"; and {len(failing) - 3:,} more in failing.csv" * (len(failing) > 3)
    return f"Whether a run finishes depends on its settings: {'; '.join(entries)}{more}."


def limits(table: pd.DataFrame, anovas: Iterable[AnovaTable]) -> list[str]:
    """What the design cannot estimate. `table` has the terms of all `anovas`."""
    if table.empty:
        return []
    sentences = []
    notes = table.drop_duplicates("term").set_index("term")["note"]
    lost = set(table["term"][table["df"] == 0])
    aliased = notes[notes.str.startswith("aliased")]
    if len(aliased):
        # Both terms of an aliased pair have a note. Name the one that got no degrees of freedom.
        named = [term for term in aliased.index if term in lost] or list(aliased.index)
        pairs = [f"{term} is {aliased[term]}" for term in named[:4]]
        more = f"; and {len(named) - 4} more in effects.csv" if len(named) > 4 else ""
        sentences.append(
            f"The design cannot tell some effects apart: {'; '.join(pairs)}{more}. What is "
            "credited to a term may belong to its aliases."
        )
    if empty := [str(term) for term in notes.index[notes.str.startswith("empty")]]:
        sentences.append(
            f"Some combinations of levels were not measured, so {listed(empty, 4)} can be "
            "estimated only in part, or not at all."
        )
    if left_out := list(dict.fromkeys(term for anova in anovas for term in anova.left_out)):
        sentences.append(
            f"Interactions left out, for too few runs or too many levels: {listed(left_out, 4)}."
        )
    return sentences
