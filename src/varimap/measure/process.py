"""Runs one shell command: times it, keeps its output, and leaves none of its processes behind."""

import contextlib
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from types import FrameType
from typing import Any, Literal, Self, cast

from varimap.measure import shell
from varimap.measure.process_table import descendants, just_started
from varimap.measure.remedies import Start
from varimap.measure.vitals.watch import Watch

OUTPUT_LIMIT = 64 * 2**20
_KEPT_PAST_LIMIT = 2**20
_GRACE_SECONDS = 3.0

# A small watcher process. If the runner gets SIGKILL, it ends the running command, which would
# otherwise overlap the next measurement.
_WATCHDOG = """while read -r line; do group=$line; done
[ -z "$group" ] || { kill -s TERM -- "-$group" && sleep 1 && kill -s KILL -- "-$group"; }"""

Ending = Literal["exited", "timeout", "flooded", "interrupted"]


@dataclass
class Outcome:
    ending: Ending
    exit: int
    started: float
    seconds: float
    stdout: str
    stderr: str
    unfinished: str | None = None
    """The program that it started in the background and did not wait for."""
    vitals: dict[str, Any] = field(default_factory=dict)

    @property
    def complaint_of_unfinished(self) -> str:
        return f"it ended as soon as {self.unfinished} had started in the background; add `wait`"


def decoded(raw: bytes | bytearray) -> str:
    """Text from which the exact bytes can be had again."""
    return raw.decode("utf-8", errors="surrogateescape")


