"""The digests that a run would be marked with if it were made now."""

import os
from collections.abc import Mapping
from functools import cache

from varimap.errors import InputError
from varimap.measure import signature
from varimap.measure.batch import Task
from varimap.measure.environment import with_variables
from varimap.measure.fingerprints import Fingerprints
from varimap.measure.named_files import Finder, is_of_the_node
from varimap.measure.tasks import task_of
from varimap.measure.workload import Factors, Workload
from varimap.tables.editions import Place
from varimap.tables.marks import PRESENT_CONDUCT


class Present:
    def __init__(self, workload: Workload, configurations: Mapping[str, Factors]) -> None:
        self.workload, self._configurations = workload, configurations
        self.task = cache(self._task)
        self._fingerprint = Fingerprints()
        self._search_path = cache(self._path_with)
        self.looked_at: set[str] = set()

    def _task(self, configuration: str) -> Task:
        return task_of(self.workload, self._configurations[configuration])

    def __call__(self, configuration: str, mark: str) -> str | None:
        """None where it cannot be told here, as for a file that is absent."""
        kind, _, name = mark.partition(":")
        workload = self.workload
        if path := self.path(configuration, mark):
            self.looked_at.add(path)
            read = self._fingerprint.of_program if kind == "program" else self._fingerprint
            return read(path)
        match kind:
            case "variable":
                return workload.variable_digests(workload.variables).get(name)
            case "command":
                return self.task(configuration).signature
            case "outline" if (task := self.task(configuration)).signature:
                return signature.outline(task.command, workload)
            case "launcher":
                return f"launcher {workload.site_launcher}"
            case "conduct":
                return PRESENT_CONDUCT
        return None

    def path(self, configuration: str, mark: str) -> str | None:
        kind, _, name = mark.partition(":")
        if kind == "file":
            return self.task(configuration).inputs.get(name)
        if kind == "source":
            finder = Finder(str(self.workload.folder), self.workload.user_environment, {})
            return next((each.path for each in finder.in_word(name)), None)
        if kind == "program" and (program := self._program(configuration, name)):
            task = self.task(configuration)
            search_path = self._search_path(tuple(task.modules), task.env.get("PATH"))
            return self._fingerprint.place(program, search_path)
        return None

    def is_of_the_node(self, configuration: str, mark: str) -> bool:
        path = self.path(configuration, mark) or ""
        return is_of_the_node(path) and not path.startswith(f"{self.workload.folder}/")

    def place(self, configuration: str, name: str) -> Place:
        task, program = self.task(configuration), self._program(configuration, name)
        # If the program no longer exists, its path is unknown. It is then compared only with other
        # runs of the same configuration.
        key = program or configuration
        if "/" not in key:
            key = f"{key} {task.modules} {task.env.get('PATH')}"
        return Place(key, self.is_of_the_node(configuration, f"program:{name}"))

    def _program(self, configuration: str, name: str) -> str | None:
        programs = reversed(self.task(configuration).programs)
        return next((each for each in programs if each.rpartition("/")[2] == name), None)

    def _path_with(self, modules: tuple[str, ...], own: str | None) -> str:
        try:
            env = self.workload.environments(modules)
        except InputError:
            return ""  # a journal can be analysed where its modules are not
        return with_variables(env, {"PATH": own} if own else {}).get("PATH", os.defpath)
