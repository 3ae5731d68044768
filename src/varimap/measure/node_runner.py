"""Performs a run on this node: set-up, warm-up, the timed command, and its files."""

import os
import re
import shutil
import signal
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from varimap.measure import containers, launchers, mpi_recording, remedies, scheduler
from varimap.measure.batch import Procedure, Task
from varimap.measure.environment import Environments, with_variables
from varimap.measure.fingerprints import MADE, Fingerprints, InputWatch
from varimap.measure.hiding import Mask
from varimap.measure.journal import Record
from varimap.measure.kept_files import KeptFiles
from varimap.measure.process import OUTPUT_LIMIT, Outcome, Supervisor
from varimap.measure.vitals.other_nodes import OtherNodes
from varimap.measure.vitals.watch import Watch

_FAILED_FOLDERS_KEPT = 3
_OF_THE_RUN = ("VARIMAP_RUN", "VARIMAP_BLOCK", "VARIMAP_REPLICATE")
_AS_PREPARED = re.compile(r"^varimap-actual (\w+) (\d+)$", re.MULTILINE)


class NodeRunner:
    """Remembers which configuration is set up, so that a change of configuration tears it down."""

    def __init__(self, procedure: Procedure, supervisor: Supervisor) -> None:
        self.procedure, self.supervisor = procedure, supervisor
        self.environments = Environments(Path(procedure.work_folder), mpi=procedure.mpi)
        if procedure.records_mpi:
            Path(procedure.work_folder).mkdir(parents=True, exist_ok=True)
        self._fingerprints = Fingerprints()
        self._inputs = InputWatch(self._fingerprints)
        self._current: tuple[Task, dict[str, str]] | None = None
        self._warm: set[str] = set()
        self._failed_folders = 0
        self._deadline: float | None = None
        self._complaints: list[str] = []
        self._host_files: dict[tuple[int, ...], IO[str]] = {}
        self._watch = None
        if procedure.vitals != "none":
            self._watch = Watch.here(launched=procedure.mpi, looks=procedure.vitals == "all")
        self._other_nodes: OtherNodes | None = None
        self.hardware: dict[str, Record] = {}
        """Of the other nodes, once a run has reached them."""

    def perform(
        self, task: Task, variables: dict[str, str], seconds_left: float | None
    ) -> list[Record]:
        """One try at a run. `variables` name the run to its commands."""
        self._deadline = None if seconds_left is None else time.monotonic() + seconds_left
        env = self._environment(task)
        self._inputs.begin(task.inputs)
        record = self._take_turn(task, env) or self._run(task, env | variables)
        self._inputs.after_hooks()
        record["host"] = scheduler.this_node(env)
        if inputs := self._inputs.found | dict.fromkeys(task.outputs, MADE):
            record["inputs"] = inputs
        if task.signature:
            record["signature"] = task.signature
        if task.modules:
            record["modules"] = env.get("LOADEDMODULES", "")
        if self._complaints:
            record["complaints"], self._complaints = self._complaints, []
        return [record]

    def close(self) -> None:
        self._tear_down()
        for helper in (self._watch, self._other_nodes):
            if helper:
                helper.close()

    def _tear_down(self) -> None:
        if self._current is not None:
            (task, env), self._current = self._current, None
            self._clean_up("teardown", task, env, self.procedure.study_folder)

    def _environment(self, task: Task) -> dict[str, str]:
        users = self.environments(task.modules)
        env = with_variables(users, task.env)
        if task.image:
            evaluated = containers.evaluates(task.container_args, env)
            env |= containers.passing(task.env, users, evaluated=evaluated)
        if task.spread:
            hosts = launchers.hosts_of_ranks(scheduler.slots(env), *task.spread)
            if (spread := tuple(task.spread)) not in self._host_files:
                self._host_files[spread] = tempfile.NamedTemporaryFile("w")  # noqa: SIM115
                print(*hosts, sep="\n", file=self._host_files[spread], flush=True)
            env[launchers.HOSTS] = ",".join(f"{host}:{n}" for host, n in Counter(hosts).items())
            env[launchers.HOSTS_FILE] = self._host_files[spread].name
        return env

    def _take_turn(self, task: Task, env: dict[str, str]) -> Record | None:
        """Set up and warm up where that is due. Gives the record of a failure."""
        turn = task.turn or task.configuration
        if self._current and turn == (self._current[0].turn or self._current[0].configuration):
            return None
        self._tear_down()
        self._current = (task, env)
        failure = self._hook("setup", task, env, self.procedure.study_folder)
        due = "setup" in task.hooks or turn not in self._warm
        for _ in range(self.procedure.warmup if due and not failure else 0):
            record = self._run(task, env | {"VARIMAP_RUN": f"warmup-{os.urandom(6).hex()}"})
            if record["status"] != "ok":
                failure = record | {"reason": f"warm-up: {record['reason']}", "seconds": None}
                break
        if failure:
            self._tear_down()
        else:
            self._warm.add(turn)
        return failure

    def _run(self, task: Task, env: dict[str, str]) -> Record:
        record: Record = {}
        if task.image:
            of_the_run = {name: env[name] for name in _OF_THE_RUN if name in env}
            env = env | containers.passing(of_the_run, env, evaluated=False)
        with self._folder(task, env["VARIMAP_RUN"], record) as cwd:
            failure = self._hook("before_run", task, env, cwd, record)
            if failure := failure or self._hook("remedy", task, env, cwd):
                record |= failure
            else:
                kept = KeptFiles(task, Path(cwd))
                self._inputs.after_hooks()
                search_path = env.get("PATH", os.defpath)
                record["programs"] = self._fingerprints.of_programs(task.programs, search_path)
                record |= self._watched(task, env, cwd)
                self._inputs.after_command()
                if self.procedure.records_mpi:
                    record |= mpi_recording.taken(self.procedure.work_folder, env["VARIMAP_RUN"])
                record |= kept.written(record["status"])
            self._clean_up("after_run", task, env, cwd)
        return record

    def _watched(self, task: Task, env: dict[str, str], cwd: str) -> Record:
        procedure = self.procedure
        if procedure.mpi and procedure.vitals == "all" and self._watch and not self._other_nodes:
            self._other_nodes = OtherNodes(env)
            self.hardware |= self._other_nodes.hardware
        start = remedies.prepared(procedure.remedy, procedure.study_folder, on=task.remedied)
        if self._other_nodes:
            self._other_nodes.begin(env["VARIMAP_RUN"])
        outcome = self.supervisor.run(task.command, env, cwd, self._limit(), self._watch, start)
        record = self._described(outcome)
        if self._other_nodes and (nodes := self._other_nodes.end()):
            here = {scheduler.this_node(env): outcome.vitals} if "ranks" in outcome.vitals else {}
            return record | {"node_vitals": here | nodes}
        return record | {"vitals": outcome.vitals} if outcome.vitals else record

    @contextmanager
    def _folder(self, task: Task, run: str, record: Record) -> Iterator[str]:
        if not self.procedure.fresh_folder:
            yield self.procedure.study_folder
            return
        folder = Path(self.procedure.work_folder, run)
        folder.mkdir(parents=True)
        for name, text in task.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
            (folder / name).chmod(0o755 if text.startswith("#!") else 0o644)
        yield str(folder)
        if record["status"] == "failed" and self._failed_folders < _FAILED_FOLDERS_KEPT:
            self._failed_folders += 1
            record["folder"] = str(folder)
            for name, text in task.files.items() if (mask := Mask(self.procedure.hidden)) else ():
                with suppress(OSError):
                    (folder / name).write_text(mask(text), encoding="utf-8")
        else:
            shutil.rmtree(folder, ignore_errors=True)

    def _limit(self) -> float | None:
        left = None if self._deadline is None else self._deadline - time.monotonic()
        return min((n for n in (left, self.procedure.timeout) if n is not None), default=None)

    def _hook(
        self, name: str, task: Task, env: dict[str, str], cwd: str, run: Record | None = None
    ) -> Record | None:
        """Gives the record of a failure. Settings that the hook read back go into `run`."""
        if name not in task.hooks:
            return None
        record = self._described(
            self.supervisor.run_hook(task.hooks[name], env, cwd, self._limit())
        )
        if record["status"] == "ok":
            if run is not None and (actual := _AS_PREPARED.findall(record["stderr"])):
                run["actual"] = {setting: int(number) for setting, number in actual}
            return None
        return record | {"reason": f"{name}: {record['reason']}", "seconds": None}

    def _clean_up(self, name: str, task: Task, env: dict[str, str], cwd: str) -> None:
        """The run before it stands, but the user must hear that the next may be affected."""
        if name in task.hooks:
            outcome = self.supervisor.run_hook(task.hooks[name], env, cwd, self.procedure.timeout)
            if outcome.exit:
                self._complaints.append(f"{name}: {self._described(outcome)['reason']}")

    def _described(self, outcome: Outcome) -> Record:
        timeout = self.procedure.timeout
        if outcome.ending == "interrupted":
            status, reason = "interrupted", "the job was stopped"
        elif outcome.ending == "timeout" and (timeout is None or outcome.seconds < timeout * 0.999):
            status, reason = "out_of_time", "the job reached its time limit"
        elif outcome.ending == "timeout":
            status, reason = "timeout", f"still running after the timeout of {timeout:g} s"
        elif outcome.ending == "flooded":
            status, reason = "failed", f"printed over {OUTPUT_LIMIT >> 20} MiB; send it to a file"
        elif outcome.unfinished:
            status, reason = "failed", outcome.complaint_of_unfinished
        else:
            status, reason = ("failed", _exit_reason(outcome)) if outcome.exit else ("ok", "")
        return {
            "status": status,
            "reason": reason,
            "exit": outcome.exit,
            "started": outcome.started,
            "seconds": outcome.seconds,
            "stdout": outcome.stdout,
            "stderr": outcome.stderr,
        }


def _exit_reason(outcome: Outcome) -> str:
    how = f"exit status {outcome.exit}"
    with suppress(ValueError):
        how = f"killed by {signal.Signals(-outcome.exit).name}"
    lines = (outcome.stderr.strip() or outcome.stdout.strip())[-4000:].splitlines()
    # A launcher's own last words only repeat that a rank failed.
    own = [line for line in lines if line.strip(" -=") and not line.startswith("srun:")] or lines
    return f"{how}: {own[-1].strip():.200}" if own else how
