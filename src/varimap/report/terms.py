"""Terms of statistics, each explained before the first part of the page that uses it."""

import re
from typing import NamedTuple


class Term(NamedTuple):
    name: str
    pattern: str
    meaning: str


TERMS = [
    Term("configuration", r"configurations?", "one combination of settings"),
    Term("factor", r"factors?", "a setting that the study varies; its values are its levels"),
    Term("block", r"blocks?", "runs made close together, as in one cluster job"),
    Term("mean", r"means?", "the average"),
    Term("median", r"medians?", "the middle value: half of the runs lie below it"),
    Term(
        "quantile",
        r"quantiles?|percentiles?",
        "the value below which a given share of the runs lie",
    ),
    Term(
        "standard deviation",
        r"standard deviations?|std|coefficient of variation|cv",
        "how far runs lie from the average, with the far ones counting most",
    ),
    Term(
        "coefficient of variation, CV",
        r"coefficient of variation|cv",
        "the standard deviation as a share of the average",
    ),
    Term(
        "variance",
        r"variances?",
        "a measure of how much runs differ, in which the parts from separate causes add up",
    ),
    Term(
        "interval",
        r"(?<![µmn ]s )intervals?(?! of \d)",  # not the time between barriers: "1 ms intervals"
        "a range that very likely holds the true value: a 95% interval does so 95 times in 100",
    ),
    Term(
        "standard error",
        r"standard errors?",
        "how far an estimate would typically move if the study were repeated",
    ),
    Term(
        "long run",
        r"long run",
        "what very many runs would give in all, slow and failed ones included",
    ),
    Term("distribution", r"distributions?", "how often each value comes up"),
    Term(
        "mode",
        r"modes|multimodal|(?:slow|fast|high|low|each|second|\d) mode",
        "a group of runs around one value, such as the fast ones and the slow ones",
    ),
    Term(
        "mixture",
        r"mixtures?",
        "a curve fitted to the runs. Its humps are components, and their shape is a family",
    ),
    Term(
        "BIC",
        r"bic",
        "a score of how well a curve fits, with a penalty for being complex. Lower is better",
    ),
    Term("log scale", r"log scale", "a scale on which each doubling is a step of the same size"),
    Term("interaction", r"interactions?", "where the effect of one setting depends on another"),
    Term(
        "ANOVA",
        r"anova",
        "a split of the variation among the settings. In its table, p is the chance that "
        "noise alone gives so large a share, and df and f are the steps to it",
    ),
    Term("held out", r"held[ -]out", "kept from a model while it learns, and then used to test it"),
    Term(
        "resampling",
        r"resampling|bootstrap",
        "drawing again at random from the runs, to see how far a result could move by chance",
    ),
    Term("correlation", r"correlat\w+", "how closely two things move together, from −1 to 1"),
    Term("extrapolate", r"extrapolat\w+", "to predict beyond the settings that were measured"),
]


class Glossary:
    """Remembers which terms one page has explained."""

    def __init__(self) -> None:
        self._left = list(TERMS)

    def new_in(self, html: str) -> list[Term]:
        # A link's text is a name, and preformatted text is the user's.
        words = re.sub(r"<(a|pre)\b[^>]*>[^<]*|<[^>]*>", " ", html)
        new = [term for term in self._left if re.search(rf"(?i)\b(?:{term.pattern})\b", words)]
        self._left = [term for term in self._left if term not in new]
        return new

    def line_for(self, text: str, mark: str = "") -> str:
        """The new terms with their meanings. `mark` goes on each side of a term."""
        return " ".join(f"{mark}{term.name}{mark}: {term.meaning}." for term in self.new_in(text))
