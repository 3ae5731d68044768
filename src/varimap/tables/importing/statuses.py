"""How a run ended, in the words of scripts and schedulers."""

import re

import pandas as pd

from varimap.counting import counted
from varimap.tables.importing.combining import as_labels
from varimap.tables.importing.parts import TABLE, Part, plain, some

_WORDS = {
    "ok": "ok okay success successful succeeded pass passed done complete completed finished "
    "good valid true yes 0 cd",
    "timeout": "timeout timedout timelimit deadline to dl",
    # A job that has not ended has no result either.
    "failed": "failed fail failure error crash crashed killed cancelled canceled aborted oom "
    "nodefail outofmemory bootfail preempted requeued revoked resizing suspended pending running "
    "exit invalid false no ca f nf bf pr rq rv rs s pd r",
}
_STATUSES = {word: status for status, words in _WORDS.items() for word in words.split()}
# Slurm's and LSF's. A `state` with none of these is something else, such as a cache's.
_OF_JOBS = {
    *("completed", "cancelled", "failed", "timeout", "outofmemory", "nodefail", "preempted"),
    *("bootfail", "deadline", "cd", "done", "exit"),
}
_STATES = ("state", "jobstate", "stat")
_EXIT_CODES = ("exitcode", "exitstatus", "exitval", "returncode")
_STEP = r"\.(?:batch|extern|interactive|\d+|\w*\+)$"


def status_of(written: str) -> str | None:
    """`ok`, `timeout` or `failed`, or None for a word that is not known."""
    return _STATUSES.get(_word(written))


def _word(written: str) -> str:
    """sacct says who cancelled a job, and ends with a plus what it cuts to a column's width."""
    word = plain(re.sub(r"(?i) by\b.*", "", written))
    whole = [each for each in _OF_JOBS if word.endswith("+") and each.startswith(word[:-1])]
    return whole[0] if len(whole) == 1 else word


def is_a_status(values: pd.Series) -> bool:
    # Slurm's codes of a letter or two, such as R, also spell much else.
    words = {_word(each) for each in as_labels(values.drop_duplicates()).dropna()}
    return any(w in _STATUSES and (len(w) > 2 or w in ("ok", "no", "0", "cd")) for w in words)


def adopt(table: Part) -> None:
    """Give a table without a `status` that of its jobs' state, or else of their exit code."""
    frame, names = table.frame, {plain(str(name)): name for name in table.frame}
    if table.format != TABLE or "status" in names:
        return
    for name in (names[each] for each in (*_STATES, *_EXIT_CODES) if each in names):
        labels = as_labels(frame[name])
        distinct = labels.dropna().unique()
        if plain(str(name)) in _STATES and not _OF_JOBS.isdisjoint(map(_word, distinct)):
            labels = _with_their_jobs(labels, frame)
            status = labels.map({each: status_of(each) or "failed" for each in distinct})
        elif len(distinct) and all(re.fullmatch(r"-?\d+(:\d+)?", each) for each in distinct):
            if plain(str(name)) in _STATES:
                continue
            status = labels.map({e: "failed" if e.strip("0:") else "ok" for e in distinct})
        else:
            continue
        frame["status"] = status.fillna("failed").astype("str")
        if "reason" not in names:
            reasons = f"its {name} was " + labels.fillna("empty")
            frame["reason"] = reasons.where(frame["status"] != "ok")
        table.notes.append(f"`status` is taken from '{name}'.")
        return


def _ids(frame: pd.DataFrame) -> "tuple[pd.Series[str], pd.Series[str]] | None":
    """Each row's id, and that of its job, where sacct lists jobs' steps (501.batch) too."""
    for name in frame:
        if plain(str(name)) in ("jobid", "jobidraw") and frame[name].dtype == "str":
            return frame[name], frame[name].str.replace(_STEP, "", regex=True)
    return None


def _with_their_jobs(states: "pd.Series[str]", frame: pd.DataFrame) -> "pd.Series[str]":
    """The steps that span a job share its end: `extern` is COMPLETED however the job went."""
    if (found := _ids(frame)) is None:
        return states
    ids, jobs = found
    of_job = states.where(ids == jobs).groupby(jobs).ffill()
    return states.mask(ids.str.contains(r"\.[be]", na=False) & of_job.notna(), of_job)


def drop_steps(table: Part, metrics: list[str]) -> None:
    """A job counts once: by its own row, or else by the steps that have what that lacks."""
    if table.format != TABLE or (found := _ids(table.frame)) is None:
        return
    ids, jobs = found
    is_step = (ids != jobs) & ids.notna()
    values = table.frame[metrics].notna()
    if values[~is_step].any().all():
        spare, kind = is_step & jobs.isin(ids[~is_step]), "steps of jobs that have their own row"
    else:  # such as MaxRSS, which only steps have
        lacking = some(values.columns[~values[~is_step].any()])
        worked = is_step & ~ids.str.contains(r"\.e", na=False)
        launched = worked & ~ids.str.contains(r"\.b", na=False)
        kept = launched | (worked & ~jobs.isin(jobs[launched]))
        spare = ~kept & jobs.isin(jobs[kept])
        kind = f"jobs whose steps stand for them, as only steps have {lacking}"
    if spare.any():
        rows = counted(int(spare.sum()), "row")
        table.notes.append(f"Left out {rows} of {kind}. `where` can choose other rows.")
        table.frame = table.frame[~spare].reset_index(drop=True)
