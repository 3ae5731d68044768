"""What there is to say of an experiment that a precision, an adaptive design or a budget steers.

These sentences go with the runs table, so that the report has them whatever its analyses are.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from varimap.analyses.wording import listed, percent, spoken
from varimap.counting import counted
from varimap.design.samples import slot_counts
from varimap.run.adaptive_rounds import AdaptiveRounds
from varimap.run.progress import ExperimentProgress
from varimap.study.statistic import statistic_name
from varimap.study.units import show

_MOST_NAMED = 8


def extent(progress: ExperimentProgress) -> Iterator[str]:
    """The size of the whole experiment, least and most."""
    repeat, adaptive, count = (
        progress.experiment.repeat,
        progress.adaptive,
        progress.schema.configurations,
    )
    fewest = (
        adaptive.design.totals(adaptive.space)[0] if adaptive and adaptive.design.error else count
    )
    each = _span(repeat.least, repeat.most, "run")
    blocks = counted(repeat.first_blocks, "block") + (" or more" if repeat.is_adaptive else "")
    total = _span(fewest * repeat.least, count * repeat.most, "run")
    yield f"{_span(fewest, count, 'configuration')} x {each} = {total}, in {blocks}"
    if repeat.is_adaptive:
        rule = f" (`{repeat.rule}` rule)" * bool(repeat.precision)
        yield f"each is repeated until {_aim(progress)}{rule}"
    if adaptive:
        totals = listed([f"{total:,}" for total in adaptive.design.totals(adaptive.space)], 12)
        yield f"chosen among {len(progress.possible):,} candidates, in rounds that end at {totals}"


def outlook(progress: ExperimentProgress) -> Iterator[str]:
    """How far it has come, and what may follow the runs that are planned now."""
    repeat, adaptive, spending = progress.experiment.repeat, progress.adaptive, progress.spending
    if adaptive and adaptive.settled:
        yield f"configurations chosen: {len(progress.designed):,} of at most {adaptive.count:,}"
    outcomes = Counter(each.outcome for each in progress.decisions.values())
    if outcomes and len(progress.current):
        aim, done = ("requirements", "decided") if repeat.until else ("precision", "reached")
        yield (
            f"{aim}: {outcomes['reached']:,} {done}, {outcomes['capped']:,} at the cap, "
            f"{outcomes['failed']:,} failing, {outcomes['unfinished']:,} unfinished"
        )
    if spending:
        shown = spending.budget.shown
        yield f"budget: {shown(spending.spent)} of {shown(spending.budget.seconds)} spent" + (
            "; raise it to measure more" if _unpaid(progress) else ""
        )
    if not progress.missing:
        return
    designed = progress.columns[0].index.isin(list(progress.designed))
    wanted = np.array([want.runs for want in progress.wants.values()])[designed]
    going = [each.outcome == "unfinished" for each in progress.decisions.values()]
    later = int(np.maximum(repeat.most - wanted[going], 0).sum()) if going else 0
    later += (adaptive.count - len(wanted)) * repeat.most if adaptive else 0
    later += sum(map(len, progress.open.values())) - sum(map(len, progress.missing.values()))
    if later:
        limit = ", as far as the budget goes" if spending else ""
        yield f"after this round: up to {counted(later, 'more run')}{limit}"


def notes(progress: ExperimentProgress) -> Iterator[str]:
    if progress.current.empty:
        return
    if progress.adaptive:
        yield from _adaptive_design(progress, progress.adaptive)
    if progress.decisions:
        yield _savings(progress)
    if (spending := progress.spending) and not _unpaid(progress):
        shown = spending.budget.shown
        yield f"Of a budget of {shown(spending.budget.seconds)}, {shown(spending.spent)} is used."


def warnings(progress: ExperimentProgress) -> Iterator[str]:
    repeat, decisions = progress.experiment.repeat, progress.decisions
    if unpaid := _unpaid(progress):
        yield _spent(progress, unpaid)
    if capped := [key for key, each in decisions.items() if each.outcome == "capped"]:
        yield (
            f"{len(capped):,} of {counted(len(decisions), 'configuration')} hit the cap of "
            f"{repeat.most:,} runs before {_aim(progress)}{_named(progress, capped)}. "
            "Raise `max_runs` to go on."
        )
    if failed := [key for key, each in decisions.items() if each.outcome == "failed"]:
        yield (
            f"In {counted(len(failed), 'configuration')} a whole round gave no value, so "
            f"measuring was given up{_named(progress, failed)}."
        )
    if decisions and repeat.rule != "blocks":
        yield (
            f"The `{repeat.rule}` rule takes runs to be independent. Where blocks differ, it stops "
            "with less precision than it claims; the summary's intervals allow for blocks."
        )


def _span(least: int, most: int, noun: str) -> str:
    return counted(most, noun) if least == most else f"{least:,} to {counted(most, noun)}"


def _aim(progress: ExperimentProgress) -> str:
    repeat = progress.experiment.repeat
    if repeat.until:
        return "the requirements are settled"
    names, metric = (
        list(map(statistic_name, repeat.statistics)),
        progress.schema.metric(repeat.metric),
    )
    known = f"{'is' if len(names) == 1 else 'are'} known to {100 * (repeat.precision or 0):g}%"
    return f"the {listed(names)} of {spoken(metric)} {known}"


def _named(progress: ExperimentProgress, ids: list[str]) -> str:
    factors = progress.schema.factors
    settings = [
        ", ".join(f"{n} = {show(v, factors[n].unit, 6)}" for n, v in progress.designed[key].items())
        for key in ids[:_MOST_NAMED]
    ]
    more = f"; and {len(ids) - len(settings):,} more" if len(ids) > len(settings) else ""
    return f": {'; '.join(settings)}{more}" if settings[0] else ""


def _runs_each(progress: ExperimentProgress) -> list[int]:
    index = progress.columns[0].index
    return list(slot_counts(progress.current, index[index.isin(list(progress.designed))]).tolist())


def _savings(progress: ExperimentProgress) -> str:
    outcomes = Counter(each.outcome for each in progress.decisions.values())
    runs, cap = _runs_each(progress), progress.experiment.repeat.most
    sentence = (
        f"In {outcomes['reached']:,} of {counted(len(runs), 'configuration')} {_aim(progress)}. "
        f"That took {_span(min(runs), max(runs), 'run')} a configuration, {sum(runs):,} in all."
    )
    # Only configurations that reached the precision count towards the runs saved.
    pairs = zip(runs, progress.decisions.values(), strict=True)
    reached = [count for count, each in pairs if each.outcome == "reached"]
    if saved := sum(max(cap - count, 0) for count in reached):
        sentence += f" Stopping early saved {counted(saved, 'run')} against the cap of {cap:,}"
        if max(runs) < cap and (fair := sum(max(runs) - count for count in reached)):
            sentence += f", and {fair:,} against giving each the {max(runs):,} of the neediest"
        sentence += "."
    return sentence


def _adaptive_design(progress: ExperimentProgress, adaptive: AdaptiveRounds) -> Iterator[str]:
    design, settled, values = adaptive.design, list(adaptive.settled), adaptive.values
    name = f"{statistic_name(design.statistic)} of {spoken(progress.schema.metric(design.metric))}"
    rounds = counted(len(adaptive.rounds) - bool(adaptive.fresh), "round")
    aim = f"find the {design.extreme}" if design.goal else "map the"
    yield (
        f"To {aim} {name}, the adaptive design chose {len(settled):,} of "
        f"{counted(len(progress.possible), 'candidate')}, in {rounds}."
    )
    if progress.keys and progress.raw_rows["run"].duplicated().any():
        yield "A run reports several results, and the design was steered by their average."
    if design.goal and np.isfinite(values).any():
        best = _named(progress, [settled[adaptive.standing.order[0]]])[1:]
        among = " among the most reliable settings" * bool(adaptive.standing.risks.any())
        yield f"The {design.extreme} {name}{among} was measured at{best}."
    elif not design.goal:
        error = design.cross_validated_error(
            adaptive.space, list(adaptive.settled.values()), values
        )
        if np.isfinite(error):
            verdict = ""
            if design.error:
                met = "meets" if error <= design.error else "misses"
                verdict = f", which {met} the {100 * design.error:g}% asked for"
            yield f"The map's cross-validated average relative error is {percent(error)}{verdict}."


def _unpaid(progress: ExperimentProgress) -> int:
    """How many runs are wanted but will not be made, now that the budget is spent."""
    is_spent = progress.spending and not (progress.missing or progress.experiment.not_installed)
    return sum(map(len, progress.open.values())) if is_spent else 0


def _spent(progress: ExperimentProgress, unpaid: int) -> str:
    assert progress.spending
    budget, runs = progress.spending.budget, _runs_each(progress)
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
        f"({budget.shown(progress.spending.spent)} used), with {counted(unpaid, 'planned run')} "
        f"not made. The configurations {each}. Raise `budget` to go on."
    )
