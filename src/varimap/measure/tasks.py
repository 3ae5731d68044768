"""One configuration as the runner takes it: its whole command line, hooks, files and variables."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from varimap.benchmarks.base import Benchmark
from varimap.measure import (
    containers,
    identity,
    launchers,
    mpi_recording,
    programs,
    shell,
    signature,
)
from varimap.measure.batch import Task
from varimap.measure.named_files import Finder
from varimap.measure.workload import HOOKS, Factors, Workload
from varimap.study.remedy import SWITCH
from varimap.study.templates import Verbatim

Values = Mapping[str, Any]


def task_of(workload: Workload, factors: Factors) -> Task:
    experiment, values = workload.experiment, workload.launch_values(factors)
    adapter = workload.adapter(values) if workload.benchmark else None
    files = {_name_in_run(n): workload.fill(f"files.{n}", values) for n in experiment.files}
    keep = sorted({workload.fill(f"metrics.{n}.file", values) for n in experiment.metrics} - {""})
    result_file = workload.fill("format.file", values)
    own_files = [*files, *keep, *([result_file] if result_file else [])]
    bare, image = workload.bare_command(values), workload.image(values)
    found = [str(path) for _, path in programs.local_programs(bare, workload.folder, own_files)]
    if image:
        found.append(str(image))
    else:
        found += programs.on_the_path(bare)
    task = Task(
        configuration=identity.configuration_id(workload.recipe, factors),
        factors=dict(factors),
        command=_command(workload, values, bare, own_files),
        hooks=_hooks(workload, values, adapter, own_files),
        env=variables_of(workload, factors),
        modules=workload.modules(values),
        files=files,
        keep=keep,
        result_file=result_file,
        programs=found,
        image=str(image) if image else None,
        container_args=workload.fill("container.args", values),
        provenance=dict(adapter.provenance()) if adapter and not image else {},
    )
    if experiment.remedy:
        task.remedied = factors[SWITCH] is True
        task.turn = identity.configuration_id(workload.recipe, {**factors, SWITCH: False})
        if task.remedied and experiment.remedy.command:
            task.hooks["remedy"] = _placed(workload, workload.fill("remedy", values), own_files)
    if workload.mpi and "launcher" not in workload.templates:
        task.env = launchers.mpiexec_variables(values["launcher"]) | task.env
        if launchers.HOSTS in values["launcher"]:
            task.spread = [values["ranks"], values["threads"]]
    _name_files(workload, task, _placed(workload, bare, own_files))
    if adapter and workload.has_own_adapter:
        task.signature = signature.of_adapter(adapter, workload)
    return task


def _name_files(workload: Workload, task: Task, command: str) -> None:
    finder = Finder(str(workload.folder), workload.user_environment, task.env)
    place = None if workload.procedure.fresh_folder else ""
    named = [
        *finder.in_line(command, place),
        *finder.in_line(task.hooks.get("setup", "")),
        *finder.in_line(task.hooks.get("before_run", ""), place),
        *(each for value in task.env.values() for each in finder.in_word(value, place)),
    ]
    for text in task.files.values():
        paths = re.findall(r"""(?<![\w./:])/[^\s"',;()]+""", text)
        named += (each for path in paths for each in finder.in_word(path))
    written = {each.label for each in named if each.written}
    written |= {each.label for name in task.keep for each in finder.in_word(name, place)}
    # A teardown runs after the last record, so no record can show which files it writes.
    torn_down = finder.in_line(task.hooks.get("teardown", ""))
    written |= {each.label for each in torn_down if each.written}
    for label, path, _ in named:
        if label in written:
            task.outputs += {workload.mask(label)} - set(task.outputs)
        elif path != str(workload.study_file) and not path.startswith(f"{workload.scratch}/"):
            task.inputs[workload.mask(label)] = path


def _placed(workload: Workload, command: str, own_files: Sequence[str]) -> str:
    fresh = workload.procedure.fresh_folder
    return programs.anchored(command, workload.folder, own_files) if fresh else command


def _command(workload: Workload, values: Values, bare: str, own_files: Sequence[str]) -> str:
    entry = ""
    if image := workload.image(values):
        folders = [workload.folder]
        if workload.procedure.fresh_folder or workload.procedure.records_mpi:
            folders.append(Path(workload.procedure.work_folder))
        env = workload.environments(workload.modules(values))
        entry = containers.entry(image, workload.fill("container.args", values), folders, env)
    if not workload.mpi:
        line = _placed(workload, bare, own_files)
        return f"{entry} {shell.in_image(line)}" if entry else line
    # The launcher goes outside the container. Inside, it would start N separate copies, not N
    # ranks.
    words = [values["launcher"], entry, _recorder(workload, values)]
    launcher = Verbatim(" ".join(filter(None, words)))
    if workload.benchmark:
        return f"{launcher} {_placed(workload, bare, own_files)}"
    line = workload.fill("command", {**values, "launcher": launcher}).strip()
    return _placed(workload, line, own_files)


def _recorder(workload: Workload, values: Values) -> str:
    if not (recording := workload.experiment.record_mpi):
        return ""
    wrapper = workload.probe_program(mpi_recording.LIBRARY, values)
    folder = shlex.quote(workload.procedure.work_folder)
    return f'{wrapper} {folder}/"$VARIMAP_RUN"{mpi_recording.SUFFIX} {recording.calls}'


def _hooks(
    workload: Workload, values: Values, adapter: Benchmark | None, own_files: Sequence[str]
) -> dict[str, str]:
    hooks = {hook: workload.fill(hook, values) for hook in HOOKS if hook in workload.templates}
    for hook in hooks.keys() & {"before_run", "after_run"}:
        hooks[hook] = _placed(workload, hooks[hook], own_files)
    for hook, own in (adapter.hooks() if adapter else {}).items():
        # The user's hook runs before the adapter's. The adapter's clean-up runs even if the user's
        # fails.
        joint = "&&" if hook == "before_run" else "|| failed=$?;"
        joined = f"({hooks.get(hook)}\n) {joint} ({own}) && exit ${{failed:-0}}"
        hooks[hook] = joined if hook in hooks else own
    return hooks


def variables_of(workload: Workload, factors: Factors) -> dict[str, str]:
    """Those that the study sets for its program."""
    values = workload.values(factors)
    threads = workload.shape(values).threads
    values = workload.with_counts(values)
    adapter = workload.adapter(values) if workload.benchmark else None
    env = {"OMP_NUM_THREADS": str(threads)} if threads else {}
    env |= {k: v.replace("$", "$$") for k, v in (adapter.environment() if adapter else {}).items()}
    return env | {name: workload.fill(f"env.{name}", values) for name in workload.experiment.env}


def _name_in_run(template: str) -> str:
    """A template keeps its path below the study's folder, and otherwise only its name."""
    name = os.path.normpath(template)
    return Path(name).name if name.startswith(("/", "../")) else name
