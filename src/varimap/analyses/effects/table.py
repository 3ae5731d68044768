"""One response's ANOVA table, and which of its terms are real or unsure."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from varimap.study.statistic import statistic_name

_RISK = 0.05
_RISK_ACROSS_BLOCKS = 0.03
_LARGE_SHARE = 0.3
SMALLEST_NAMED = 0.01
ONE_SETTING = "one setting with "
HARMONIC_MEAN = "harmonic_mean"
COLUMNS = ["term", "order", "df", "sum_of_squares", "f", "p", "eta_squared", "omega_squared"]
COLUMNS += ["note", "verdict"]


@dataclass(frozen=True)
class AnovaTable:
    terms: pd.DataFrame
    """`COLUMNS`, with a row for each term and one for the residual."""
    log: bool
    has_blocks: bool
    curves: list[str]
    """The continuous factors, which are fitted as polynomials of `degree`."""
    degree: int
    left_out: list[str]
    """The interactions for which there are too few runs or too many levels."""

    @property
    def scale(self) -> str:
        return "log" if self.log else "linear"

    @property
    def real_factors(self) -> set[str]:
        return set(
            self.terms["term"][(self.terms["verdict"] == "real") & (self.terms["order"] == 1)]
        )

    def with_failing(self, factors: list[str]) -> "AnovaTable":
        """A factor that makes runs fail has an effect, even if the finished runs show none."""
        verdict = self.terms["verdict"]
        hidden = self.terms["term"].isin(factors) & (verdict != "real")
        return replace(self, terms=self.terms.assign(verdict=verdict.mask(hidden, "bad runs")))


def response_name(response: str) -> str:
    if response == HARMONIC_MEAN:
        return "harmonic mean (work over total time)"
    return statistic_name(response)


def verdicts(table: pd.DataFrame, *, differs_much: bool) -> "pd.Series[str]":
    """`real`, `unsure` or `not seen` for each term that was estimated.

    A real term passes the test against the residual, with Bonferroni's correction. It must also
    repeat from block to block. That second test has little power, so Holm's correction counts only
    the terms that passed the first or that vary between blocks more than the residual does.
    """
    terms = table[(table["order"] > 0) & (table["df"] > 0)]
    passed = terms["p_residual"] < _RISK / max(len(terms), 1)
    suspects = terms["p_blocks"][passed | terms["uneven"].astype(bool)].fillna(0).sort_values()
    repeats = (suspects < _RISK_ACROSS_BLOCKS / np.arange(len(suspects), 0, -1)).cummin()
    real = passed & repeats.reindex(terms.index, fill_value=False)
    unsure = (terms["p_residual"] < _RISK) & (terms["eta_squared"] >= SMALLEST_NAMED)
    unsure |= (terms["eta_squared"] >= _LARGE_SHARE) & differs_much
    words = np.select([real, unsure | terms["p"].isna()], ["real", "unsure"], "not seen")
    return pd.Series(words, index=terms.index, dtype="str").reindex(table.index, fill_value="")
