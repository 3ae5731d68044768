"""Judges a study's campaign from its journal and its imported tables, and changes nothing."""

from pathlib import Path

import pandas as pd

from varimap.analyses.alarms import Case
from varimap.analyses.watch.campaigns import campaign_order
from varimap.analyses.watch.commits import commits_as_campaigns
from varimap.analyses.watch.regressions import Watch, shared_terms, watched_metrics
from varimap.counting import counted
from varimap.errors import InputError, under, unknown
from varimap.measure import owner
from varimap.run.acceptance import has_requirements, requirement_cases
from varimap.run.acknowledging import acknowledged
from varimap.run.driver import looking_session
from varimap.run.progress import ExperimentProgress
from varimap.run.request import Request
from varimap.run.session import Session
from varimap.study.imports import ImportedExperiment
from varimap.tables.cautions import damage
from varimap.tables.importing.experiment import import_experiment
from varimap.tables.runs import Runs


def watching_session(study: Path, request: Request, *, may_choose_system: bool) -> Session:
    session = looking_session(study, request, may_choose_system=may_choose_system)
    if (driver := owner.live_driver(session.paths.journal)) is not None:
        where = f"process {driver['pid']} on {driver['host']}"
        raise InputError(f"it is still running ({where}); check it when it ends", file=study)
    return session


def check_campaign(
    session: Session, baseline: str | None, metrics: list[str], tolerance: float
) -> tuple[str, dict[str, list[Case]]]:
    """The campaign's label, and the cases of each experiment (and system, in an imported table)."""
    suites: dict[str, list[Case]] = {}
    tables: dict[str, tuple[Runs, str]] = {}
    experiments = session.source.study.experiments
    required: dict[str, list[Case]] = {}
    measures = not all(isinstance(each, ImportedExperiment) for each in experiments.values())
    for name, experiment in experiments.items():
        with under(f"experiments.{name}", file=session.source.shown):
            if not isinstance(experiment, ImportedExperiment):
                progress = ExperimentProgress(session, name)
                table = progress.table(progress.schema)
                here = table.frame[table.frame["system"] == progress.site.system]
                tables[name] = Runs(here, table.schema), session.campaign
                cases, judged = requirement_cases(session.source, name, *tables[name])
                required |= cases
                suites[name] = [_completeness(progress, bad_runs_are_judged=judged)]
            elif not measures or has_requirements(session.source, name):
                table = import_experiment(experiment, session.source.folder)
                asked = None if measures else session.request.campaign
                cases, judged = requirement_cases(session.source, name, table, asked)
                required |= cases
                # Beside measured runs, an import is a reference and not news.
                for system, rows in () if measures else table.frame.groupby("system"):
                    key = f"{name} on {system}" if table.frame["system"].nunique() > 1 else name
                    by_commit = commits_as_campaigns(Runs(rows, table.schema))
                    rows = _days_as_campaigns(rows) if by_commit is None else by_commit
                    label = session.request.campaign or campaign_order(rows)[-1]
                    tables[key] = Runs(rows, table.schema), label
                    suites[key] = [_failures(rows[rows["campaign"] == label], [], judged)]
    _check_names(list(tables.values()), baseline, metrics)
    directions = (
        each.better for table, _ in tables.values() for each in table.schema.metrics.values()
    )
    if not (required or any(directions)):
        raise InputError("no metric has a direction; give one `better: higher` or `better: lower`")
    watches = [
        (name, Watch(_up_to(table, label, baseline), metric, label, baseline))
        for name, (table, label) in tables.items()
        for metric in metrics or watched_metrics(table.schema)
        if metric in table.schema.metrics
        and table.frame[metric][table.frame["campaign"] == label].notna().any()
    ]
    terms = shared_terms([watch for _, watch in watches])
    for name, watch in watches:
        suites[name] += watch.cases(terms, tolerance, acknowledged(session, name))
    return ", ".join(dict.fromkeys(label for _, label in tables.values())), required | suites


def _days_as_campaigns(rows: pd.DataFrame) -> pd.DataFrame:
    if rows["campaign"].nunique() > 1 or rows["started"].isna().all():
        return rows
    dated = rows.dropna(subset="started")
    return dated.assign(campaign=dated["started"].dt.strftime("%Y-%m-%d"))


def _check_names(tables: list[tuple[Runs, str]], baseline: str | None, metrics: list[str]) -> None:
    known = [item for table, _ in tables for item in table.schema.metrics.items()]
    for name in metrics:
        if name not in dict(known):
            raise InputError(unknown("metric", name, dict(known)), key="--metric")
        if any(other == name and not metric.better for other, metric in known):
            raise InputError(f"give '{name}' a `better: higher` or `lower`", key="--metric")
    if baseline is not None:
        labels = [label for table, _ in tables for label in campaign_order(table.frame)]
        if baseline not in labels:
            raise InputError(unknown("campaign", baseline, labels), key="--baseline")
        if any(baseline == label for _, label in tables):
            raise InputError(f"'{baseline}' is the campaign being checked", key="--baseline")


def _up_to(table: Runs, label: str, baseline: str | None) -> Runs:
    order = campaign_order(table.frame)
    wanted = [*order[: order.index(label) + 1], baseline]
    return Runs(table.frame[table.frame["campaign"].isin(wanted)], table.schema)


def _completeness(progress: ExperimentProgress, *, bad_runs_are_judged: bool) -> Case:
    missing = sum(map(len, progress.missing.values()))
    problems = [f"{counted(missing, 'planned run')} missing"] if missing else []
    problems += damage(progress.ledger) if missing else []
    return _failures(progress.current, problems, bad_runs_are_judged)


def _failures(rows: pd.DataFrame, problems: list[str], bad_runs_are_judged: bool) -> Case:
    runs = rows.drop_duplicates("run")
    failed = runs[runs["status"] != "ok"]
    if len(failed) and not bad_runs_are_judged:
        reason = failed["reason"].fillna("no reason given").mode().iloc[0]
        problems = [f"{len(failed):,} of {counted(len(runs), 'run')} failed ({reason})", *problems]
    if runs.empty and not problems:
        problems = ["it has no runs"]
    if problems:
        return Case("runs", "failed", "; ".join(problems))
    return Case("runs", "passed", f"{counted(len(runs) - len(failed), 'run')} succeeded")
