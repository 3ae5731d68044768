"""Which terms of an ANOVA are real, which are unsure, and how to say so."""

import numpy as np
import pandas as pd

from varimap.analyses.wording import listed, percent

_RISK = 0.05
_RISK_ACROSS_BLOCKS = 0.03
_SMALLEST_NAMED = 0.01
_LARGE_SHARE = 0.3
ONE_SETTING = "one setting with "


def verdicts(table: pd.DataFrame, *, differs_much: bool) -> "pd.Series[str]":
    """`real`, `unsure` or `not seen` for each term that was estimated.

    A real term passes the test against the residual, with Bonferroni's correction. It must also
    repeat from block to block. That test has few degrees of freedom and little power to spare, so
    its risk is shared, by Holm's rule, only among the terms that jobs' own noise may have reached.
    """
    terms = table[(table["order"] > 0) & (table["df"] > 0)]
    passed = terms["p_residual"] < _RISK / max(len(terms), 1)
    suspects = terms["p_blocks"][passed | terms["uneven"].astype(bool)].fillna(0).sort_values()
    repeats = (suspects < _RISK_ACROSS_BLOCKS / np.arange(len(suspects), 0, -1)).cummin()
    real = passed & repeats.reindex(terms.index, fill_value=False)
    unsure = (terms["p_residual"] < _RISK) & (terms["eta_squared"] >= _SMALLEST_NAMED)
    unsure |= (terms["eta_squared"] >= _LARGE_SHARE) & differs_much
    words = np.select([real, unsure | terms["p"].isna()], ["real", "unsure"], "not seen")
    return pd.Series(words, index=terms.index, dtype="str").reindex(table.index, fill_value="")


def drivers(part: pd.DataFrame, subject: str, failing: list[str], *, blocks: bool) -> str:
    """`failing` names the factors that make runs fail, an effect whatever is seen here."""
    terms = part[(part["order"] > 0) & (part["df"] > 0)]
    if terms["p"].isna().all():
        return f"There are too few runs to tell any factor's effect on the {subject} from noise."
    real = terms[terms["verdict"] == "real"].sort_values("omega_squared", ascending=False)
    unsure = terms[terms["verdict"] == "unsure"].sort_values("eta_squared", ascending=False)
    large = real[real["omega_squared"] >= _SMALLEST_NAMED]
    sentences = []
    if len(large):
        first, *others = _entries(large, "omega_squared")
        scale = " on a log scale" if part["scale"].iloc[0] == "log" else ""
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
            f"{'blocks' if blocks else 'runs'} would tell."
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
