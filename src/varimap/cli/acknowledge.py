"""`varimap acknowledge`: accept the slowdowns that `check` reports now."""

from typing import Annotated

import typer

from varimap.cli.options import CampaignOption, StudyArgument, share
from varimap.cli.terminal import say
from varimap.counting import counted
from varimap.errors import InputError


def acknowledge(
    context: typer.Context,
    study: StudyArgument,
    why: Annotated[str, typer.Option(help="The reason, which is kept.", show_default=False)],
    only: Annotated[
        str, typer.Option(help="Only the alarms whose names hold this text.", show_default=False)
    ] = "",
    campaign: CampaignOption = None,
    baseline: Annotated[str | None, typer.Option(help="As given to `check`.")] = None,
    metric: Annotated[list[str] | None, typer.Option(help="As given to `check`.")] = None,
    tolerance: Annotated[str, typer.Option(help="As given to `check`.")] = "5%",
) -> None:
    """Accept the slowdowns that `check` reports now. A further one is an alarm again."""
    from varimap.run import acknowledging
    from varimap.run.command_line import looking_request
    from varimap.run.watching import check_campaign, watching_session

    if not why.strip():
        raise InputError("give a reason", key="--why")
    least, request = share(tolerance, "--tolerance"), looking_request(context.args, campaign)
    session = watching_session(study, request, may_choose_system=not context.args)
    suites = check_campaign(session, baseline, metric or [], least)[1]
    failed = [(n, case) for n, cases in suites.items() for case in cases if case.state == "failed"]
    chosen = [(n, case) for n, case in failed if case.alarm and only in f"{n}: {case.name}:"]
    if not chosen:
        which = f" whose name holds '{only}'" * bool(only)
        raise InputError(f"`check` reports no slowdown{which}, so there is none to acknowledge")
    acknowledging.record(session, [(n, case.alarm) for n, case in chosen if case.alarm], why)
    say(f"Acknowledged {counted(len(chosen), 'change')}:")
    for name, case in chosen:
        say(f"{name}: {case.name}: {case.message}", "  ")
    if left := len(failed) - len(chosen):
        say(f"Still failing: {counted(left, 'check')}.")
