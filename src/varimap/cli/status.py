"""`varimap status`: progress, failures and time left, read from the journal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from varimap.cli.options import CampaignOption, StudyArgument
from varimap.counting import counted

if TYPE_CHECKING:
    from varimap.run.progress import ExperimentProgress

_REASONS_SHOWN = 5


def status(context: typer.Context, study: StudyArgument, campaign: CampaignOption = None) -> None:
    """Print a study's progress, its failures and the time left. Safe while it runs."""
    from varimap.errors import under
    from varimap.measure import journal, owner
    from varimap.run.command_line import looking_request
    from varimap.run.driver import looking_session
    from varimap.run.progress import ExperimentProgress
    from varimap.study.experiment import MeasuredExperiment

    request = looking_request(context.args, campaign)
    session = looking_session(study, request, may_choose_system=not context.args)
    folder = session.paths.journal
    systems = list(dict.fromkeys(header["system"] for header in reversed(journal.headers(folder))))
    driver, runners = owner.live_driver(folder), owner.live_runners(folder)
    state = f"running (process {driver['pid']} on {driver['host']})" if driver else "not running"
    if runners and not driver:
        state = f"its driver is gone, but {counted(len(runners), 'job')} still measuring"
    print(f"{session.name}: system {request.site.system}, campaign {session.campaign}, {state}")
    for name, experiment in session.source.study.experiments.items():
        with under(f"experiments.{name}", file=session.source.shown):
            progress = isinstance(experiment, MeasuredExperiment)
            lines = (
                list(_described(ExperimentProgress(session, name))) if progress else ["imported"]
            )
        print(f"{name}: " + "\n  ".join(lines))
    if others := [system for system in systems if system != request.site.system]:
        print(f"The journal also has runs from {', '.join(others)}.")
    if session.paths.report.exists():
        print(f"Last report: {session.paths.report}")


def _described(progress: "ExperimentProgress") -> Iterator[str]:
    from varimap.run import sameness, steering
    from varimap.run.forecast import expected_time
    from varimap.run.session import JobOutline
    from varimap.tables.cautions import damage

    current, jobs = progress.current, [JobOutline.of(job) for job in progress.jobs]
    done = len(current.drop_duplicates([".configuration", "block", "replicate"]))
    total, counts = done + sum(job.runs for job in jobs), current["status"].value_counts()
    if progress.spending:  # its jobs are only those that the budget pays for now
        total = done + sum(map(len, progress.open.values()))
    outcomes = ", ".join(f"{counts.get(each, 0):,} {each}" for each in ("ok", "failed", "timeout"))
    steered = bool(jobs and (progress.schema.steering or progress.spending))
    share = "planned so far" if steered else f"done ({100 * done // max(total, 1)}%)"
    yield f"{done:,} of {counted(total, 'run')} {share}: {outcomes}"
    if found := sameness.changes(progress, due=False):
        yield f"changed since: {sameness.listed(change.what for change in found)}"
    if jobs:
        yield f"time left{' in this round' if steered else ''}: {expected_time(jobs)}"
    yield from steering.outlook(progress)
    failed = current[current["status"] != "ok"]
    for reason, count in failed["reason"].value_counts().head(_REASONS_SHOWN).items():
        first = failed[failed["reason"] == reason].iloc[0]
        output = (
            progress.session.paths.runs(progress.name).parent / "failed" / f"{first['run']}.txt"
        )
        place = (
            output
            if output.exists()
            else f"run {first['run']} in {progress.session.paths.journal / first['.file']}"
        )
        yield f"{count:,} x {reason}\n    see {place}"
    yield from damage(progress.ledger)
