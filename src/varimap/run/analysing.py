"""What the rules call to analyse: they read files, call the method, and save its result."""

import json
import os
import shutil
import traceback
from pathlib import Path

from varimap.analyses.base import Inputs, NotEnoughData, find_analysis
from varimap.analyses.model import State
from varimap.analyses.result import Result
from varimap.analyses.running import cause_of, failure, run_analysis, run_part
from varimap.analyses.storage import StoredState, save_state
from varimap.analyses.sweep import add_sweep
from varimap.errors import InputError
from varimap.registry import plugin_file
from varimap.run.acknowledging import acknowledged
from varimap.run.jobs import TRIES
from varimap.run.session import Session
from varimap.tables.runs import Runs

_KILLED = "its job was killed twice, perhaps for want of memory or time."


def analyse(session: Session, name: str, *, log: str, attempt: int = 1) -> None:
    """An error becomes a failed result, so that the rest of the study still reaches the report."""
    settings, folder = session.outline.analyses[name].settings, session.paths.result(name)
    try:
        if attempt >= TRIES:
            raise InputError(_KILLED)
        result = run_analysis(_inputs(session, name), lambda: _shares(session, name))
        if plugin := plugin_file(result.method, session.source.folder):
            path = os.path.relpath(plugin, session.request.workdir)
            result.settings["method"] = f"{path}:{result.method.rpartition(':')[2]}"
        try:
            add_sweep(result)
        except Exception:
            _log_traceback(log)
            result.warn(f"The report has no sliders for this model: see {Path(log).name}.")
        result.save(folder)
    except Exception as error:
        _log_traceback(log)
        shutil.rmtree(folder, ignore_errors=True)
        failure(settings, session.outline.analyses[name].experiments, error).save(folder)


def _log_traceback(log: str) -> None:
    with Path(log).open("a", encoding="utf-8") as stream:
        traceback.print_exc(file=stream)


def fit_part(session: Session, name: str, part: int, *, attempt: int) -> None:
    """A share that cannot be made says why, and `analyse` passes that on."""
    share: State
    try:
        if attempt >= TRIES:
            raise InputError(_KILLED)
        share = run_part(_inputs(session, name), part, session.outline.analyses[name].parts)
    except NotEnoughData as reason:
        share = {"why_skipped": str(reason)}
    except Exception as error:
        traceback.print_exc()
        share = {"why_failed": cause_of(error)}
    save_state(share, session.paths.part(name, part))


def _shares(session: Session, name: str) -> list[State]:
    folders = (session.paths.part(name, n) for n in range(session.outline.analyses[name].parts))
    shares: list[State] = [StoredState.of(folder) for folder in folders]
    for share in shares:
        if "why_skipped" in share:
            raise NotEnoughData(share["why_skipped"])
        if "why_failed" in share:
            raise InputError(share["why_failed"])
    return shares


def _inputs(session: Session, name: str) -> Inputs:
    paths, source, outline = session.paths, session.source, session.outline.analyses[name]
    jobs = {each: paths.provenance(each) for each in outline.experiments}
    return Inputs(
        find_analysis(outline.settings, source.folder),
        {each: Runs.load(paths.runs(each)) for each in outline.experiments},
        source.study.seed,
        upstream={each: Result.load(paths.result(each)) for each in outline.upstream},
        source=source,
        jobs={each: json.loads(path.read_bytes()) for each, path in jobs.items() if path.exists()},
        destination=paths.result(name),
        acknowledged=[one for each in outline.experiments for one in acknowledged(session, each)],
    )
