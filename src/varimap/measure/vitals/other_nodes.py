"""The vitals of a run's ranks on the allocation's other nodes.

An agent on each (this module, run as a program) finds the ranks by their variables. So the command
is left as it was written, and nothing is added to its start. An agent that is lost costs only its
vitals.
"""

import contextlib
import json
import os
import select
import subprocess
import sys
import textwrap
import time
from collections.abc import Mapping
from typing import Any

from varimap.measure import launchers, provenance, scheduler
from varimap.measure.vitals.watch import Watch

_START_SECONDS, _REPLY_SECONDS = 30.0, 10.0
_REPLY = "varimap-vitals"
# srun passes on each task's lines whole only up to 1,024 bytes.
_PIECE = 700
# Before this, a step that overlaps others could still keep a later one waiting for its cores.
_SLURM_THAT_OVERLAPS = (22, 5)
_MOST_WITHOUT_SLURM = 64


class OtherNodes:
    def __init__(self, env: Mapping[str, str]) -> None:
        here = scheduler.this_node(env)
        nodes = [n for n in scheduler.allocated_nodes(env) if not scheduler.is_same_node(n, here)]
        program = [sys.executable, "-P", "-m", __spec__.name]
        self._channels: list[_Channel] = []
        for way, count in _ways(nodes, env) if nodes else ():
            with contextlib.suppress(OSError):
                self._channels.append(_Channel([*way, *program], count, env))
        self.hardware = self._replies(_START_SECONDS)

    def begin(self, run: str) -> None:
        self._ask(f"begin {run}")

    def end(self) -> dict[str, dict[str, Any]]:
        """By node, for those that had ranks."""
        return {node: found for node, found in self._ask("end").items() if "ranks" in found}

    def _ask(self, order: str) -> dict[str, dict[str, Any]]:
        for channel in self._channels:
            channel.send(order)
        return self._replies(_REPLY_SECONDS)

    def _replies(self, seconds: float) -> dict[str, dict[str, Any]]:
        deadline, replies = time.monotonic() + seconds, dict[str, dict[str, Any]]()
        for channel in list(self._channels):
            replies |= (own := channel.receive(deadline))
            if len(own) < channel.count:  # a late reply would be taken for the next run's
                self._channels.remove(channel)
                channel.close(0)
        return replies

    def close(self) -> None:
        while self._channels:
            self._channels.pop().close(_REPLY_SECONDS)


def _ways(nodes: list[str], env: Mapping[str, str]) -> list[tuple[list[str], int]]:
    if "SLURM_JOB_ID" in env:
        overlaps = scheduler.slurm_release(env) >= _SLURM_THAT_OVERLAPS
        return [(scheduler.step_on(nodes, env), len(nodes))] if overlaps else []
    few = len(nodes) <= _MOST_WITHOUT_SLURM
    return [(way, 1) for way in launchers.mpiexec_to_each(nodes, env)] if few else []


class _Channel:
    """To the agents that one launch started. Each hears every order."""

    def __init__(self, command: list[str], count: int, env: Mapping[str, str]) -> None:
        self.count, self._unread = count, b""
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, bufsize=0
        )

    def send(self, order: str) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.write(f"{order}\n".encode())

    def receive(self, deadline: float) -> dict[str, dict[str, Any]]:
        assert self._process.stdout
        poller, pieces, replies = select.poll(), dict[str, str](), dict[str, dict[str, Any]]()
        poller.register(self._process.stdout, select.POLLIN)
        while len(replies) < self.count and poller.poll(max(deadline - time.monotonic(), 0) * 1000):
            if not (chunk := self._process.stdout.read(2**16)):
                break
            *lines, self._unread = (self._unread + chunk).split(b"\n")
            for line in lines:
                node, _, piece = (
                    line.decode(errors="replace").partition(f"{_REPLY} ")[2].partition(" ")
                )
                if piece:
                    pieces[node] = pieces.get(node, "") + piece
                elif node in pieces:
                    with contextlib.suppress(ValueError):
                        replies[node] = json.loads(pieces[node])
        return replies

    def close(self, seconds: float) -> None:
        try:
            self._process.communicate(timeout=seconds)
        except (subprocess.TimeoutExpired, OSError):
            self._process.terminate()


def _serve() -> None:
    node = scheduler.this_node(os.environ)

    def reply(answer: object) -> None:
        text = json.dumps(answer, separators=(",", ":")).replace(" ", r"\u0020")
        for piece in [*textwrap.wrap(text, _PIECE), ""]:
            print(_REPLY, node, piece, flush=True)

    # Its own launch gave it a rank's variables, which must not hide those of the real ranks.
    kept = ("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "SLURMD_NODENAME", "SLURM_STEP_ID")
    env = {name: os.environ[name] for name in kept if name in os.environ}
    watch = Watch(launched=True)
    reply(provenance.node())
    while order := sys.stdin.readline().split():
        watch.prepare()
        watch.begin(None, env | {"VARIMAP_RUN": order[-1]})
        reply({})
        while not select.select([sys.stdin], [], [], min(max(watch.due - time.monotonic(), 0), 60))[
            0
        ]:
            if time.monotonic() >= watch.due:
                watch.look()
        sys.stdin.readline()
        reply(watch.end())


if __name__ == "__main__":
    _serve()
