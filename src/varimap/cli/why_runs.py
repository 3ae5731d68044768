"""The runs of `varimap why`. Each is written to the log as it ends."""

import csv
import os
import random
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TextIO

from varimap.cli.terminal import progress
from varimap.cli.timing import stop_unless_good
from varimap.errors import InputError
from varimap.measure import remedies
from varimap.measure.process import Supervisor
from varimap.measure.vitals.watch import Watch
from varimap.study.vitals import VITALS

_LOGGED = ["run", "remedy", "remedied", "started", "seconds", *VITALS]
Row = dict[str, Any]


class Bench:
    def __init__(
        self, command: str, before: str | None, supervisor: Supervisor, watch: Watch, log: TextIO
    ) -> None:
        self.command, self.before, self.supervisor, self.watch = command, before, supervisor, watch
        self.rows: list[Row] = []
        """Those made before any remedy."""
        self._log, self._count = csv.DictWriter(log, _LOGGED, extrasaction="ignore"), 0
        self._log.writeheader()

    @classmethod
    @contextmanager
    def open(
        cls, command: str, before: str | None, supervisor: Supervisor, log: Path | None
    ) -> Iterator[Self]:
        if (watch := Watch.here()) is None:
            raise InputError("the vitals that it needs are recorded only on Linux")
        with closing(watch), Path(log or os.devnull).open("w", newline="", buffering=1) as stream:
            yield cls(command, before, supervisor, watch, stream)

    def repeat(self, runs: int, warmup: int) -> None:
        for _ in range(warmup):
            self.run({}, on=False)
        while len(self.rows) < runs:
            progress(f"run {len(self.rows) + 1:,} of {runs:,}")
            self.rows.append(self._logged(self.run({}, on=False)))
        progress("")

    def pair(self, remedy: Mapping[str, Any]) -> tuple[Row, Row]:
        """Without the remedy and with it. A coin chooses which is made first."""
        made = {}
        for on in random.sample((False, True), 2):
            labels = {"remedy": next(iter(remedy)), "remedied": on}
            made[on] = self._logged(self.run(remedy, on=on) | labels)
        return made[False], made[True]

    def run(self, remedy: Mapping[str, Any], *, on: bool) -> Row:
        for hook in filter(None, (self.before, remedy.get("command") if on else None)):
            outcome = self.supervisor.run_hook(hook, os.environ, ".", None)
            stop_unless_good(hook, outcome, self.supervisor)
        start = remedies.prepared(remedy, ".", on=on)
        outcome = self.supervisor.run(self.command, os.environ, ".", None, self.watch, start)
        stop_unless_good(self.command, outcome, self.supervisor)
        started = datetime.fromtimestamp(outcome.started, UTC)
        return {"started": started, "seconds": outcome.seconds, "vitals": outcome.vitals}

    def _logged(self, row: Row) -> Row:
        self._count += 1
        row["run"] = str(self._count)
        self._log.writerow(row | row["vitals"])
        return row
