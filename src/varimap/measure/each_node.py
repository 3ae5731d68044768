"""Performs each run on every node of the allocation at once.

An agent on each node (this module, run as a program) takes orders as JSON lines and times the
command itself, so that no launch time is measured.
"""

import contextlib
import json
import os
import resource
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping

from varimap.measure import launchers, provenance, scheduler
from varimap.measure.batch import Procedure, Task
from varimap.measure.journal import Record
from varimap.measure.node_runner import NodeRunner
from varimap.measure.process import Supervisor

REACH_SECONDS = 60.0
_REPLY = b"varimap-reply "


class _Agent:
    def __init__(self, node: str, env: Mapping[str, str], way_there: list[str]) -> None:
        self.node, self.lost = node, ""
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the agent)
        self._unread = b""
        command = [*way_there, sys.executable, "-P", "-m", __spec__.name]
        self._process = subprocess.Popen(
            command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors
        )

    def send(self, order: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # `receive` tells of it
            self._process.stdin.write(json.dumps(order, default=vars).encode() + b"\n")
            self._process.stdin.flush()

    def receive(self, deadline: float | None, supervisor: Supervisor) -> Record | None:
        assert self._process.stdout
        descriptor = self._process.stdout.fileno()
        poller = select.poll()
        poller.register(descriptor, select.POLLIN)
        while not self.lost:
            line, ended, rest = self._unread.partition(b"\n")
            if ended:
                self._unread = rest
                if _REPLY in line:
                    reply: Record = json.loads(line.partition(_REPLY)[2])
                    return reply
            elif poller.poll(200):
                chunk = os.read(descriptor, 2**20)
                self._unread += chunk
                self.lost = "" if chunk else self._last_words()
            elif supervisor.interrupted or (deadline is not None and time.monotonic() > deadline):
                self.lost = "no answer"
                self._process.terminate()
        return None

    def _last_words(self) -> str:
        self._errors.seek(0)
        lines = self._errors.read().decode(errors="replace").strip().splitlines()
        cause = next((line for line in lines if self.node in line), lines[-1] if lines else "")
        return cause[:200] or "its agent ended"

    def close(self) -> None:
        try:
            self._process.communicate(timeout=1 if self.lost else REACH_SECONDS)
        except (subprocess.TimeoutExpired, OSError):
            self._process.kill()
            self._process.wait()
        self._errors.close()


class EachNode:
    """Stands in for `NodeRunner`, and gives a record for each node."""

    def __init__(
        self, procedure: Procedure, supervisor: Supervisor, env: Mapping[str, str]
    ) -> None:
        self.procedure, self.supervisor = procedure, supervisor
        allocated = scheduler.allocated_nodes(env)
        nodes = allocated or [scheduler.this_node(env)]
        _allow_open_files(3 * len(nodes) + 100)
        ways = _ways_to(allocated, env) if allocated else [[]]
        self._agents = [_Agent(node, env, way) for node, way in zip(nodes, ways, strict=True)]
        deadline = time.monotonic() + REACH_SECONDS
        for agent in self._agents:
            agent.send(procedure)
        replies = {agent.node: agent.receive(deadline, supervisor) for agent in self._agents}
        self.hardware = {node: facts for node, facts in replies.items() if facts}

    def perform(
        self, task: Task, variables: dict[str, str], seconds_left: float | None
    ) -> list[Record]:
        started = time.time()
        for number, agent in enumerate(self._agents, start=1):
            run = {"VARIMAP_RUN": f"{variables['VARIMAP_RUN']}.{number}"}
            agent.send([task, variables | run, seconds_left])
        steps = 2 + 3 * (self.procedure.warmup + 1)  # each command that `timeout` bounds
        limits = [seconds_left, self.procedure.timeout and steps * self.procedure.timeout]
        limit = min((limit for limit in limits if limit is not None), default=None)
        deadline = None if limit is None else time.monotonic() + limit + REACH_SECONDS
        records = []
        for number, agent in enumerate(self._agents, start=1):
            record = agent.receive(deadline, self.supervisor) or {
                "status": "failed",
                "reason": f"node not reached: {agent.lost}",
                "started": started,
            }
            run_id = f"{variables['VARIMAP_RUN']}.{number}"
            records.append(record | {"run": run_id, "node": agent.node, "host": agent.node})
        return records

    def close(self) -> None:
        for agent in self._agents:
            agent.close()


def _ways_to(nodes: list[str], env: Mapping[str, str]) -> list[list[str]]:
    """For each node, what starts a program there with all of the job's cores."""
    if "SLURM_JOB_ID" in env:
        return [scheduler.step_on([node], env) for node in nodes]
    ways, here = launchers.mpiexec_to_each(nodes, env), scheduler.this_node(env)
    return [[] if node == here else way for node, way in zip(nodes, ways, strict=True)]


def _allow_open_files(count: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < count:
        resource.setrlimit(resource.RLIMIT_NOFILE, (count if hard < 0 else min(count, hard), hard))


def _serve() -> None:
    def reply(answer: object) -> None:
        print(_REPLY.decode() + json.dumps(answer), flush=True)

    with Supervisor() as supervisor:
        node_runner = NodeRunner(Procedure(**json.loads(sys.stdin.readline())), supervisor)
        with contextlib.closing(node_runner):
            reply(provenance.node())
            for line in sys.stdin:
                task, variables, seconds_left = json.loads(line)
                reply(node_runner.perform(Task(**task), variables, seconds_left)[0])
                if supervisor.interrupted:
                    break


if __name__ == "__main__":
    _serve()
