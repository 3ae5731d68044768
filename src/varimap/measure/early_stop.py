"""Notices when an experiment's first runs all fail alike, so that the rest need not be tried."""

import re
from collections.abc import Iterable, Sequence

from varimap.measure.batch import Task
from varimap.measure.journal import Record

_FEWEST, _MOST = 5, 20


class EarlyStop:
    """Waits until every level has had a try: a fault at some levels is a result, not a mistake."""

    def __init__(self, tasks: Sequence[Task], *, proven: bool) -> None:
        self._watching = not proven
        self._untried = {item for task in tasks for item in task.factors.items()}
        self._configurations = {task.configuration for task in tasks}
        self._kinds: set[str] = set()
        self._count = 0

    def recall(self, records: Iterable[Record]) -> None:
        """Count what earlier jobs made of the same configurations, as a block may be short."""
        for record in records if self._watching else ():
            if record["configuration"] in self._configurations:
                self.verdict([record])
            if not self._watching:
                return

    def verdict(self, records: Sequence[Record]) -> str | None:
        """Why to stop, given one more run."""
        if not self._watching:
            return None
        for record in records:
            # Messages differ in process ids, and in the levels that they quote.
            reason = record["reason"]
            for value in record["factors"].values():
                reason = re.sub(rf"(?<!\w){re.escape(str(value))}(?!\w)", "0", reason)
            self._kinds.add(
                f"{record.get('exit')} {re.sub(r'[0-9a-f]*[0-9][0-9a-f]*', '', reason)}"
            )
        self._count += 1
        self._untried -= records[0]["factors"].items()
        if len(self._kinds) > 1 or any(record["status"] == "ok" for record in records):
            self._watching = False
        elif self._count >= (_MOST if self._untried else _FEWEST):
            return f"the first {self._count} runs all failed alike ({records[0]['reason']})"
        return None
