"""What every script of the workflow starts with."""

import atexit
import os
import secrets
import sys
import threading
import time
from pathlib import Path

from varimap.measure import heartbeat, owner
from varimap.run.session import Session

TRIES = 3
"""Of an analysis's job. The last try only records that the others were killed."""

_ENDED = "varimap: the invocation that planned this job has ended"


def begin(log: str, *, may_be_cut_short: bool = True) -> Session:
    """Send all output to the job's log, and give the session that the job belongs to.

    The job ends with its driver, so as not to run beside a later measurement. One that must not
    be cut short is waited for by the next driver.
    """
    session = Session.of_file(log)
    driver = owner.owner_file(session.paths.journal, session.id)
    if heartbeat.is_on_this_machine(driver):
        job = heartbeat.Heartbeat(owner.runner_file(session.paths.journal, secrets.token_hex(5)))
        atexit.register(job.leave)
    if heartbeat.is_gone(driver):
        sys.exit(_ENDED)
    sys.stdout.flush()
    with Path(log).open("wb") as stream:
        os.dup2(stream.fileno(), 1)
        os.dup2(stream.fileno(), 2)
    if may_be_cut_short:
        threading.Thread(target=_end_with, args=(driver,), daemon=True).start()
    return session


def _end_with(driver: Path) -> None:
    while not heartbeat.is_gone(driver):
        time.sleep(0.5)
    print(_ENDED, file=sys.stderr, flush=True)
    os._exit(1)
