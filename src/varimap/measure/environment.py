"""The environment that a benchmark gets: the user's and the scheduler's, not Snakemake's."""

import hashlib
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
from varimap.measure import scheduler

SESSION = "VARIMAP_SESSION"
USER_VALUES = "VARIMAP_USER_VALUES"
_JOB_VALUES = "VARIMAP_JOB_VALUES"
_PYTHON = "VARIMAP_PYTHON"  # for profiles/generic/submit.sh
_WHEEL = "VARIMAP_MPI_WHEEL"  # a job in a conda environment cannot look for it
_THREAD_COUNTS = ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")
_SET_BY_SNAKEMAKE = [f"{library}_NUM_THREADS" for library in _THREAD_COUNTS]
_SET_BY_SNAKEMAKE += ["VECLIB_MAXIMUM_THREADS", "TMPDIR", "TMP", "TEMPDIR", "TEMP"]
# With `--sdm conda`, probes and builds are made by a job that has our environment activated.
_SET_BY_SNAKEMAKE += ["PATH", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "CONDA_SHLVL"]
_SET_BY_SNAKEMAKE += ["PYTHONPATH", "R_LIBS", "PERL5LIB", "PERLLIB"]
_SLURM = ("SLURM_", "SRUN_")
_MPI_PROGRAMS = ("mpiexec", "mpirun", "mpicc", "mpicxx", "mpic++")
_LOADED = "varimap-environment"


def _note(values: Mapping[str, str | None]) -> str:
    """In hexadecimal, which passes through any job script unharmed."""
    return json.dumps(values).encode().hex()


def remember_user_values(environ: MutableMapping[str, str]) -> None:
    """In the driver, note the variables that Snakemake will overwrite."""
    environ[USER_VALUES] = _note({name: environ.get(name) for name in _SET_BY_SNAKEMAKE})
    environ[_PYTHON], environ[_WHEEL] = sys.executable, _wheel_folder()
    environ.pop(_JOB_VALUES, None)


def remember_job_values(environ: MutableMapping[str, str]) -> None:
    """At the top of a cluster job, note the scheduler's variables before the plugin drops them."""
    names = [name for name in environ if name.startswith(_SLURM) or name == "TMPDIR"]
    environ.setdefault(_JOB_VALUES, _note({name: environ[name] for name in names}))


def enter_allocation(command: Sequence[str]) -> None:
    """Under `salloc`, become this command on an allocated node: never measure the login node."""
    if way_in := scheduler.way_in(os.environ):
        allocation = {name: v for name, v in os.environ.items() if name.startswith(_SLURM)}
        os.execvpe(way_in[0], [*way_in, *command], {**os.environ, _JOB_VALUES: _note(allocation)})


def user_environment(environ: Mapping[str, str] = os.environ) -> dict[str, str]:
    restored: dict[str, str | None] = {**environ, **dict.fromkeys((SESSION, _PYTHON, _WHEEL))}
    if _JOB_VALUES in environ:
        restored |= dict.fromkeys(name for name in environ if name.startswith(_SLURM))
    for note in (USER_VALUES, _JOB_VALUES):
        restored |= json.loads(bytes.fromhex(environ.get(note, "")) or b"{}")
        restored[note] = None
    if "SLURM_STEP_ID" in environ:
        # In a step, as under `srun --pty`, srun would wait for its cores and take its binding.
        restored |= dict.fromkeys(name for name in environ if name.startswith("SLURM_CPU_BIND"))
        restored["SLURM_OVERLAP"] = "1"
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
            if wheel := os.environ.get(_WHEEL) or _wheel_folder():
                env["PATH"] = _wheel_last(env, wheel, self._work_folder, wanted=self._mpi)
            self._made[tuple(modules)] = env
        return self._made[tuple(modules)]


def _load(modules: Sequence[str], env: dict[str, str]) -> dict[str, str]:
    names = shlex.join(name for entry in modules for name in entry.split())
    path = env.get("PATH", os.defpath)
    tool = env.get("LMOD_CMD") or env.get("MODULES_CMD") or shutil.which("modulecmd", path=path)
    if tool:
        load = f'code=$({shlex.quote(tool)} sh load {names}) && eval "$code"'
    else:
        # Under cron nothing has set the module system up. A login shell does, but resets the PATH.
        load = "type module >/dev/null 2>&1 || exit 127; "
        load += f'PATH={shlex.quote(path)}:"$PATH"; module load {names}'
    shell = [shutil.which("bash") or "/bin/sh", "-c" if tool else "-lc"]
    # The environment is printed by `env` and not by Python, which a module's own libpython could
    # break.
    script = f"{load} && printf {_LOADED} && exec /usr/bin/env -0"
    done = subprocess.run([*shell, script], env=env, capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode == 127:
        raise InputError("neither Lmod nor Environment Modules is set up here", key="modules")
    complaint = " ".join(done.stderr.decode(errors="replace").split())
    # Environment Modules 3 exits 0 after an error.
    if done.returncode or ":ERROR:" in complaint:
        raise InputError(f"cannot load {names}: {complaint:.200}", key="modules")
    entries = os.fsdecode(done.stdout).partition(_LOADED)[2].split("\0")
    return {name: value for name, _, value in (e.partition("=") for e in entries) if name}


def _wheel_folder() -> str:
    """Where the MPICH wheel of the `mpi` extra has its programs, if it is installed."""
    installed = any(Path(sysconfig.get_path("platlib")).glob("mpich-*.dist-info"))
    return sysconfig.get_path("scripts") if installed else ""


def _wheel_last(env: Mapping[str, str], wheel: str, work_folder: Path, *, wanted: bool) -> str:
    """A PATH on which the wheel is found only if the site has no MPI."""
    path = env.get("PATH", os.defpath)
    folders = path.split(os.pathsep)
    others = [each for each in folders if os.path.realpath(each) != os.path.realpath(wheel)]
    site = {name: shutil.which(name, path=os.pathsep.join(others)) for name in _MPI_PROGRAMS}
    if not any(site.values()) and "CRAYPE_VERSION" not in env:
        return f"{path}{os.pathsep}{wheel}" if wanted and others == folders else path
    if all(shutil.which(name, path=path) == found for name, found in site.items()):
        return path
    # An activated environment comes first on the PATH, and its Python must stay there.
    site["mpiexec"] = site["mpiexec"] or site["mpirun"]
    forwards = work_folder / f"mpi-{hashlib.sha256(repr(site).encode()).hexdigest()[:12]}"
    forwards.mkdir(parents=True, exist_ok=True)
    for name, program in site.items():
        refusal = f"echo 'the MPI of this site has no {name}' >&2; exit 127"
        action = f'exec {shlex.quote(program)} "$@"' if program else refusal
        if not (forwards / name).exists():
            draft = forwards / f".{os.urandom(6).hex()}"
            draft.write_text(f"#!/bin/sh\n{action}\n")
            draft.chmod(0o755)
            draft.replace(forwards / name)
    return f"{forwards}{os.pathsep}{path}"
