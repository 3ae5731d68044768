"""What `varimap why` makes of its runs, and the further ones with which it tests that."""

import os
import socket
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from varimap.analyses.causes.confirming import WORTH_A_TRIAL, Remedy, Trial, remedies_for
from varimap.analyses.causes.diagnosis import Diagnosis
from varimap.analyses.causes.findings import example_of
from varimap.analyses.causes.kinds import kind_of
from varimap.cli.terminal import progress, say
from varimap.cli.why_runs import Bench, Row
from varimap.figures.labels import shown
from varimap.measure.named_files import inputs_named
from varimap.models.causes.trial import Verdict
from varimap.study.fields import Metric
from varimap.tables.csv_output import write_csv
from varimap.tables.runs import Runs, TableSchema, with_fixed_columns
from varimap.tables.vitals import as_table, of_run

# After so many pairs. A cause that strikes one run in five needs about 40.
_LOOKS = (15, 30, 50)
_SLOWEST_SHOWN = 3


def _vitals(rows: Sequence[Row]) -> pd.DataFrame:
    host = {"host": socket.gethostname()}
    return as_table({"run": row["run"], **of_run(row | host)} for row in rows)


def diagnosis_of(rows: Sequence[Row]) -> Diagnosis:
    schema = TableSchema(factors={}, metrics={"seconds": Metric(unit="s", better="lower")})
    frame = pd.DataFrame(rows, columns=["run", "started", "seconds"]).assign(status="ok")
    return Diagnosis(Runs(with_fixed_columns(frame, schema), schema), "seconds", _vitals(rows), 0)


class Inquiry:
    def __init__(self, bench: Bench, save: Path | None) -> None:
        self.bench, self.save, self.diagnosis = bench, save, diagnosis_of(bench.rows)
        self._write()

    def _write(self) -> None:
        if self.save:
            write_csv(self.diagnosis.overall, self.save)

    def tell(self) -> None:
        result = self.diagnosis.result()
        for sentence in result.findings + result.warnings:
            say(sentence)
        slowest = result.tables["slowest"].head(_SLOWEST_SHOWN).to_dict("records")
        runs = (
            f"run {row['run']}, {shown(row['value'], 's')} ({kind_of(row['reason']).words})"
            for row in slowest
        )
        say(f"The slowest: {'; '.join(runs)}.")

    def confirm(self, own_remedy: str | None) -> None:
        found, leading = self.diagnosis.of_the_rest.found, self.diagnosis.of_the_rest.leading
        if leading.empty or (leading["share"].iloc[0] < WORTH_A_TRIAL and not own_remedy):
            say("No cause is large enough to test.")
            return
        cause, share = leading["cause"].iloc[0], leading["share"].iloc[0]
        named = inputs_named(self.bench.command, str(Path.cwd()), os.environ)
        remedies = remedies_for(found, cause, example_of(found, cause), named)
        # To pin a run to all its CPUs is to change nothing.
        remedies = [each for each in remedies if each.get("pin", 0) < len(os.sched_getaffinity(0))]
        if own_remedy:
            remedies = [{"command": own_remedy}]
        if not remedies:
            say("No experiment has tested this. To try your own remedy, add --remedy 'COMMAND'.")
        for remedy in remedies:
            verdict = self._try(cause, share, remedy)
            if verdict in ("confirmed", "refuted"):
                self.diagnosis.mark(cause, verdict)
                self._write()
            if verdict != "not removed":
                break

    def _try(self, cause: str, share: float, remedy: Remedy) -> Verdict:
        pairs: list[tuple[Row, Row]] = []
        for wanted in _LOOKS:
            while len(pairs) < wanted:
                progress(f"testing a remedy: run {2 * len(pairs) + 1} of up to {2 * _LOOKS[-1]}")
                pairs.append(self.bench.pair(remedy))
            halves = (
                _vitals(half).assign(value=[row["seconds"] for row in half])
                for half in zip(*pairs, strict=True)
            )
            trial = Trial(cause, share, remedy, *halves)
            verdict = trial.verdict(self.diagnosis.rng)
            if verdict in ("confirmed", "refuted") or (wanted > _LOOKS[0] and trial.is_hopeless):
                break
        progress("")
        say(trial.sentence(verdict, "s"))
        return verdict
