"""What comes before measuring: the probe's compilation and the experiment's `build`."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterable, Mapping
from importlib.resources import files
from pathlib import Path

from varimap.errors import InputError
from varimap.measure import shell
from varimap.measure.environment import with_variables
from varimap.measure.mpi_recording import LIBRARY
from varimap.measure.tasks import task_of
from varimap.measure.workload import Factors, Workload

PROBES = Path(str(files("varimap.benchmarks") / "probes"))


def compiler(env: Mapping[str, str], *, mpi: bool) -> list[str]:
    """`$MPICC` or `mpicc`; `$CC` or `cc`, which on a Cray is also the MPI compiler."""
    if mpi and (env.get("MPICC") or "CRAYPE_VERSION" not in env):
        return shlex.split(env.get("MPICC") or "mpicc")
    return shlex.split(env.get("CC") or "cc")


def build(workload: Workload, configurations: Iterable[Factors]) -> None:
    compiled, built = set(), set()
    for factors in configurations:
        values = workload.launch_values(factors)
        modules = tuple(workload.modules(values))
        if modules not in compiled:
            compiled.add(modules)
            for probe in workload.compiled:
                _compile(workload, probe, modules)
        if (command := workload.fill("build", values)) and command not in built:
            built.add(command)
            env = with_variables(workload.environments(modules), task_of(workload, factors).env)
            _run(command, env, workload.folder, "build", workload.mask)


def _compile(workload: Workload, probe: str, modules: tuple[str, ...]) -> None:
    env, program = workload.environments(modules), workload.probe_path(probe, modules)
    program.parent.mkdir(parents=True, exist_ok=True)
    # Renamed into place, since another experiment may be compiling or running the same probe.
    draft = program.with_suffix(f".{os.getpid()}")
    words = [*compiler(env, mpi=workload.mpi), "-O2", "-pthread", f"{probe}.c", "-o", str(draft)]
    if probe == LIBRARY:
        _run(shlex.join([*words, "-shared", "-fPIC", "-ldl"]), env, PROBES, "record_mpi")
        shutil.move(draft, f"{program}.so")
        shutil.copyfile(PROBES / f"{probe}.sh", draft)
        draft.chmod(0o755)
    else:
        _run(shlex.join([*words, "-lm"]), env, PROBES, "benchmark")
    shutil.move(draft, program)


def _run(
    command: str, env: Mapping[str, str], cwd: Path, key: str, mask: Callable[[str], str] = str
) -> None:
    print(f"$ {mask(command)}", flush=True)
    done = subprocess.run(
        shell.arguments(command),
        env=env,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    output = mask(done.stdout.decode(errors="replace"))
    print(output, end="", flush=True)
    if done.returncode:
        lines = output.strip().splitlines() or [f"exit status {done.returncode}"]
        cause = next((line for line in lines if "error" in line.lower()), lines[-1])
        raise InputError(f"'{mask(command):.120}' failed: {cause:.200}", key=key)
