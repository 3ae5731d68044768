"""Shows how far a running study has come, from its plans and its journal."""

import contextlib
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from varimap.measure import journal
from varimap.run.plans import Plan
from varimap.run.session import JobOutline, Session
from varimap.study.units import show

# The display is refreshed seldom, so as not to disturb what is being measured.
_REFRESH_SECONDS = 1.0
_LOG_SECONDS = 60.0


class State(NamedTuple):
    stage: str
    done: int
    total: int
    left: float | None = None

    def __str__(self) -> str:
        unit = "runs" if self.stage == "Measuring" else "analyses"
        left = f", about {show(max(self.left, 1), 's', 2)} left" if self.left else ""
        return f"{self.done:,} of {self.total:,} {unit}{left}" if self.total else ""


class Watcher:
    def __init__(self, session: Session) -> None:
        self.session, self.began = session, time.time()
        self._offsets: dict[Path, int | None] = dict.fromkeys(journal.files(session.paths.journal))
        self._recorded = dict.fromkeys(session.pending, 0)
        self._first_seen: tuple[float, int] | None = None
        self._rounds: dict[str, tuple[int, int, list[JobOutline]]] = {
            name: (0, 0, jobs) for name, jobs in session.pending.items()
        }

    def state(self) -> State:
        self._read_journal()
        paths, total, done, expected = self.session.paths, 0, 0, []
        for name, (number, before, jobs) in self._rounds.items():
            with contextlib.suppress(OSError, ValueError):
                jobs = Plan.load(paths.round(name, number + 1)).jobs
                before = self._recorded[name] if number else 0
                self._rounds[name] = (number + 1, before, jobs)
            planned = sum(job.runs for job in jobs)
            made = min(self._recorded[name] - before, planned)
            total, done = total + before + planned, done + before + made
            expected += [job.seconds and job.seconds * (1 - made / planned) for job in jobs]
        # Between two rounds all planned runs are made, but measuring is over only once a plan is
        # empty.
        if done < total or any(self._rounds[name][2] for name in self.session.in_rounds):
            return State("Measuring", done, total, self._seconds_left(done, total, expected))
        analyses = self.session.outline.analyses
        finished = sum(map(self._is_finished, analyses))
        return State("Analysing", finished, len(analyses))

    def _is_finished(self, analysis: str) -> bool:
        with contextlib.suppress(OSError):
            return self.session.paths.findings(analysis).stat().st_mtime > self.began
        return False

    def _seconds_left(self, done: int, total: int, expected: list[float | None]) -> float | None:
        if None not in expected:
            return sum(filter(None, expected))
        if done and self._first_seen is None:
            self._first_seen = (time.monotonic(), done)
        if self._first_seen is None or done == self._first_seen[1]:
            return None
        since, then = self._first_seen
        return (time.monotonic() - since) / (done - then) * (total - done)

    def _read_journal(self) -> None:
        """Count the slots in the lines that have come since the last look."""
        for path in self.session.paths.journal.glob("*.jsonl"):
            name, offset = path.name.rsplit(".", 4)[0], self._offsets.setdefault(path, 0)
            if offset is None or name not in self._recorded or path.stat().st_size <= offset:
                continue
            with path.open("rb") as stream:
                stream.seek(offset)
                for line in stream:
                    if line.endswith(b"\n"):
                        offset += len(line)
                        self._recorded[name] += journal.starts_slot(line)
            self._offsets[path] = offset


@contextlib.contextmanager
def showing_progress(session: Session, terminal: TextIO) -> Iterator[None]:
    """A bar on a terminal; elsewhere a line when the stage changes, and one a minute."""
    watcher, ended, console = Watcher(session), threading.Event(), Console(file=terminal)
    columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[state]}")
    bar = Progress(
        *columns,
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=not console.is_terminal,
    )

    def follow() -> None:
        task, stage, logged = bar.add_task("Starting", total=None, state=""), "", 0.0
        while not ended.wait(_REFRESH_SECONDS):
            with contextlib.suppress(OSError):
                state = watcher.state()
                bar.update(
                    task,
                    description=state.stage,
                    completed=state.done,
                    total=state.total or None,
                    state=state,
                    refresh=True,
                )
                due = state.stage != stage or time.monotonic() - logged > _LOG_SECONDS
                if (
                    due
                    and state.total
                    and not console.is_terminal
                    and (session.pending or state.done)
                ):
                    print(f"{state.stage}: {state}", file=terminal, flush=True)
                    stage, logged = state.stage, time.monotonic()

    thread = threading.Thread(target=follow, daemon=True)
    with bar if console.is_terminal else contextlib.nullcontext():
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()
