"""What a summary says of the best settings, and of those whose mean alone makes them look best."""

from collections.abc import Iterator
from itertools import islice

from varimap.analyses.summary.metric import MetricSummary
from varimap.analyses.summary.ranking import AVERAGED, Ranking, kept_apart
from varimap.analyses.wording import bad_runs, listed
from varimap.counting import counted
from varimap.figures.labels import shown
from varimap.study.statistic import statistic_unit

_MOST_NAMED = 3


def of_bad_runs(summary: MetricSummary) -> Iterator[str]:
    if not (affected := len(summary.with_bad_runs)):
        return
    worst = max(summary.with_bad_runs, key=summary.bad_share)
    counts = " The long run counts the others too." * bool(summary.better)
    where = ""
    if len(summary.numbers) > 1:
        where = f" At {summary.setting(worst)} it {bad_runs(*summary.tally(worst))}"
        others = counted(affected - 1, "other configuration")
        where += f", the most of any; {others} had bad runs too." if affected > 1 else "."
    opening = f"The job {bad_runs(*summary.overall_tally())}.{where}"
    yield f"{opening} Means and spreads describe the finished runs.{counts}"


def of_best(summary: MetricSummary) -> Iterator[str]:
    rankings = summary.rankings
    if len(rankings) == 1:
        yield _shortlist(summary, rankings[0])
    elif rankings:
        apart = listed(kept_apart(summary.points, summary.schema.result_keys))
        each = f"Each {apart} has a shortlist of its own"
        heads = [_entry(summary, int(one.shortlist[0])) for one in rankings[: _MOST_NAMED + 1]]
        many = len(heads) > _MOST_NAMED
        yield f"{each}, in shortlist.csv." if many else f"{each}, headed by {listed(heads)}."
    doubts = (sentence for each in rankings if (sentence := _why_not_the_best_mean(summary, each)))
    yield from islice(doubts, _MOST_NAMED)


def _entry(summary: MetricSummary, row: int) -> str:
    numbers, spread = summary.numbers.iloc[row], summary.spread or "std"
    varies = shown(numbers[spread], statistic_unit(spread, summary.unit))
    level, mean = (shown(numbers[name], summary.unit) for name in ("long_run", "mean"))
    level = f"mean {mean}" if level == mean else f"{level} in the long run"
    return f"{summary.setting(row)} ({level}, varying by {varies})"


def _shortlist(summary: MetricSummary, ranking: Ranking) -> str:
    best = ranking.shortlist.tolist()
    first, last = _entry(summary, best[0]), _entry(summary, best[-1])
    doubt = ""
    if close := ranking.not_surely_behind(best[0]):
        doubt = f" Its lead over {counted(close, 'other setting')} may be luck."
    if len(ranking.reliable) == 1:
        return f"The most reliable setting is {first}."
    if not summary.spreads_differ:
        return f"No setting is clearly steadier than the rest. {first} heads the shortlist.{doubt}"
    if len(best) == 1:
        return f"One setting has both the best and the steadiest {summary.label}: {first}.{doubt}"
    return (
        f"The shortlist has {len(best):,} settings, which no other beats on both the level and the "
        f"steadiness of {summary.label}. It runs from {first} to {last}."
        + doubt.replace("Its", "The first's")
    )


def _why_not_the_best_mean(summary: MetricSummary, ranking: Ranking) -> str:
    """Why the best mean does not head the shortlist, where the two surely differ."""
    head, seeming = int(ranking.shortlist[0]), ranking.best_by("mean", ranking.rows)
    numbers = summary.numbers.iloc[seeming]
    mean, level = (shown(numbers[name], summary.unit) for name in ("mean", "long_run"))
    place = summary.setting(seeming)
    if seeming not in ranking.reliable:
        why = f"the job {bad_runs(*summary.tally(seeming))}"
        if not summary.bad_share(seeming):
            why = "settings like it fail more often than others"
        return f"Not on the shortlist: {place}, as {why}, though its mean is the best ({mean})."
    if seeming == head or abs(numbers["long_run"] - numbers["mean"]) < 0.02 * abs(numbers["mean"]):
        return ""
    text = f"The best mean is at {place} ({mean}), but slow runs leave {level} in the long run."
    if (
        numbers[AVERAGED] != numbers["long_run"]
        and ranking.best_by(AVERAGED, ranking.reliable) != head
    ):
        text += (
            " If each run lasts a fixed time, it is the best all the same: say `fixed: duration`."
        )
    return text
