"""The environment that a benchmark gets: the user's and the scheduler's, not Snakemake's."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Mapping, MutableMapping, Sequence
from pathlib import Path
from string import Template

from varimap.errors import InputError

SESSION = "VARIMAP_SESSION"
USER_VALUES = "VARIMAP_USER_VALUES"
_JOB_VALUES = "VARIMAP_JOB_VALUES"
_THREAD_COUNTS = ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")
_SET_BY_SNAKEMAKE = [f"{library}_NUM_THREADS" for library in _THREAD_COUNTS]
_SET_BY_SNAKEMAKE += ["VECLIB_MAXIMUM_THREADS", "TMPDIR", "TMP", "TEMPDIR", "TEMP"]
_MPI_PROGRAMS = ("mpiexec", "mpirun", "mpicc", "mpicxx", "mpic++", "mpif90", "mpifort")


def remember_user_values(environ: MutableMapping[str, str]) -> None:
    """In the driver, note the variables that Snakemake will overwrite."""
    environ[USER_VALUES] = (
        json.dumps({name: environ.get(name) for name in _SET_BY_SNAKEMAKE}).encode().hex()
    )
    environ.pop(_JOB_VALUES, None)


def remember_job_values(environ: MutableMapping[str, str]) -> None:
    """At the top of a cluster job, note the scheduler's variables before the plugin drops them."""
    names = [n for n in environ if n.startswith(("SLURM_", "SRUN_")) or n == "TMPDIR"]
    environ.setdefault(_JOB_VALUES, json.dumps({n: environ[n] for n in names}).encode().hex())


def user_environment(environ: Mapping[str, str] = os.environ) -> dict[str, str]:
    restored: dict[str, str | None] = {**environ, SESSION: None}
    # The notes are in hexadecimal, which passes through any job script unharmed.
    for note in (USER_VALUES, _JOB_VALUES):
        restored |= json.loads(bytes.fromhex(environ.get(note, "")) or b"{}")
        restored[note] = None
    return {name: value for name, value in restored.items() if value is not None}


def with_variables(env: Mapping[str, str], variables: Mapping[str, str]) -> dict[str, str]:
    """`env` and the study's own variables, whose values may name others as `$NAME`."""
    merged = dict(env)
    for name, value in variables.items():
        merged[name] = Template(value).safe_substitute(merged)
    return merged


class Environments:
    """The user's environment with modules loaded, made once for each list of modules."""

    def __init__(self, work_folder: Path, *, mpi: bool) -> None:
        self._work_folder, self._mpi = work_folder, mpi
        self._made: dict[tuple[str, ...], dict[str, str]] = {}

    def __call__(self, modules: Sequence[str]) -> dict[str, str]:
        if tuple(modules) not in self._made:
            env = _load(modules, user_environment()) if modules else user_environment()
            if self._mpi:
                env["PATH"] = _path_with_mpi(env.get("PATH", os.defpath), self._work_folder)
            self._made[tuple(modules)] = env
        return self._made[tuple(modules)]


def _load(modules: Sequence[str], env: dict[str, str]) -> dict[str, str]:
    names = shlex.join(name for entry in modules for name in entry.split())
    tool = env.get("LMOD_CMD") or env.get("MODULES_CMD") or shutil.which("modulecmd")
    dump = [sys.executable, "-I", "-c", "import json,os;print();print(json.dumps({**os.environ}))"]
    if tool:
        load = f'code=$({shlex.quote(tool)} sh load {names}) && eval "$code"'
    else:
        # Under cron nothing has set the module system up, but a login shell does.
        load = f"type module >/dev/null 2>&1 || exit 127; module load {names}"
    shell = [shutil.which("bash") or "/bin/sh", "-c" if tool else "-lc"]
    script = f"{load} && exec {shlex.join(dump)}"
    done = subprocess.run([*shell, script], env=env, capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode == 127:
        raise InputError("neither Lmod nor Environment Modules is set up here", key="modules")
    complaint = " ".join(done.stderr.decode(errors="replace").split())
    # Environment Modules 3 exits 0 after an error.
    if done.returncode or "ERROR" in complaint:
        raise InputError(f"cannot load {names}: {complaint:.200}", key="modules")
    loaded: dict[str, str] = json.loads(done.stdout.splitlines()[-1])
    return loaded


def _path_with_mpi(path: str, work_folder: Path) -> str:
    """Puts the MPICH wheel of the `mpi` extra behind any MPI that the site has."""
    scripts = Path(sysconfig.get_path("scripts"))
    if not any(Path(sysconfig.get_path("platlib")).glob("mpich-*.dist-info")):
        return path
    others = os.pathsep.join(folder for folder in path.split(os.pathsep) if Path(folder) != scripts)
    site = {name: found for name in _MPI_PROGRAMS if (found := shutil.which(name, path=others))}
    if "mpiexec" not in site:
        return f"{path}{os.pathsep}{scripts}"
    if shutil.which("mpiexec", path=path) == site["mpiexec"]:
        return path
    # An activated environment comes first on the PATH, and its Python must stay there.
    forwards = work_folder / f"mpi-{os.urandom(4).hex()}"
    forwards.mkdir(parents=True)
    for name, program in site.items():
        (forwards / name).write_text(f'#!/bin/sh\nexec {shlex.quote(program)} "$@"\n')
        (forwards / name).chmod(0o755)
    return f"{forwards}{os.pathsep}{path}"
