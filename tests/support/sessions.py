"""The library's steps in this process, for tests that need no Snakemake."""

import pytest
import yaml

from varimap.errors import InputError
from varimap.measure import owner
from varimap.measure.batch import Batch
from varimap.measure.process import Supervisor
from varimap.measure.runner import Runner
from varimap.measure.site import Site
from varimap.run import collecting, rounds
from varimap.run.checking import Checker
from varimap.run.driver import experiment_digests, new_session
from varimap.run.plans import Plan
from varimap.run.progress import ExperimentProgress
from varimap.run.request import Request
from varimap.tables.runs import Runs


def session_for(folder, study, site=None, **request):
    """A checked session. `study` is YAML text, or the settings of one experiment called `e`."""
    if not isinstance(study, str):
        whole = {"name": "s", "experiments": {"e": study}, "analyses": {}}
        study = yaml.safe_dump(whole, sort_keys=False)
    (folder / "study.yaml").write_text(study)
    asked = Request(site=site or Site(), workdir=folder, executes=True, **request)
    session = new_session(folder / "study.yaml", asked)
    session.outline = Checker(session).outline("", experiment_digests(session))
    return session


def planned(folder, experiment, **options):
    return ExperimentProgress(session_for(folder, experiment, **options), "e")


def refusal(folder, study, **options):
    """The one line with which the study is refused."""
    with pytest.raises(InputError) as caught:
        checker = Checker(session_for(folder, study, **options))
        for name in checker.source.study.experiments:
            checker.check_machine(name, checker.pending(name))
    assert "\n" not in str(caught.value)
    return str(caught.value)


def measure(folder, study, name="e", **options):
    """Build, run every round and collect one experiment. Gives its runs table."""
    session = session_for(folder, study, **options)
    paths, checker = session.paths, Checker(session)
    session.pending = {name: checker.pending(name)}
    checker.check_sameness([name], print)
    owner.claim(paths.journal, session.id)
    try:
        paths.round(name, 1).mkdir(parents=True)
        if session.outline.experiments[name].builds:
            rounds.build(session, name)
        number = 1
        while _run_round(session, name, number):
            number += 1
        for made in (paths.runs(name), paths.step(name, "collected.json")):
            made.parent.mkdir(parents=True, exist_ok=True)
        collecting.collect(session, name)
    finally:
        owner.release(paths.journal, session.id)
    return Runs.load(paths.runs(name))


def _run_round(session, name, number):
    folder = session.paths.round(name, number)
    rounds.design(ExperimentProgress(session, name), number)
    jobs = Plan.load(folder).jobs
    for position in range(1, len(jobs) + 1):
        with Supervisor() as supervisor:
            receipt = Runner(Batch.load(folder / f"batch-{position}.json"), supervisor).run()
        receipt.save(folder / f"receipt-{position}.json")
    return bool(jobs)
