"""Runs one batch: `python -m varimap.measure.runner BATCH RECEIPT`.

It imports only the standard library, so that it starts at once and stays small beside the
benchmark.
"""

import contextlib
import os
import secrets
import sys
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from varimap.errors import InputError
from varimap.measure import journal, owner, provenance, scheduler
from varimap.measure.batch import Batch, Receipt, Task
from varimap.measure.each_node import EachNode
from varimap.measure.early_stop import EarlyStop
from varimap.measure.environment import (
    Environments,
    enter_allocation,
    user_environment,
    with_variables,
)
from varimap.measure.heartbeat import Heartbeat
from varimap.measure.hiding import RecordMask
from varimap.measure.journal import JournalFull, Record
from varimap.measure.node_runner import NodeRunner
from varimap.measure.process import Supervisor

# Disk space that is freed when the disk fills up, so that the current run can still be recorded.
_RESERVE_BYTES = 256 * 1024


class Stopped(Exception):
    """The batch ends here, without a receipt."""


class Runner:
    def __init__(self, batch: Batch, supervisor: Supervisor) -> None:
        self.batch, self.supervisor = batch, supervisor
        self.id = secrets.token_hex(5)
        self.env = user_environment()
        self.folder = Path(batch.journal)
        self._owner = owner.owner_file(self.folder, batch.header["invocation"])
        self._mask = RecordMask(batch.procedure.hidden, batch.procedure.secret)
        self._tries = self._recorded = 0
        self._longest: dict[str, float] = {}
        self._longest_of_all = self._spent = 0.0
        limit = scheduler.seconds_left(self.env) or batch.time_limit
        self._deadline = limit and time.monotonic() + scheduler.usable_seconds(limit)

    def run(self) -> Receipt:
        with contextlib.ExitStack() as stack:
            # Announced before the owner is checked, so that a new driver cannot miss this runner.
            heartbeat = Heartbeat(owner.runner_file(self.folder, self.id))
            stack.callback(heartbeat.leave)
            self._check_may_go_on()
            if Path(self.batch.halt_file).exists():
                return Receipt("halted", 0)
            reserve = heartbeat.path.with_suffix(".reserve")
            stack.callback(reserve.unlink, missing_ok=True)
            with contextlib.suppress(OSError):
                reserve.write_bytes(os.urandom(_RESERVE_BYTES))
            writer = journal.Writer(self.folder, self._header(), lambda: reserve.write_bytes(b""))
            stack.callback(writer.close)
            procedure = self.batch.procedure
            node_runner = (
                EachNode(procedure, self.supervisor, self.env)
                if self.batch.each_node
                else NodeRunner(procedure, self.supervisor)
            )
            stack.callback(node_runner.close)
            # The header is written with the first record, by when this has been filled.
            writer.header["hardware"] = node_runner.hardware
            return self._run_slots(node_runner, writer)

    def _run_slots(self, node_runner: NodeRunner | EachNode, writer: journal.Writer) -> Receipt:
        early_stop = EarlyStop(self.batch.tasks, proven=self.batch.proven)
        early_stop.recall(self._earlier("invocation"))
        for task, replicate in self._open_slots():
            if not self._affords(task):
                return Receipt("out_of_budget", self._recorded)
            for retries_left in reversed(range(self.batch.retries + 1)):
                self._check_may_go_on()
                if not self._fits(task):
                    return Receipt("out_of_time", self._recorded)
                records = self._try(node_runner, task, replicate)
                statuses = {record["status"] for record in records}
                if retries_left and statuses != {"ok"}:
                    records = [record | {"retried": record["status"] != "ok"} for record in records]
                writer.append(records)
                if "interrupted" in statuses:
                    raise Stopped("the job was stopped")
                if "out_of_time" in statuses:
                    return Receipt("out_of_time", self._recorded)
                if statuses == {"ok"}:
                    break
            self._recorded += 1
            if cause := early_stop.verdict(records):
                Path(self.batch.halt_file).write_text(cause, encoding="utf-8", errors="replace")
                return Receipt("halted", self._recorded)
        return Receipt("done", self._recorded)

    def _try(self, node_runner: NodeRunner | EachNode, task: Task, replicate: int) -> list[Record]:
        self._tries += 1
        header, begun = self.batch.header, time.monotonic()
        slot = {
            "run": f"{self.id}-{self._tries}",
            "block": self.batch.block,
            "replicate": replicate,
        }
        variables = {f"VARIMAP_{name.upper()}": str(value) for name, value in slot.items()}
        left = self._deadline - begun if self._deadline else None
        records = node_runner.perform(task, variables, left)
        elapsed = time.monotonic() - begun
        self._spent += elapsed * task.rate
        self._longest[task.configuration] = max(elapsed, self._longest.get(task.configuration, 0))
        self._longest_of_all = max(elapsed, self._longest_of_all)
        if (doubtful := list(filter(self._may_be_cut_off, records))) and self._was_stopped(
            doubtful
        ):
            for record in doubtful:
                record |= {"status": "interrupted", "reason": "the job was stopped"}
        # A run on each node is made again as a whole, or the nodes that were cut off would lack it.
        if cut_off := {"interrupted", "out_of_time"} & {record["status"] for record in records}:
            records = [record | {"status": min(cut_off)} for record in records]
        for record in records:
            # The run had the whole job to itself and still did not finish, so another job would not
            # help.
            if record["status"] == "out_of_time" and self.batch.own_job and self._tries == 1:
                record |= {"status": "timeout", "reason": "it does not fit the job's time limit"}
        shared = {name: header[name] for name in ("experiment", "system", "campaign")}
        shared |= {"configuration": task.configuration, "factors": task.factors}
        shared |= {"command": task.command, "elapsed": round(elapsed, 6)}
        return [self._mask(slot | shared | record) for record in records]

    def _may_be_cut_off(self, record: Record) -> bool:
        if record["status"] != "ok":
            return record["status"] in ("failed", "timeout")
        # A program that answers SIGTERM with a checkpoint exits 0, with part of its work done.
        launched = self.batch.procedure.mpi and self._may_preempt
        return launched or scheduler.signalled_a_step(record["stderr"] + record["stdout"][-4000:])

    @cached_property
    def _may_preempt(self) -> bool:
        return scheduler.may_preempt(self.env)

    def _was_stopped(self, records: list[Record]) -> bool:
        """Whether the run ended because its job is ending. The run often hears that first."""
        failures = [record for record in records if record["status"] == "failed"]
        if any(scheduler.lost_a_node(record.get("stderr", "")) for record in failures):
            return True
        exits = [record.get("exit", -1) for record in failures]
        if not self.supervisor.interrupted and any(code < 0 or code > 128 for code in exits):
            time.sleep(0.2)
        return self.supervisor.interrupted or scheduler.job_is_ending(self.env)

    def _check_may_go_on(self) -> None:
        if self.supervisor.interrupted:
            raise Stopped("the job was stopped")
        try:
            # Opened, since NFS may answer a stat from its cache.
            os.close(os.open(self._owner, os.O_RDONLY))
        except OSError:
            raise Stopped("the invocation that planned this job has ended") from None

    def _affords(self, task: Task) -> bool:
        if self.batch.allowance is None or not self._spent:
            return True
        return self._spent + (task.expected_seconds or 0) * task.rate < self.batch.allowance

    def _fits(self, task: Task) -> bool:
        if not self._deadline or (self.batch.own_job and self._tries == 0):
            return True
        known = self._longest.get(task.configuration) or task.expected_seconds
        return time.monotonic() + 1.2 * (known or self._longest_of_all) < self._deadline

    def _open_slots(self) -> Iterator[tuple[Task, int]]:
        # What an earlier try at this same job finished, and how long each run took.
        done = {(r["configuration"], r["replicate"]): r["elapsed"] for r in self._earlier("batch")}
        for replicate, order in self.batch.passes:
            for index in order:
                task = self.batch.tasks[index]
                if (task.configuration, replicate) not in done:
                    yield task, replicate
                else:
                    self._recorded += 1
                    self._spent += done[task.configuration, replicate] * task.rate

    def _earlier(self, key: str) -> Iterator[Record]:
        """The runs of this experiment by jobs whose header has our value for `key`."""
        ours = self.batch.header
        for path in journal.files(self.folder, ours["recipe"]):
            records = journal.read(path)
            first = next(records, None)
            if isinstance(first, dict) and all(
                first.get(k) == ours[k] for k in (key, "experiment")
            ):
                yield from (r for r in records if isinstance(r, dict) and journal.fills_slot(r))

    def _header(self) -> Record:
        procedure, task = self.batch.procedure, self.batch.tasks[0]
        env = Environments(Path(procedure.work_folder), mpi=procedure.mpi)(task.modules)
        facts = provenance.machine(self.env)
        answers = provenance.answers(
            task.provenance, with_variables(env, task.env), procedure.study_folder
        )
        facts |= {label: self._mask.text(answer) for label, answer in answers.items()}
        for image in {task.image for task in self.batch.tasks if task.image}:
            facts[f"image {Path(image).name}"] = f"sha256:{provenance.sha256(image)}"
        own = {"id": self.id, "started": time.time(), "provenance": facts}
        return self.batch.header | own | {"vitals": procedure.vitals != "none"}


def main(batch_path: str, receipt_path: str) -> int:
    try:
        enter_allocation([sys.executable, "-P", "-m", __spec__.name, batch_path, receipt_path])
        with Supervisor() as supervisor:
            Runner(Batch.load(Path(batch_path)), supervisor).run().save(Path(receipt_path))
    except (Stopped, JournalFull, InputError, OSError) as cause:
        print(f"varimap: {cause}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