class Supervisor:
    """Takes over this process's signals while it is open, and runs commands one at a time."""

    def __init__(self, *, always_a_shell: bool = False) -> None:
        """A plain command is started without a shell, whose own start would be timed."""
        self.always_a_shell = always_a_shell
        self.interrupted = False

    def __enter__(self) -> Self:
        # Signals wake `poll` through this pipe, so an exit is seen at once and without spinning.
        self._woken, self._wake = os.pipe()
        os.set_blocking(self._wake, False)
        signal.set_wakeup_fd(self._wake, warn_on_full_buffer=False)
        self._handlers = {signal.SIGCHLD: signal.signal(signal.SIGCHLD, lambda *_: None)}
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                self._handlers[number] = signal.signal(number, self._interrupt)
        watched, self._watchdog_input = os.pipe()
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG],
            stdin=watched,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        os.close(watched)
        return self

    def __exit__(self, *_: object) -> None:
        signal.set_wakeup_fd(-1)
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        for descriptor in (self._woken, self._wake, self._watchdog_input):
            os.close(descriptor)
        self._watchdog.wait()

    def _interrupt(self, _number: int, _frame: FrameType | None) -> None:
        self.interrupted = True

    def _watch(self, group: object) -> None:
        with contextlib.suppress(BrokenPipeError):
            os.write(self._watchdog_input, f"{group}\n".encode())

    def run(
        self,
        command: str,
        env: Mapping[str, str],
        cwd: str,
        limit: float | None,
        watch: Watch | None = None,
        start: Start = Start(),  # noqa: B008
    ) -> Outcome:
        """A timed command. Whatever it leaves running in the background is ended."""
        words = () if self.always_a_shell else shell.plain_words(command)
        if words and env.get("PWD") != (folder := os.path.abspath(cwd)):  # noqa: PTH100
            env = {**env, "PWD": folder}
        (out, out_end), (err, err_end) = os.pipe(), os.pipe()
        captured = {out: bytearray(), err: bytearray()}
        try:
            try:
                if watch:
                    watch.prepare()
                with start.within:
                    started, begun = time.time(), time.perf_counter()
                    child = self._start(command, env, cwd, out_end, err_end, words)
            finally:
                os.close(out_end)
                os.close(err_end)
            if watch:
                watch.begin(child.pid, env, start.cpus)
            ending = self._wait(child, captured, limit, watch, interruptible=True)
            seconds, unfinished = time.perf_counter() - begun, None
            if watch and ending == "exited":
                child.returncode = watch.reap(child.pid)
            vitals = watch.end(seconds, cwd) if watch else {}
            if ending != "exited":
                _end_tree(child)
            elif child.returncode == 0 and not _runs_beside(command):
                unfinished = just_started(child.pid)
            _signal(-child.pid, signal.SIGKILL)
            self._watch("")
            for descriptor, text in captured.items():
                _drain(descriptor, text)
                if len(text) > OUTPUT_LIMIT:
                    ending, text[_KEPT_PAST_LIMIT:-_KEPT_PAST_LIMIT] = "flooded", b"\n[...]\n"
        finally:
            os.close(out)
            os.close(err)
        stdout, stderr = map(decoded, captured.values())
        return Outcome(
            ending, child.returncode, started, seconds, stdout, stderr, unfinished, vitals
        )

    def run_hook(
        self, command: str, env: Mapping[str, str], cwd: str, limit: float | None
    ) -> Outcome:
        """A set-up or tear-down command. It may leave a daemon running, so it gets no pipes."""
        with tempfile.TemporaryFile() as output:
            # A tear-down still runs after Ctrl-C: it puts the machine back as it was.
            interruptible, started = not self.interrupted, time.time()
            child = self._start(command, env, cwd, output.fileno(), output.fileno())
            ending = self._wait(child, {}, limit, None, interruptible=interruptible)
            if ending != "exited":
                _end_tree(child)
            self._watch("")
            size = os.fstat(output.fileno()).st_size
            tail = os.pread(output.fileno(), _KEPT_PAST_LIMIT, max(0, size - _KEPT_PAST_LIMIT))
        return Outcome(ending, child.returncode, started, time.time() - started, "", decoded(tail))

    def _start(
        self,
        command: str,
        env: Mapping[str, str],
        cwd: str,
        stdout: int,
        stderr: int,
        words: Sequence[str] = (),
    ) -> "subprocess.Popen[bytes]":
        start = partial(
            subprocess.Popen,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            cwd=cwd,
            start_new_session=True,
        )
        child: Any = None
        if words and f"BASH_FUNC_{words[0]}%%" not in env:
            # Bash runs a script that has no `#!`, and says what is wrong with anything else.
            with contextlib.suppress(OSError):
                child = start(words, env=env)
        child = child or start(shell.arguments(command), env=env)
        self._watch(child.pid)
        return cast("subprocess.Popen[bytes]", child)

    def _wait(
        self,
        child: "subprocess.Popen[bytes]",
        captured: dict[int, bytearray],
        limit: float | None,
        watch: Watch | None,
        *,
        interruptible: bool,
    ) -> Ending:
        deadline = time.monotonic() + (float("inf") if limit is None else limit)
        poller = select.poll()
        for descriptor in (self._woken, *captured):
            poller.register(descriptor, select.POLLIN)
        while not (watch.has_exited(child.pid) if watch else child.poll() is not None):
            if self.interrupted and interruptible:
                return "interrupted"
            if (left := deadline - time.monotonic()) <= 0:
                return "timeout"
            if watch and (left := min(left, watch.due - time.monotonic())) <= 0:
                watch.look()
                continue
            for descriptor, _ in poller.poll(min(left, 60) * 1000):
                chunk = os.read(descriptor, 65536)
                if not chunk:
                    poller.unregister(descriptor)
                elif descriptor in captured:
                    captured[descriptor] += chunk
                    if len(captured[descriptor]) > OUTPUT_LIMIT:
                        return "flooded"
        return "exited"


def _runs_beside(command: str) -> bool:
    return "&" in command and shell.background(command) == "beside"


def _drain(descriptor: int, text: bytearray) -> None:
    os.set_blocking(descriptor, False)
    with contextlib.suppress(BlockingIOError):
        while len(text) <= OUTPUT_LIMIT and (chunk := os.read(descriptor, 65536)):
            text += chunk


def _signal(target: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(target, number)


def _end_tree(child: "subprocess.Popen[bytes]") -> None:
    """SIGTERM first, which srun and mpiexec pass on to their ranks; then SIGKILL."""
    targets = [-child.pid, *descendants(child.pid)]
    for target in targets:
        _signal(target, signal.SIGTERM)
    deadline = time.monotonic() + _GRACE_SECONDS
    while (child.poll() is None or descendants(child.pid)) and time.monotonic() < deadline:
        time.sleep(0.02)
    for target in [*targets, *descendants(child.pid)]:
        _signal(target, signal.SIGKILL)
    child.wait()
