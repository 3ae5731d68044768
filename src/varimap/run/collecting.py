"""The step that makes an experiment's runs table."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from varimap.run import sameness, steering, unchanged
from varimap.run.digests import digest, library
from varimap.run.progress import ExperimentProgress
from varimap.run.session import Session
from varimap.run.staleness import Collected, fingerprint
from varimap.run.verdict import halts
from varimap.study.imports import ImportedExperiment
from varimap.tables import cautions
from varimap.tables.beside import StoredBeside
from varimap.tables.failures import write_failures
from varimap.tables.importing.experiment import import_experiment
from varimap.tables.ledger import records_of
from varimap.tables.machines import node_hardware
from varimap.tables.measured import provenance
from varimap.tables.measured_traces import measured_traces
from varimap.tables.runs import Runs, TableSchema
from varimap.tables.series import SERIES, series_table
from varimap.tables.stored_vitals import collect_vitals
from varimap.tables.traces import StoredTraces
from varimap.tables.vitals import OF_NODES, absences


def collect(session: Session, name: str) -> None:
    # The journal's fingerprint is taken before it is read. A run that is recorded in between then
    # makes the table stale, and is collected next time.
    collected = Collected(fingerprint=fingerprint(session, name))
    experiment, path = session.source.study.experiments[name], session.paths.runs(name)
    if isinstance(experiment, ImportedExperiment):
        if (read_already := session.paths.imported(name)).exists():
            StoredTraces(read_already).move_beside(path)
            read_already.replace(path)
            path.touch()  # it must be newer than the file that stands for its version
        else:
            import_experiment(experiment, session.source.folder).save(path)
        session.paths.provenance(name).unlink(missing_ok=True)
        collected.warnings = TableSchema.load(path).warnings
    else:
        _collect_measured(ExperimentProgress(session, name), collected)
    session.paths.step(name, "collected.json").write_text(
        collected.model_dump_json(), encoding="utf-8"
    )


def _collect_measured(progress: ExperimentProgress, collected: Collected) -> None:
    session, chosen, ledger = progress.session, progress.chosen, progress.ledger
    path, current = session.paths.runs(progress.name), progress.current
    workload = progress.workload
    collected.runs = len(current)
    collected.missing = sum(map(len, progress.missing.values()))
    collected.failures = dict(
        Counter(current.loc[current["status"] != "ok", "reason"]).most_common()
    )
    collected.damage = list(cautions.damage(ledger))
    stops = [f"Measuring stopped early: {cause}." for cause in halts(session, progress.name)]
    reported = [*collected.damage, *stops]
    warnings = [
        *reported,
        *sameness.warnings(progress),
        *steering.warnings(progress),
        *map(workload.mask, cautions.cautions(workload, progress.configurations, ledger, chosen)),
    ]
    if outcome := progress.computed[1]:
        warnings += outcome.warnings
    if collected.missing and (session.request.measure or len(current)):
        warnings.append(f"{collected.missing:,} planned runs have not been made yet.")
    # Damage and early stops are printed as errors, so they are not repeated among the warnings.
    collected.warnings = [each for each in warnings if each not in reported]
    schema = progress.schema.model_copy(
        update={"warnings": warnings, "notes": list(_notes(progress))}
    )
    runs = _with_what_went_on(progress.table(schema), progress)
    collected.warnings += [each for each in runs.schema.warnings if each not in warnings]
    runs.save(path)
    if schema.traces:
        StoredTraces(path).replace(
            measured_traces(chosen, session.paths.journal, progress.workload)
        )
    session.paths.provenance(progress.name).write_text(
        json.dumps(provenance(ledger, chosen), indent=1)
    )
    write_failures(chosen, session.paths.journal, path.parent / "failed")
    # An adapter, a module or a `$VARIABLE` can change what runs while no file changes. Such an
    # experiment is compared in full every time.
    steady = not (workload.has_own_adapter or progress.experiment.modules)
    steady &= not any("$" in each for each in ledger.rows[".marks"].cat.categories)
    if steady and not sameness.changes(progress, due=False):
        unchanged.remember(session, progress.name, progress.present.looked_at)


def _with_what_went_on(runs: Runs, progress: ExperimentProgress) -> Runs:
    """Writes the vitals, hardware and series beside the runs, and joins the signals to them."""
    session, experiment, chosen = progress.session, progress.experiment, progress.chosen
    beside, journal = StoredBeside(session.paths.runs(progress.name).parent), session.paths.journal
    schema = runs.schema.model_copy(deep=True)
    files = [n for n, file in progress.ledger.files.items() if (file["header"] or {}).get("vitals")]
    watched = chosen[chosen[".file"].isin(files)]
    columns = collect_vitals(watched, journal, beside.folder, digest(library("tables")))
    schema.vitals = bool(columns)
    if absent := absences(columns):
        schema.notes.append(
            f"Not among the vitals, as the machine offers none: {', '.join(absent)}."
        )
    for name, metric in experiment.metrics.items():
        good = chosen[chosen["status"] == "ok"]
        if metric.vital and len(good) and (empty := int(good[name].isna().sum())):
            schema.warnings.append(
                f"'{name}' is empty in {empty:,} of {len(good):,} results: the runs were too short "
                f"to give `{metric.vital}`, or it was not recorded for them."
            )
    node_hardware(progress.ledger).to_parquet(beside.path("hardware"), index=False)
    beside.path(SERIES).unlink(missing_ok=True)
    if experiment.series:
        records = records_of(chosen[chosen["status"] == "ok"], journal)
        table, faults = series_table(records, experiment.series)
        table.to_parquet(beside.path(SERIES), index=False)
        schema.warnings += faults
    runs = replace(runs, schema=schema)
    return progress.monitoring.joined(runs, beside.get(OF_NODES)) if progress.monitoring else runs


def _notes(progress: ExperimentProgress) -> Iterator[str]:
    rows, chosen = progress.ledger.rows, progress.chosen
    if absent := progress.experiment.not_installed:
        yield f"It is {absent}."
    yield from steering.notes(progress)
    yield from sameness.notes_on(progress)
    if outcome := progress.computed[1]:
        yield from outcome.notes
    designed = progress.in_table
    if outside := rows.loc[~designed & rows[".fills_slot"], "run"].nunique():
        yield f"The journal also keeps {outside:,} runs that are outside the present design."
    failed = rows.loc[designed & rows["status"].isin(["failed", "timeout"]), "run"]
    if spare := len(set(failed) - set(chosen.loc[chosen["status"] != "ok", "run"])):
        yield f"{spare:,} failed tries were made again, and are in the journal."
