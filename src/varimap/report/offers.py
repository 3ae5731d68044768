"""All that could go on the first screen: what the analyses offer, and what went wrong."""

from collections.abc import Iterator, Sequence

from varimap.analyses.answers import ASKED_FOR, MINOR, VERDICT, Answer, Question
from varimap.analyses.result import Result
from varimap.counting import counted
from varimap.report.analyses import Analysed
from varimap.report.experiments import Experiment
from varimap.report.first_screen import Finding, FirstScreen, choose
from varimap.report.text import clipped

_LONGEST = 600
_UNWEIGHED = 0.4
"""The weight of a first finding, from a method that offers no answers."""
_QUESTION_OF: dict[str, Question] = {
    "wrong": "wrong",
    "speed": "speed",
    "why": "why",
    "action": "action",
}
_WARNINGS, _SYNTHETIC = "warnings", "synthetic data"


def first_screen(experiments: Sequence[Experiment], analyses: Sequence[Analysed]) -> FirstScreen:
    several = len(experiments) > 1
    offered = list(_all_finished(experiments))
    for each in experiments:
        scope = [each.name] * several + [_SYNTHETIC] * each.synthetic
        offered += [_finding(answer, each.name, _WARNINGS, scope) for answer in _of_runs(each)]
    for analysis in analyses:
        anchor = analysis.anchor if analysis.result.status == "ok" else _WARNINGS
        scope = _scope(analysis.result, several=several)
        offered += [_finding(each, analysis.name, anchor, scope) for each in _of_analysis(analysis)]
    cautions = [(each.name, text) for each in experiments for text in each.warnings]
    working = [each for each in analyses if each.result.status != "failed"]
    cautions += [(each.name, text) for each in working for text in each.result.warnings]
    return choose(offered, cautions)


def _finding(answer: Answer, source: str, anchor: str, scope: list[str]) -> Finding:
    fields = {**vars(answer), "text": clipped(answer.text, _LONGEST)}
    return Finding(**fields, source=source, anchor=anchor, scope=scope)


def _scope(result: Result, *, several: bool) -> list[str]:
    scope = result.experiments * (several and len(result.experiments) == 1)
    if where := result.settings.get("where"):
        scope.append(f"where {clipped(str(where), 100)}")
    if (campaign := result.settings.get("campaign", "latest")) not in ("latest", "all"):
        scope.append(f"campaign {campaign}")
    return scope + [_SYNTHETIC] * bool(result.synthetic)


def _all_finished(experiments: Sequence[Experiment]) -> Iterator[Finding]:
    """An imported table may lack the runs that failed, so it vouches only for its own."""
    if runs := sum(each.outcome.runs for each in experiments):
        which = " on record" * (not all(each.measured for each in experiments))
        which += " in the latest campaign" * any(
            each.outcome.has_earlier_campaigns for each in experiments
        )
        text = f"{f'All {runs:,} runs' if runs > 1 else 'The one run'}{which} finished."
        scope = [_SYNTHETIC] * all(each.synthetic for each in experiments)
        yield _finding(Answer("fine", text, MINOR), "the runs", "provenance", scope)


def _of_runs(experiment: Experiment) -> Iterator[Answer]:
    outcome = experiment.outcome
    if experiment.problem:
        yield Answer("wrong", f"The runs could not be read: {experiment.problem}", 2 * VERDICT)
    for sentence in experiment.gaps:
        yield Answer("wrong", sentence, 2 * ASKED_FOR)
    if outcome.bad:
        share = outcome.bad / outcome.runs
        yield Answer("wrong", outcome.sentence, 0.3 + 4 * share)
        if experiment.measured:
            text = (
                f"Read the output of the {counted(outcome.bad, 'bad run')}, mend the cause, and "
                "run the study again with --retry-failed."
            )
            yield Answer("action", text, 4 * share)
    if outcome.retried:
        yield Answer(
            "wrong", experiment.retries, outcome.retried / (outcome.retried + outcome.runs)
        )


def _of_analysis(analysis: Analysed) -> Iterator[Answer]:
    result = analysis.result
    cause = result.warnings[-1] if result.warnings else ""
    if result.status == "failed":
        yield Answer("wrong", f"The results of {analysis.name} are incomplete. {cause}", ASKED_FOR)
    elif result.status == "skipped" and result.method == "requirements":
        yield Answer("wrong", f"The requirements could not be judged. {cause}", VERDICT)
    elif result.status == "skipped" and result.section == "wrong":
        yield Answer("fine", f"The check {analysis.name} could not be made.", 2 * MINOR)
    if result.answers:
        yield from result.answers
    elif result.findings:
        figure = analysis.pictures[0].path.stem if analysis.pictures else ""
        question = _QUESTION_OF.get(result.section, "other")
        yield Answer(question, result.findings[0], _UNWEIGHED, figure)
