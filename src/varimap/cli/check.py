"""`varimap check`: an alarm for cron mail and CI, read from the journal."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from varimap.cli.check_markdown import write_markdown
from varimap.cli.no_verdict import noting_failure
from varimap.cli.options import CampaignOption, MarkdownOption, StudyArgument, share
from varimap.counting import counted

if TYPE_CHECKING:
    from varimap.analyses.alarms import Case

_MOST_SHOWN = 20


def check(
    context: typer.Context,
    study: StudyArgument,
    campaign: CampaignOption = None,
    baseline: Annotated[
        str | None, typer.Option(help="Judge against this campaign. Default: the recent ones.")
    ] = None,
    metric: Annotated[
        list[str] | None, typer.Option(help="A metric to watch. Default: those with a direction.")
    ] = None,
    tolerance: Annotated[str, typer.Option(help="Never complain of less than this.")] = "5%",
    junit: Annotated[Path | None, typer.Option(help="Write JUnit XML to this file.")] = None,
    markdown: MarkdownOption = None,
) -> None:
    """Exit with 1 if the latest campaign is worse, has bad or missing runs or requirements unmet.

    When all is well it prints nothing, except on a terminal. It measures nothing. Give it the
    Snakemake options that `run` got, such as --profile slurm.
    """
    from varimap.run.command_line import looking_request

    least = share(tolerance, "--tolerance")
    from varimap.run.watching import check_campaign, watching_session

    request = looking_request(context.args, campaign)
    with noting_failure(markdown):
        session = watching_session(study, request, may_choose_system=not context.args)
        label, suites = check_campaign(session, baseline, metric or [], least)
    if junit:
        _write_junit(junit, session.name, suites)
    cases = [(experiment, case) for experiment, cases in suites.items() for case in cases]
    failed = [
        f"{name}: {case.name}: {case.message}" for name, case in cases if case.state == "failed"
    ]
    heading = f"{session.name}, campaign {label}"
    if markdown:
        write_markdown(markdown, heading, cases)
    if failed:
        print(f"{heading}: {len(failed):,} of {counted(len(cases), 'check')} failed")
        _list(failed)
        if session.paths.report.exists():
            print(f"Report: {session.paths.report}")
        raise typer.Exit(1)
    # With --baseline, "cannot tell" must fail, or a script would take it for a pass.
    doubts = [f"{name}: {case.name}: {case.message}" for name, case in cases if case.doubtful]
    if sys.stdout.isatty() or (baseline and doubts):
        skipped = [case.message for _, case in cases if case.state == "skipped"]
        rest = f"; {len(skipped):,} skipped ({skipped[0].partition(':')[0]})" if skipped else ""
        print(f"{heading}: {counted(len(cases) - len(skipped), 'check')} passed{rest}")
        _list(doubts)


def _list(lines: list[str]) -> None:
    for line in lines[:_MOST_SHOWN]:
        print(f"  {line}")
    if len(lines) > _MOST_SHOWN:
        print(f"  and {len(lines) - _MOST_SHOWN:,} more")


def _write_junit(path: Path, study: str, suites: dict[str, list["Case"]]) -> None:
    from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

    def totals(cases: list["Case"]) -> dict[str, str]:
        states = [case.state for case in cases]
        counts = len(states), states.count("failed"), 0, states.count("skipped")
        return dict(zip(("tests", "failures", "errors", "skipped"), map(str, counts), strict=True))

    def legal(text: str) -> str:
        return "".join(each if each.isprintable() else " " for each in text)

    everything = [case for cases in suites.values() for case in cases]
    root = Element("testsuites", totals(everything), name=study)
    for experiment, cases in suites.items():
        suite = SubElement(root, "testsuite", totals(cases), name=experiment)
        for case in cases:
            test = SubElement(
                suite, "testcase", classname=f"{study}.{experiment}", name=legal(case.name)
            )
            if tag := {"failed": "failure", "skipped": "skipped"}.get(case.state):
                SubElement(test, tag, message=legal(case.message))
            else:
                SubElement(test, "system-out").text = legal(case.message)
    indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
