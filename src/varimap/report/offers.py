"""All that could go on the first screen: what the analyses offer, and what went wrong."""

from collections.abc import Iterator, Sequence

from varimap.analyses.answers import ASKED_FOR, MINOR, Answer, Question
from varimap.counting import counted
from varimap.report.analyses import Analysed
from varimap.report.experiments import Experiment
from varimap.report.first_screen import Finding, FirstScreen, choose
from varimap.report.text import clipped

_LONGEST = 600
_UNWEIGHED = 0.4
"""The weight of a first finding, from a method that offers no answers."""
_WARNINGS = "warnings"


def first_screen(experiments: Sequence[Experiment], analyses: Sequence[Analysed]) -> FirstScreen:
    several = len(experiments) > 1
    offered = list(_all_finished(experiments))
    for experiment in experiments:
        offered += [
            _finding(answer, experiment.name, _WARNINGS, experiment.name * several, False)
            for answer in _of_bad_runs(experiment)
        ]
    for analysis in analyses:
        result = analysis.result
        about = result.experiments[0] if several and len(result.experiments) == 1 else ""
        anchor = analysis.anchor if result.status == "ok" else _WARNINGS
        offered += [
            _finding(answer, analysis.name, anchor, about, bool(result.synthetic))
            for answer in _of_analysis(analysis)
        ]
    cautions = [(each.name, text) for each in experiments for text in each.warnings]
    working = [each for each in analyses if each.result.status != "failed"]
    return choose(
        offered, cautions + [(a.name, text) for a in working for text in a.result.warnings]
    )


def _finding(answer: Answer, source: str, anchor: str, experiment: str, synthetic: bool) -> Finding:
    return Finding(
        **{**vars(answer), "text": clipped(answer.text, _LONGEST)},
        source=source,
        anchor=anchor,
        experiment=experiment,
        synthetic=synthetic,
    )


def _all_finished(experiments: Sequence[Experiment]) -> Iterator[Finding]:
    """An imported table may lack the runs that failed, so it vouches only for its own."""
    if runs := sum(each.runs for each in experiments):
        where = "" if all(each.measured for each in experiments) else " on record"
        text = (
            f"All {runs:,} runs{where} finished." if runs > 1 else f"The one run{where} finished."
        )
        yield _finding(Answer("fine", text, MINOR), "the runs", "provenance", "", False)


def _of_bad_runs(experiment: Experiment) -> Iterator[Answer]:
    if experiment.problem:
        yield Answer("wrong", f"Its runs could not be read: {experiment.problem}", 5 * ASKED_FOR)
    elif not experiment.runs:
        yield Answer("wrong", f"The experiment {experiment.name} has no runs.", 5 * ASKED_FOR)
    elif experiment.bad:
        share = experiment.bad / experiment.runs
        place = f", {'all ' * (experiment.bad > 1)}at {experiment.bad_place}"
        lead = "The reason" if len(experiment.failures) == 1 else "Most often"
        text = (
            f"{experiment.tally[:-1]}{place * bool(experiment.bad_place)}. "
            f"{lead}: {experiment.commonest_reason.rstrip('.')}."
        )
        yield Answer("wrong", text, 0.3 + 4 * share)
        if experiment.measured:
            text = (
                f"Read the output of the {counted(experiment.bad, 'bad run')}, mend the cause, and "
                "run the study again with --retry-failed."
            )
            yield Answer("action", text, 4 * share)


def _of_analysis(analysis: Analysed) -> Iterator[Answer]:
    result = analysis.result
    if result.status == "failed":
        cause = result.warnings[-1] if result.warnings else ""
        yield Answer("wrong", f"The results of {analysis.name} are incomplete. {cause}", ASKED_FOR)
    if result.answers:
        yield from result.answers
    elif result.findings:
        asked: dict[str, Question] = {"speed": "speed", "why": "why", "action": "action"}
        figure = analysis.pictures[0].path.stem if analysis.pictures else ""
        yield Answer(asked.get(result.section, "other"), result.findings[0], _UNWEIGHED, figure)
