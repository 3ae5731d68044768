"""A real four-node Slurm on this machine, in a network namespace of its own."""

import os
import re
import secrets
import signal
import subprocess
import tempfile
from pathlib import Path

from support import ROOT
from support.studies import wait_until

_SCRIPTS = ROOT / "tests" / "cluster"
ON_SLURM = ("--profile", "slurm", "--slurm-init-seconds-before-status-checks", "1")


class Slurm:
    def __init__(self):
        name = f"varimap-{secrets.token_hex(4)}"
        # Not under pytest's folder: a socket's path must be short.
        self.folder = Path(tempfile.gettempdir(), name)
        self.prefix = [self.folder / "in"]
        self._env = {**os.environ, "SLURM_TEST_DIR": str(self.folder), "SLURM_TEST_NS": name}

    def up(self):
        subprocess.run([_SCRIPTS / "up.sh"], env=self._env, check=True)

    def down(self):
        subprocess.run([_SCRIPTS / "down.sh"], env=self._env, check=True)

    def __call__(self, *command):
        return subprocess.check_output([*self.prefix, *map(str, command)], text=True).strip()

    def job(self, number):
        """A job's fields, as scontrol names them."""
        return dict(
            re.findall(r"(\S+?)=(\S*)", self("scontrol", "--oneliner", "show", "job", number))
        )

    def submissions(self, folder):
        """The sbatch line of each job that a working folder has had, by job id."""
        fields = "--format=JobID,WorkDir,SubmitLine"
        lines = self("sacct", "--allocations", "--noheader", "--parsable2", fields).splitlines()
        rows = (line.split("|", 2) for line in lines)
        return {row[0]: row[2] for row in rows if row[1:2] == [str(folder)]}

    def crash(self, node):
        """End a node's daemon. Slurm goes on believing in the node for some minutes."""
        pid = int((self.folder / "pid" / f"slurmd-{node}").read_text())
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not Path(f"/proc/{pid}/exe").exists())
        (self.folder / "pid" / f"slurmd-{node}").unlink()

    def revive(self):
        for node in ("n1", "n2", "n3", "n4"):
            if not (pid := self.folder / "pid" / f"slurmd-{node}").exists():
                line = 'slurmd -D -N "$1" </dev/null >/dev/null 2>&1 & echo $!'
                pid.write_text(self("sh", "-c", line, "sh", node))

    def reset(self):
        """No jobs, no reservations, and four idle nodes."""
        self.revive()
        self("scancel", "--user=root")
        wait_until(lambda: not self("squeue", "--noheader"))
        for name in re.findall(r"ReservationName=(\S+)", self("scontrol", "show", "reservation")):
            self("scontrol", "delete", f"ReservationName={name}")
        if down := self("sinfo", "--noheader", "--states=down,drain", "--format=%N"):
            self("scontrol", "update", f"NodeName={down}", "State=resume")
        wait_until(lambda: self("sinfo", "--noheader", "-p", "debug", "-o", "%t") == "idle")
