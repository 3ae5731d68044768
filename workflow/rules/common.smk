# The functions that give the rules their inputs and resources.
import itertools

from varimap.measure.launchers import job_resources
from varimap.run.plans import planned_job, planned_jobs


def one_of(names):
    """A wildcard constraint. With no names it matches nothing."""
    return "|".join(name.replace(".", r"\.").replace("+", r"\+") for name in names) or "(?!)"


def receipts(experiment, number):
    jobs = planned_jobs(session, experiment, number)
    return [paths.receipt(experiment, number, batch) for batch in range(1, len(jobs) + 1)]


def build_or_last_round(wildcards):
    if wildcards.round != "1":
        return receipts(wildcards.experiment, int(wildcards.round) - 1)
    builds = study.experiments[wildcards.experiment].builds
    return [paths.sources(wildcards.experiment)] if builds else []


def job_of(wildcards):
    return planned_job(session, wildcards.experiment, int(wildcards.round), int(wildcards.batch))


def allocation(resource):
    return lambda wildcards: job_resources(job_of(wildcards).shape)[resource]


def receipts_of_all_rounds(wildcards):
    name, found = wildcards.experiment, []
    if not (session.request.executes and session.pending.get(name)):
        return receipts(name, 1)
    for number in itertools.count(1):
        if number > 1 or study.experiments[name].builds:
            checkpoints.design.get(experiment=name, round=number)
        latest = receipts(name, number)
        found += latest
        if not latest or name not in session.in_rounds:
            return [*found, paths.plan(name, number)]


def jobs_run(wildcards):
    measured = study.experiments[wildcards.experiment].recipe
    return paths.jobs_run(wildcards.experiment) if measured else []


def runs_used(wildcards):
    return [paths.runs(name) for name in study.analyses[wildcards.analysis].experiments]


def results_used(wildcards):
    return [paths.findings(name) for name in study.analyses[wildcards.analysis].upstream]


def parts(wildcards):
    count = study.analyses[wildcards.analysis].parts
    return [paths.part(wildcards.analysis, part) for part in range(count)]


def memory(wildcards, attempt):
    """In MB, for a cluster's scheduler. A table takes some 20 times its file's size."""
    tables = map(session.paths.runs, study.analyses[wildcards.analysis].experiments)
    size = sum(path.stat().st_size for path in tables if path.exists())
    return (1500 + 20 * size // 2**20) * (2 if attempt == 2 else 1)


def with_figures(folder):
    labels = {"figure": "{figure}"}
    return report(
        directory(folder), patterns=["{figure}.png"], category="{analysis}", labels=labels
    )
