"""A folder with the programs, and the means to disturb their runs."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from varimap.cli.why_runs import Bench

HERE, TOOLS = Path(__file__).parent, Path(sys.executable).parent
CAUSES = {
    "hog": "cpu_contention",
    "evicted": "cold_cache",
    "MORE_WORK": "more_work",
    "SLEEP": "waiting",
    "FAULTS": "page_faults",
    "writer": "storage_wait",
}
_WRITER = """
import mmap, os
file = os.open('noise%s' % os.environ['WRITER'], os.O_WRONLY | os.O_CREAT | os.O_DIRECT)
block = mmap.mmap(-1, 2**24)
while True: os.pwrite(file, block, 0); os.fdatasync(file)
"""


def programs():
    """Compiles them in the current folder. Gives their commands."""
    Path("data.bin").write_bytes(os.urandom(48 * 2**20))
    os.sync()
    build = ["-O1", "-pthread", str(HERE / "work.c"), "-o"]
    subprocess.run(["cc", *build, "work"], check=True)
    found = {
        "C": "./work",
        "Python": f"{sys.executable} -S {HERE / 'work.py'}",
        "threaded": "./work 2",
        "pipeline": "./work | sort | md5sum; head -c 300000 data.bin | gzip | wc -c",
    }
    if mpicc := shutil.which("mpicc", path=f"{TOOLS}:{os.environ['PATH']}"):
        subprocess.run([mpicc, "-DWITH_MPI", *build, "ranks"], check=True)
        found["MPI"] = f"{Path(mpicc).with_name('mpiexec')} -n 2 ./ranks"
    return found


class Stage:
    """Its hogs and writers are stopped, except during a run that they are to disturb."""

    def __enter__(self):
        spin = ["sh", "-c", "while :; do :; done"]
        self.actors = {
            "hog": [["taskset", "-c", str(cpu), *spin] for cpu in os.sched_getaffinity(0)],
            "writer": [["env", f"WRITER={n}", sys.executable, "-S", "-c", _WRITER] for n in "12"],
        }
        for kind, commands in self.actors.items():
            self.actors[kind] = [subprocess.Popen(c, start_new_session=True) for c in commands]
        self.set(())
        return self

    def __exit__(self, *_):
        self.set(())
        for process in (each for kind in self.actors.values() for each in kind):
            process.kill()
            process.wait()

    def set(self, disturbances):
        for kind, processes in self.actors.items():
            for process in processes:
                process.send_signal(signal.SIGCONT if kind in disturbances else signal.SIGSTOP)
            for process in processes if kind not in disturbances else ():
                os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WNOWAIT)
        for name in ("MORE_WORK", "SLEEP", "FAULTS"):
            os.environ.pop(name, None)
            os.environ.update({name: "1"} if name in disturbances else {})
        if "evicted" in disturbances:
            with Path("data.bin").open("rb") as stream:
                os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


class DisturbedBench(Bench):
    """`varimap why`'s runs. Before each, `choose` gives its disturbances."""

    def run(self, remedy, *, on):
        self.stage.set(planted := self.choose())
        try:
            return super().run(remedy, on=on) | {"planted": planted}
        finally:
            self.stage.set(())
