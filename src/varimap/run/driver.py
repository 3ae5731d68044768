"""Starts a session: checks the study, takes charge of its journal, and marks what is stale."""

import atexit
import contextlib
import os
import shutil
import signal
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING

from varimap import memory
from varimap.analyses.registry import ANALYSES
from varimap.errors import under
from varimap.measure import journal, owner
from varimap.measure.environment import remember_user_values
from varimap.run import digests, slurm_plugin, staleness, unchanged
from varimap.run.campaign_counts import campaign_counts
from varimap.run.request import Request
from varimap.run.session import Outline, Session
from varimap.study.loading import StudyFile

if TYPE_CHECKING:
    from varimap.run.checking import Checker
    from varimap.tables.runs import Runs

_INVOCATIONS_KEPT = 5


def new_session(study: Path | StudyFile, request: Request) -> Session:
    source = StudyFile.read(study) if isinstance(study, Path) else study
    session = Session(name=source.study.name, source=source, request=request, campaign="")
    latest = journal.latest_campaign(session.paths.journal, request.site.system)
    session.campaign = request.campaign or latest
    return session


def looking_session(study: Path, request: Request, *, may_choose_system: bool) -> Session:
    """For a command that only reads. On a login node it may lack the study's profile."""
    session = new_session(study, request)
    systems = [header["system"] for header in journal.headers(session.paths.journal)]
    if may_choose_system and systems and request.site.system not in systems:
        request.site.system = systems[-1]
        return new_session(study, request)
    return session


def experiment_digests(session: Session) -> dict[str, str]:
    found = {}
    for name in session.source.study.experiments:
        with under(f"experiments.{name}", file=session.source.shown):
            found[name] = digests.experiment_digest(session.source, name)
    return found


def start(session: Session, tell: Callable[[str], None]) -> Session:
    request, driver = session.request, owner.live_driver(session.paths.journal)
    if driver is not None and request.executes:
        raise owner.busy(driver)
    _prepare(session, tell, beside_a_driver=driver is not None)
    session.announce()
    if "pandas" in sys.modules:  # the checks read the journal, and the driver outlives every job
        memory.release()
    remember_user_values(os.environ)
    if request.site.submits == "slurm":
        slurm_plugin.mend()
    return session


def _prepare(session: Session, tell: Callable[[str], None], *, beside_a_driver: bool) -> None:
    paths = session.paths

    @cache
    def checker() -> "Checker":
        # Imported late: it loads pandas and every method, which a study with nothing to do does not
        # need.
        from varimap.run.checking import Checker

        return Checker(session)

    before = journal.versions(paths.journal)
    imported = _check(session, checker, tell)
    for name, experiment in session.source.study.experiments.items():
        if absent := getattr(experiment, "not_installed", ""):
            tell(f"{name}: {absent}")
    if session.request.executes:
        atexit.register(stop, session)
        owner.claim(paths.journal, session.id)
        owner.await_runners(paths.journal, tell)
        for old in sorted(paths.rounds.parent.glob("*"))[:-_INVOCATIONS_KEPT]:
            shutil.rmtree(old, ignore_errors=True)
        _remove_batches(session, "*")
        for name, table in imported.items():
            paths.imported(name).parent.mkdir(parents=True, exist_ok=True)
            table.save(paths.imported(name))
        if any(session.pending.values()):
            checker().plan_first_rounds(journal_has_grown=before != journal.versions(paths.journal))
    if not beside_a_driver:  # a dry run must not disturb a live one
        staleness.write_inputs(session)
        outline = session.outline.model_dump_json()
        (paths.state / "outline.json").write_text(outline, encoding="utf-8")


def _check(
    session: Session, checker: Callable[[], "Checker"], tell: Callable[[str], None]
) -> dict[str, "Runs"]:
    """Fills in the session's outline and pending jobs, and gives the tables read on the way."""
    parts = experiment_digests(session)
    place = session.request.site.model_dump(), campaign_counts(session)
    methods = (str(each.get("method")) for each in (session.source.study.analyses or {}).values())
    plugins = [ANALYSES.source_digest(name, session.source.folder) for name in methods]
    code = digests.library("analyses", "papers"), plugins, ANALYSES.installed()
    key = digests.digest(session.source.text, parts, place, code)
    with contextlib.suppress(OSError, ValueError):
        session.outline = Outline.model_validate_json(
            (session.paths.state / "outline.json").read_bytes()
        )
    imported = {}
    if session.outline.key != key:
        session.outline, imported = checker().outline(key, parts), checker().imported
    request = session.request
    measured = [name for name, each in session.outline.experiments.items() if each.recipe]

    def find_pending() -> None:
        stale = [name for name in measured if staleness.is_stale(session, name)]
        session.pending = {name: checker().pending(name) for name in stale}

    find_pending()
    doubtful = [
        name
        for name in (measured if request.checks_machine else ())
        if request.same or session.pending.get(name) or not unchanged.holds(session, name)
    ]
    if doubtful:
        checker().check_sameness(doubtful, tell)
        find_pending()
    for name, jobs in session.pending.items() if request.checks_machine else ():
        checker().check_machine(name, jobs)
    return imported


def stop(session: Session) -> None:
    """Give the journal up. Batches that still run stop after the run they are in."""
    owner.release(session.paths.journal, session.id)
    _remove_batches(session, session.id)


def _remove_batches(session: Session, invocation: str) -> None:
    """They hold the commands with the environment's values filled in."""
    for path in session.paths.rounds.parent.glob(f"{invocation}/*/round-*/batch-*.json"):
        path.unlink(missing_ok=True)


def stop_on_signals(session: Session) -> None:
    """Snakemake answers a signal by waiting for its local jobs, which may have hours to go."""
    for number in (signal.SIGINT, signal.SIGTERM):
        theirs = signal.getsignal(number)
        if callable(theirs):

            def ours(
                number: int, frame: FrameType | None, theirs: Callable[..., object] = theirs
            ) -> None:
                stop(session)
                theirs(number, frame)

            signal.signal(number, ours)
