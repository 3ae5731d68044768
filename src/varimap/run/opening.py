"""Gives the Snakefile its session: a new one in the driver, and the driver's in a job."""

import contextlib
import os
import shlex
import sys
from pathlib import Path
from typing import Any

from varimap.errors import InputError
from varimap.measure import owner
from varimap.measure.environment import remember_job_values
from varimap.run.embedding import Embedding, study_and_settings
from varimap.run.session import Session


def open_session(workflow: Any) -> Session:
    session = _session(workflow)
    if session.request.executes and shlex.quote(sys.executable) != sys.executable:
        # Snakemake starts scripts and cluster jobs with this path unquoted.
        stand_in = Path(".snakemake", "python")
        if workflow.is_main_process:
            stand_in.parent.mkdir(exist_ok=True)
            stand_in.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
            stand_in.chmod(0o755)
        sys.executable = str(stand_in)
    return session


def _session(workflow: Any) -> Session:
    try:
        embedding = Embedding.of(workflow)
        if not workflow.is_main_process:
            return _session_of_job(embedding)
        # `varimap run` has started it already, and each `use rule` reads the Snakefile again.
        started = (each for each in Session.of_this_process() if each.embedding == str(embedding))
        return next(started, None) or _started(workflow, embedding)
    except InputError as error:
        print(f"varimap: {error}", file=sys.stderr)
        sys.exit(2)


def _session_of_job(embedding: Embedding) -> Session:
    remember_job_values(os.environ)
    session = next(each for each in Session.announced() if each.embedding == str(embedding))
    # A job that a killed driver left in the queue must not overwrite the next driver's results.
    if not owner.owner_file(session.paths.journal, session.id).exists():
        sys.exit("varimap: the invocation that planned this job has ended")
    return session


def _started(workflow: Any, embedding: Embedding) -> Session:
    from varimap.run.driver import new_session, start
    from varimap.run.request import read_request

    source, settings = study_and_settings(workflow, embedding.module)
    # With --directory, Snakemake has left the folder that a --profile is relative to.
    moved = any(word == "-d" or word.startswith("--dir") for word in sys.argv)
    with contextlib.chdir(os.environ.get("PWD", ".") if moved else "."):
        request = read_request(sys.argv[1:], settings)
    request.workdir, request.by_snakemake = Path(embedding.prefix).resolve(), True
    session = new_session(source, request)
    session.embedding = str(embedding)
    return start(session, lambda line: print(line, file=sys.stderr))
