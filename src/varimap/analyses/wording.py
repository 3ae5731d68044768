"""Small pieces of plain English."""

from collections.abc import Sequence

from varimap.counting import counted


def listed(items: Sequence[str], most: int = 8) -> str:
    """`a, b and c`; past `most`, `a, b and 7 more`."""
    shown = list(items) if len(items) <= most else [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def percent(share: float) -> str:
    """`42%`, `4.2%`, `0.42%`: as many digits as a reader can use."""
    if abs(share) < 1e-6:  # rounding error, which would be shown as 2.2e-14%
        return "0%"
    return f"{100 * share:,.0f}%" if abs(share) >= 0.0995 else f"{100 * share:.2g}%"


def bad_runs(tried: int, failed: int, timed_out: int) -> str:
    """`timed out in 3 of 40 runs`."""
    verb = " or ".join(word for word, n in (("failed", failed), ("timed out", timed_out)) if n)
    runs = counted(tried, "run")
    return f"{verb} in {failed + timed_out:,} of {runs}" if verb else f"finished all of its {runs}"


def spoken(metric: str) -> str:
    """A metric's name in a sentence or on an axis, where `mean seconds (ms)` would jar."""
    return "run time" if metric == "seconds" else metric


def plainly(sentence: str) -> str:
    """A finding in the words of the report's first screen."""
    sentence = sentence.replace(" configurations", " combinations of settings")
    return sentence.replace("(95% interval", "(very likely")
