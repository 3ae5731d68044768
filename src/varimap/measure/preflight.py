"""Finds, before anything runs, what would make every run fail or mislead."""

import contextlib
import os
import shutil
from collections.abc import Iterable, Mapping
from typing import Any

from varimap.errors import InputError, under
from varimap.measure import containers, shell
from varimap.measure.building import compiler
from varimap.measure.environment import with_variables
from varimap.measure.launchers import LAYOUT_NAMES
from varimap.measure.programs import first_program
from varimap.measure.workload import HOOKS, Factors, Workload
from varimap.study.units import KINDS, quantity

_MPI_HINT = "; load an MPI module, or install varimap's `mpi` extra"


def check_definition(workload: Workload) -> None:
    """What is wrong wherever the study runs."""
    experiment = workload.experiment
    workload.check_settings()
    _check_units(workload)
    if experiment.each_node and workload.mpi:
        raise InputError("it runs one copy a node, so it cannot use a launcher", key="each_node")
    for key in ("launcher", "launcher_args", "record_mpi"):
        if getattr(experiment, key) and not workload.mpi:
            raise InputError("nothing uses it; put {launcher} in the command", key=key)
    for name in ("launcher", "study_dir"):
        if name in (*workload.factors, *workload.options, *workload.derived):
            raise InputError(f"{{{name}}} is built in; choose another name", key=f"factors.{name}")
    if "build" not in workload.templates:
        return
    reaching_runs = workload.used_names(without="build")
    for name in workload.templates["build"].names - reaching_runs:
        sources = workload.derived[name].names if name in workload.derived else [name]
        varies = set(sources) & set(workload.factors) - reaching_runs
        if varies and not workload.is_setting(name):
            raise InputError(
                f"it is built for each {name}, but every run would start the last build; "
                f"put {{{min(varies)}}} in the program's name, here and in the command",
                key="build",
            )


def _check_units(workload: Workload) -> None:
    """A benchmark sees plain numbers, so it could not tell 5min from 300 bytes."""
    experiment = workload.experiment
    for name, unit in (workload.benchmark.units if workload.benchmark else {}).items():
        if name in experiment.factors:
            key, given = f"factors.{name}", experiment.factors[name].base_unit
        else:
            found = quantity(str(experiment.options.get(name)))
            key, given = f"options.{name}", found.unit if found else ""
        if given and unit in KINDS and given != unit:
            raise InputError(f"expected a {KINDS[unit]}, not a {KINDS[given]}", key=key)


def check_machine(workload: Workload, configurations: Iterable[Factors]) -> None:
    """That the modules, programs and nodes for these configurations are to be had."""
    names = _names_that_choose_programs(workload)
    relevant = [name for name in workload.factors if name in names]
    seen, looked_for = set(), set()
    for factors in configurations:
        if (key := tuple(factors[name] for name in relevant)) in seen:
            continue
        seen.add(key)
        values = workload.launch_values(factors)
        _check_allocation(workload, workload.shape(workload.values(factors)).nodes or 1)
        with under("command"):
            shell.check_waits(workload.bare_command(values))
        modules = workload.modules(values)
        env = workload.environments(modules)
        if "env.PATH" in workload.templates:
            env = with_variables(env, {"PATH": workload.fill("env.PATH", values)})
        for study_key, program in _needed(workload, values, env).items():
            if program and (wanted := (program, env.get("PATH"))) not in looked_for:
                looked_for.add(wanted)
                _require(workload, program, env, study_key)
        if (image := workload.image(values)) and not image.is_file():
            cause = f"there is no image file {image}; `apptainer pull` or `build` makes one"
            raise InputError(cause, key="container")


def _names_that_choose_programs(workload: Workload) -> set[str]:
    """Those that can change which programs and nodes are needed, as a mere argument cannot."""
    names = {"program", "test", "benchmark", *LAYOUT_NAMES[: 4 if workload.mpi else 3]}
    for key, template in workload.templates.items():
        if key in ("command", "build", "launcher", *HOOKS):
            program = first_program(template.text.replace("{launcher}", "")) or ""
            names |= {name for name in template.names if f"{{{name}}}" in program}
        elif key.startswith(("modules.", "env.PATH", "container.image", "options.")):
            names |= template.names
    for name, expression in reversed(workload.derived.items()):
        names |= set(expression.names) if name in names else set()
    return names


def _check_allocation(workload: Workload, nodes: int) -> None:
    if 0 < len(workload.site.allocation) < nodes:
        cause = (
            f"a run needs {nodes} nodes, but this allocation has {len(workload.site.allocation)}"
        )
        raise InputError(cause, key="factors.nodes")


def _needed(
    workload: Workload, values: Mapping[str, Any], env: Mapping[str, str]
) -> dict[str, str | None]:
    experiment, benchmark = workload.experiment, workload.benchmark
    needed = {"build": first_program(workload.fill("build", values))}
    if workload.mpi:
        needed["launcher"] = first_program(values["launcher"])
    if experiment.record_mpi and not experiment.container:
        needed["record_mpi"] = compiler(env, mpi=True)[0]
    if experiment.container:
        needed["container"] = containers.runtime(env)
    elif benchmark and benchmark.probe:
        needed["benchmark"] = compiler(env, mpi=workload.mpi)[0]
    else:
        needed["benchmark" if benchmark else "command"] = first_program(
            workload.bare_command(values)
        )
    # A path may be made by an earlier step, or be one of the run's own files.
    made_earlier = bool(experiment.build)
    for key in ("setup", "before_run", "benchmark", "command", "after_run", "teardown"):
        program = needed.get(key) or first_program(workload.fill(key, values)) or ""
        own = os.path.normpath(program) in map(os.path.normpath, experiment.files)
        needed[key] = None if own or (made_earlier and "/" in program) else program
        made_earlier |= key in workload.templates
    return needed


def _require(workload: Workload, program: str, env: Mapping[str, str], key: str) -> None:
    path = workload.folder / program
    if "/" in program:
        if not path.is_file():
            raise InputError(f"there is no program {program} in {workload.folder}", key=key)
        if not os.access(path, os.X_OK):
            raise InputError(f"{program} is not executable; try chmod +x", key=key)
        # The shell would say only that the script is "not found".
        with contextlib.suppress(OSError), path.open("rb") as script:
            if (first := script.readline(200)).startswith(b"#!") and first.endswith(b"\r\n"):
                raise InputError(f"{program} has Windows line ends; try dos2unix", key=key)
    elif f"BASH_FUNC_{program}%%" in env:
        return
    elif not shutil.which(program, path=env.get("PATH", os.defpath)):
        hints = {"mpicc": _MPI_HINT, "mpiexec": _MPI_HINT, "cc": "; probes need a C compiler"}
        hints["module"] = "; list modules under `modules`"
        hints["apptainer"] = ", nor is 'singularity'"
        hint = f"; write ./{program}" if path.is_file() else hints.get(program, "")
        raise InputError(f"the program '{program}' is not on the PATH{hint}", key=key)
