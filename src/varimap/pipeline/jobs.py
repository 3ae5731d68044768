"""What every script of the workflow starts with."""

import os
import sys
from pathlib import Path

from varimap.pipeline.session import Session

TRIES = 3
"""Of an analysis's job. The last try only records that the others were killed."""


def begin(log: str) -> Session:
    """Send all output to the job's log, and give the session that the job belongs to."""
    sys.stdout.flush()
    with Path(log).open("wb") as stream:
        os.dup2(stream.fileno(), 1)
        os.dup2(stream.fileno(), 2)
    return Session.current()
