"""Run an adapter's command on this machine, as the runner would."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

from support import ROOT, absent

PROBES = ROOT / "src" / "varimap" / "benchmarks" / "probes"
PATH = os.pathsep.join([os.environ["PATH"], str(Path(sys.executable).parent)])


def mpi_program(name):
    return shutil.which(name, path=PATH) or absent(name)


def site_program(name):
    """Skip without a tool that has no package, even in CI."""
    return shutil.which(name) or pytest.skip(f"{name} is not on the PATH, and has no package")


@cache
def _build_folder():
    return tempfile.TemporaryDirectory(prefix="varimap-probes-")


@cache
def compiled(probe, mpi):
    target = Path(_build_folder().name, probe)
    compiler = mpi_program("mpicc") if mpi else "cc"
    source = PROBES / f"{probe}.c"
    subprocess.run([compiler, "-O2", "-pthread", source, "-o", target, "-lm"], check=True)
    return target


def shell_line(adapter, ranks=2):
    command = adapter.command()
    line = command if isinstance(command, str) else shlex.join(map(str, command))
    if adapter.probe:
        line = f"{shlex.quote(str(compiled(adapter.probe, adapter.mpi)))} {line.partition(' ')[2]}"
    return f"{shlex.quote(mpi_program('mpiexec'))} -n {ranks} {line}" if adapter.mpi else line


def shell(line, folder, **variables):
    env = os.environ | {"VARIMAP_RUN": "test"} | variables
    return subprocess.run(
        line, shell=True, cwd=folder, env=env, capture_output=True, text=True, timeout=120
    )


def measure(adapter, folder, ranks=2, **variables):
    """The parsed results of a run that must succeed."""
    done = shell(shell_line(adapter, ranks), folder, **adapter.environment(), **variables)
    assert done.returncode == 0, done.stderr + done.stdout
    return adapter.parse(done.stdout)


def preloadable(source, folder):
    """Compile C that stands in front of the C library, to watch or disturb a probe."""
    if sys.platform != "linux":
        pytest.skip("LD_PRELOAD is Linux's")
    (folder / "shim.c").write_text(f"#define _GNU_SOURCE\n#include <dlfcn.h>\n{source}")
    subprocess.run("cc -shared -fPIC shim.c -o shim.so -ldl", shell=True, cwd=folder, check=True)
    return str(folder / "shim.so")
