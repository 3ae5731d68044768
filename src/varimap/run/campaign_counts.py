"""How many systems, campaigns and days a journal holds, which decides some default analyses."""

from collections import Counter, defaultdict

from varimap.measure import journal
from varimap.run.session import Session
from varimap.study.fields import DAYS_OF_A_HISTORY

# The default analyses are the same for three campaigns or more. Counting no higher spares each new
# campaign a fresh check of the study.
_ENOUGH = 3
_DAY = 86400


def campaign_counts(session: Session) -> dict[str, dict[str, int]]:
    """By recipe, with this session's own campaign. One campaign on one system is left out."""
    if session.source.study.analyses is not None:
        return {}
    own = {(session.request.site.system, session.campaign)} if session.request.measure else set()
    passes: dict[str, set[tuple[str, str]]] = defaultdict(own.copy)
    days: dict[str, set[int]] = defaultdict(set)
    for header in journal.headers(session.paths.journal):
        passes[header["recipe"]].add((header["system"], header["campaign"]))
        days[header["recipe"]].add(int(header["started"] // _DAY))
    counts = {recipe: Counter(system for system, _ in each) for recipe, each in passes.items()}
    return {
        recipe: {"systems": len(each), "campaigns": min(max(each.values()), _ENOUGH)}
        | ({"days": DAYS_OF_A_HISTORY} if len(days[recipe]) >= DAYS_OF_A_HISTORY else {})
        for recipe, each in counts.items()
        if each.total() > 1
    }
