"""The step that makes an experiment's runs table."""

import json
from collections import Counter
from collections.abc import Iterator

from varimap.pipeline import sameness, steering, unchanged
from varimap.pipeline.measured import Measured
from varimap.pipeline.session import Session
from varimap.pipeline.staleness import Collected, fingerprint
from varimap.pipeline.verdict import halts
from varimap.study.imports import ImportedExperiment
from varimap.tables import cautions
from varimap.tables.failures import write_failures
from varimap.tables.importing.experiment import import_experiment
from varimap.tables.measured import provenance, runs_table
from varimap.tables.measured_traces import measured_traces
from varimap.tables.runs import Layout
from varimap.tables.traces import StoredTraces


def collect(session: Session, name: str) -> None:
    # Taken first: a run that is recorded meanwhile then makes the table stale, as it should.
    collected = Collected(fingerprint=fingerprint(session, name))
    experiment, path = session.source.study.experiments[name], session.paths.runs(name)
    if isinstance(experiment, ImportedExperiment):
        if (read_already := session.paths.imported(name)).exists():
            StoredTraces(read_already).move_beside(path)
            read_already.replace(path)
            path.touch()  # it must be newer than its stamp
        else:
            import_experiment(experiment, session.source.folder).save(path)
        session.paths.provenance(name).unlink(missing_ok=True)
        collected.warnings = Layout.load(path).warnings
    else:
        _collect_measured(Measured(session, name), collected)
    session.paths.step(name, "collected.json").write_text(
        collected.model_dump_json(), encoding="utf-8"
    )


def _collect_measured(measured: Measured, collected: Collected) -> None:
    session, chosen, ledger = measured.session, measured.chosen, measured.ledger
    path, current = session.paths.runs(measured.name), measured.current
    workload = measured.workload
    collected.runs = len(current)
    collected.missing = sum(map(len, measured.missing.values()))
    collected.failures = dict(
        Counter(current.loc[current["status"] != "ok", "reason"]).most_common()
    )
    collected.damage = list(cautions.damage(ledger))
    stops = [f"Measuring stopped early: {cause}." for cause in halts(session, measured.name)]
    reported = [*collected.damage, *stops]
    warnings = [
        *reported,
        *sameness.warnings(measured),
        *steering.warnings(measured),
        *map(workload.mask, cautions.cautions(workload, measured.configurations, ledger, chosen)),
    ]
    if outcome := measured.computed[1]:
        warnings += outcome.warnings
    if collected.missing and (session.request.measure or len(current)):
        warnings.append(f"{collected.missing:,} planned runs have not been made yet.")
    # The damage and the halts reach the terminal as problems.
    collected.warnings = [each for each in warnings if each not in reported]
    layout = measured.layout.model_copy(
        update={"warnings": warnings, "notes": list(_notes(measured))}
    )
    runs_table(chosen, measured.columns[0], layout).save(path)
    if layout.traces:
        StoredTraces(path).replace(
            measured_traces(chosen, session.paths.journal, measured.workload)
        )
    session.paths.provenance(measured.name).write_text(
        json.dumps(provenance(ledger, chosen), indent=1)
    )
    write_failures(chosen, session.paths.journal, path.parent / "failed")
    # Where the environment decides what runs, no file's time stamp shows a change.
    steady = not (workload.has_own_adapter or measured.experiment.modules)
    steady &= not any("$" in each for each in ledger.rows[".marks"].cat.categories)
    if steady and not sameness.changes(measured, due=False):
        unchanged.remember(session, measured.name, measured.present.looked_at)


def _notes(measured: Measured) -> Iterator[str]:
    rows, chosen = measured.ledger.rows, measured.chosen
    if absent := measured.experiment.not_installed:
        yield f"It is {absent}."
    yield from steering.notes(measured)
    yield from sameness.notes_on(measured)
    if outcome := measured.computed[1]:
        yield from outcome.notes
    designed = measured.in_table
    if outside := rows.loc[~designed & rows[".fills_slot"], "run"].nunique():
        yield f"The journal also keeps {outside:,} runs that are outside the present design."
    failed = rows.loc[designed & rows["status"].isin(["failed", "timeout"]), "run"]
    if spare := len(set(failed) - set(chosen.loc[chosen["status"] != "ok", "run"])):
        yield f"{spare:,} failed tries were made again, and are in the journal."
