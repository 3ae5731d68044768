"""What there is to say of an experiment that a precision, an adaptive design or a budget steers.

These sentences go with the runs table, so that the report has them whatever its analyses are.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from varimap.analyses.wording import listed, percent, spoken
from varimap.counting import counted
from varimap.design.samples import slot_counts
from varimap.pipeline.course import Course
from varimap.pipeline.measured import Measured
from varimap.study.statistic import statistic_name
from varimap.study.units import show

_MOST_NAMED = 8


def extent(measured: Measured) -> Iterator[str]:
    """The size of the whole experiment, least and most."""
    repeat, course, count = (
        measured.experiment.repeat,
        measured.course,
        measured.layout.configurations,
    )
    fewest = course.design.totals(course.space)[0] if course and course.design.error else count
    each = _span(repeat.least, repeat.most, "run")
    blocks = counted(repeat.first_blocks, "block") + (" or more" if repeat.precision else "")
    total = _span(fewest * repeat.least, count * repeat.most, "run")
    yield f"{_span(fewest, count, 'configuration')} x {each} = {total}, in {blocks}"
    if repeat.precision:
        yield f"each is repeated until {_aim(measured)} (`{repeat.rule}` rule)"
    if course:
        totals = listed([f"{total:,}" for total in course.design.totals(course.space)], 12)
        yield f"chosen among {len(measured.possible):,} candidates, in rounds that end at {totals}"


def outlook(measured: Measured) -> Iterator[str]:
    """How far it has come, and what may follow the runs that are planned now."""
    repeat, course, spending = measured.experiment.repeat, measured.course, measured.spending
    if course and course.settled:
        yield f"configurations chosen: {len(measured.designed):,} of at most {course.count:,}"
    outcomes = Counter(each.outcome for each in measured.decisions.values())
    if outcomes and len(measured.current):
        yield (
            f"precision: {outcomes['reached']:,} reached, {outcomes['capped']:,} at the cap, "
            f"{outcomes['failed']:,} failing, {outcomes['unfinished']:,} unfinished"
        )
    if spending:
        shown = spending.budget.shown
        yield f"budget: {shown(spending.spent)} of {shown(spending.budget.seconds)} spent" + (
            "; raise it to measure more" if _unpaid(measured) else ""
        )
    if not measured.missing:
        return
    designed = measured.columns[0].index.isin(list(measured.designed))
    wanted = np.array([want.runs for want in measured.wants.values()])[designed]
    going = [each.outcome == "unfinished" for each in measured.decisions.values()]
    later = int(np.maximum(repeat.most - wanted[going], 0).sum()) if going else 0
    later += (course.count - len(wanted)) * repeat.most if course else 0
    later += sum(map(len, measured.open.values())) - sum(map(len, measured.missing.values()))
    if later:
        limit = ", as far as the budget goes" if spending else ""
        yield f"after this round: up to {counted(later, 'more run')}{limit}"


def notes(measured: Measured) -> Iterator[str]:
    if measured.current.empty:
        return
    if measured.course:
        yield from _course(measured, measured.course)
    if measured.decisions:
        yield _savings(measured)
    if (spending := measured.spending) and not _unpaid(measured):
        shown = spending.budget.shown
        yield f"Of a budget of {shown(spending.budget.seconds)}, {shown(spending.spent)} is used."


def warnings(measured: Measured) -> Iterator[str]:
    repeat, decisions = measured.experiment.repeat, measured.decisions
    if unpaid := _unpaid(measured):
        yield _spent(measured, unpaid)
    if capped := [key for key, each in decisions.items() if each.outcome == "capped"]:
        yield (
            f"{len(capped):,} of {counted(len(decisions), 'configuration')} hit the cap of "
            f"{repeat.most:,} runs before {_aim(measured)}{_named(measured, capped)}. "
            "Raise `max_runs` to go on."
        )
    if failed := [key for key, each in decisions.items() if each.outcome == "failed"]:
        yield (
            f"In {counted(len(failed), 'configuration')} a whole round gave no value, so the "
            f"precision was given up{_named(measured, failed)}."
        )
    if decisions and repeat.rule != "blocks":
        yield (
            f"The `{repeat.rule}` rule takes runs to be independent. Where blocks differ, it stops "
            "with less precision than it claims; the summary's intervals allow for blocks."
        )


def _span(least: int, most: int, noun: str) -> str:
    return counted(most, noun) if least == most else f"{least:,} to {counted(most, noun)}"


def _aim(measured: Measured) -> str:
    repeat = measured.experiment.repeat
    names, metric = (
        list(map(statistic_name, repeat.statistics)),
        measured.layout.metric(repeat.metric),
    )
    known = f"{'is' if len(names) == 1 else 'are'} known to {100 * (repeat.precision or 0):g}%"
    return f"the {listed(names)} of {spoken(metric)} {known}"


def _named(measured: Measured, ids: list[str]) -> str:
    factors = measured.layout.factors
    settings = [
        ", ".join(f"{n} = {show(v, factors[n].unit, 6)}" for n, v in measured.designed[key].items())
        for key in ids[:_MOST_NAMED]
    ]
    more = f"; and {len(ids) - len(settings):,} more" if len(ids) > len(settings) else ""
    return f": {'; '.join(settings)}{more}" if settings[0] else ""


def _runs_each(measured: Measured) -> list[int]:
    index = measured.columns[0].index
    return list(slot_counts(measured.current, index[index.isin(list(measured.designed))]).tolist())


def _savings(measured: Measured) -> str:
    outcomes = Counter(each.outcome for each in measured.decisions.values())
    runs, cap = _runs_each(measured), measured.experiment.repeat.most
    sentence = (
        f"In {outcomes['reached']:,} of {counted(len(runs), 'configuration')} {_aim(measured)}. "
        f"That took {_span(min(runs), max(runs), 'run')} a configuration, {sum(runs):,} in all."
    )
    # Runs that failed, or are still to come, are no saving.
    pairs = zip(runs, measured.decisions.values(), strict=True)
    reached = [count for count, each in pairs if each.outcome == "reached"]
    if saved := sum(max(cap - count, 0) for count in reached):
        sentence += f" Stopping early saved {counted(saved, 'run')} against the cap of {cap:,}"
        if max(runs) < cap and (fair := sum(max(runs) - count for count in reached)):
            sentence += f", and {fair:,} against giving each the {max(runs):,} of the neediest"
        sentence += "."
    return sentence


def _course(measured: Measured, course: Course) -> Iterator[str]:
    design, settled, values = course.design, list(course.settled), course.values
    name = f"{statistic_name(design.statistic)} of {spoken(measured.layout.metric(design.metric))}"
    rounds = counted(len(course.rounds) - bool(course.fresh), "round")
    aim = f"find the {design.extreme}" if design.goal else "map the"
    yield (
        f"To {aim} {name}, the adaptive design chose {len(settled):,} of "
        f"{counted(len(measured.possible), 'candidate')}, in {rounds}."
    )
    if measured.keys and measured.raw_rows["run"].duplicated().any():
        yield "A run reports several results, and the design was steered by their average."
    if design.goal and np.isfinite(values).any():
        best = _named(measured, [settled[course.standing.order[0]]])[1:]
        among = " among the most reliable settings" * bool(course.standing.risks.any())
        yield f"The {design.extreme} {name}{among} was measured at{best}."
    elif not design.goal:
        error = design.cross_validated_error(course.space, list(course.settled.values()), values)
        if np.isfinite(error):
            verdict = ""
            if design.error:
                met = "meets" if error <= design.error else "misses"
                verdict = f", which {met} the {100 * design.error:g}% asked for"
            yield f"The map's cross-validated average relative error is {percent(error)}{verdict}."


def _unpaid(measured: Measured) -> int:
    """How many runs are wanted but will not be made, now that the budget is spent."""
    is_spent = measured.spending and not (measured.missing or measured.experiment.not_installed)
    return sum(map(len, measured.open.values())) if is_spent else 0


def _spent(measured: Measured, unpaid: int) -> str:
    assert measured.spending
    budget, runs = measured.spending.budget, _runs_each(measured)
    made = [count for count in runs if count] or [0]
    each = f"have {_span(min(made), max(made), 'run')} each"
    if none := runs.count(0):
        each = (
            f"{each}, but for {none:,} of {len(runs):,} that have none"
            if any(runs)
            else "have none"
        )
    return (
        f"The budget of {budget.shown(budget.seconds)} is spent "
        f"({budget.shown(measured.spending.spent)} used), with {counted(unpaid, 'planned run')} "
        f"not made. The configurations {each}. Raise `budget` to go on."
    )
