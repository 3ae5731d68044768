"""Runs an experiment's `build`, and notes whether what it made is what it made before.

Many builds give other bytes each time, from the same sources. Those count as one program.
"""

import json
import shutil
import time
from collections.abc import Collection
from pathlib import Path

from varimap.design.base import Configuration
from varimap.measure import build_sources, building, notes
from varimap.measure.environment import with_variables
from varimap.measure.fingerprints import Fingerprints, Version, version
from varimap.measure.journal import Record
from varimap.measure.named_files import Finder
from varimap.measure.tasks import task_of
from varimap.run.digests import digest
from varimap.run.progress import ExperimentProgress
from varimap.tables.marks import program_of

Paths = dict[str, str]


def recorded_sources(progress: ExperimentProgress) -> dict[str, str]:
    """The digests of what this invocation's builds started from."""
    path = progress.session.paths.sources(progress.name)
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def build(progress: ExperimentProgress, configurations: Collection[Configuration]) -> None:
    if progress.experiment.build:
        _Build(progress, configurations).run()
    else:
        building.build(progress.workload, configurations)


class _Build:
    def __init__(
        self, progress: ExperimentProgress, configurations: Collection[Configuration]
    ) -> None:
        self.progress, self.configurations = progress, configurations
        self.workload, self.system = progress.workload, progress.site.system
        self.fingerprint = Fingerprints()
        self.folder = digest(self.workload.folder)

    def run(self) -> None:
        named, sources = self._named(), self._sources()
        self.before = before = _versions(named | sources)
        self.had = {label: self.fingerprint(path) for label, path in named.items()}
        building.build(self.workload, self.configurations)
        named |= self._named()
        after = _versions(named | sources)
        written = {label for label, now in after.items() if now and now != before.get(label)}
        written |= self.progress.notes.products
        self.products = {k: path for k, path in named.items() if k in written and after[k]}
        self.sources = {k: path for k, path in sources.items() if k not in written}
        self.source_digests = self._digests(self.sources)
        path = self.progress.session.paths.sources(self.progress.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(recorded_sources(self.progress) | self.source_digests))
        self._take_note()

    def _named(self) -> Paths:
        """The files that the runs name, and the programs that they find on the PATH."""
        found: Paths = {}
        for task in (task_of(self.workload, each) for each in self.configurations):
            env = with_variables(self.workload.environments(task.modules), task.env)
            for name in (each for each in task.programs if "/" not in each):
                found |= {name: path} if (path := shutil.which(name, path=env.get("PATH"))) else {}
            found |= task.inputs
        return found

    def _sources(self) -> Paths:
        workload = self.workload
        found: Paths = {}
        commands = {
            workload.fill("build", workload.launch_values(f)): f for f in self.configurations
        }
        for command, factors in commands.items():
            own = task_of(workload, factors).env
            finder = Finder(str(workload.folder), workload.user_environment, own)
            found |= build_sources.sources(command, finder)
        found = {k: path for k, path in found.items() if path != str(workload.study_file)}
        return {workload.mask(label): path for label, path in found.items()}

    def _digests(self, paths: Paths) -> dict[str, str]:
        return {label: found for label, path in paths.items() if (found := self.fingerprint(path))}

    def _take_note(self) -> None:
        built = self._digests(self.products)
        last = {label: self.progress.notes.last_build(label, self.system) for label in built}
        earlier = {label: self._earlier(label, last[label]) - {built[label]} for label in built}
        doubtful = [label for label in built if earlier[label]]
        unrepeatable = {k for k, note in last.items() if note and k in note["unrepeatable"]}
        idle = set()
        if set(doubtful) - unrepeatable:
            first, versions = built, _versions(self.products)
            time.sleep(1)  # many builds stamp the time in, to the second
            building.build(self.workload, self.configurations)
            built = self._digests(self.products)
            unrepeatable |= {label for label in built if built[label] != first.get(label)}
            idle = {k for k, now in _versions(self.products).items() if now == versions[k]}
            for label in unrepeatable - set(doubtful):
                earlier[label] = {first[label]}
        same = [
            [old, built[label]]
            for label in built
            if label in unrepeatable or self._is_explained(label, last[label], idle=label in idle)
            for old in sorted(earlier.get(label, ()))
        ]
        if any(not note or note["built"][k] != built.get(k) for k, note in last.items()):
            note: Record = {"system": self.system, "built": built, "sources": self.source_digests}
            note |= {"folder": self.folder, "unrepeatable": sorted(unrepeatable), "same": same}
            notes.write(self.progress.session.paths.journal, note)

    def _earlier(self, label: str, last: Record | None) -> set[str]:
        """The digests that it had, unless its sources have changed since."""
        if last:
            now = self.source_digests
            unchanged = all(now.get(name, old) == old for name, old in last["sources"].items())
            return {last["built"][label]} if unchanged else set()
        progress, names = self.progress, (f"file:{label}", program_of(f"file:{label}"))
        here = progress.editions.passes.get((self.system, progress.session.campaign))
        seen = [each for each in here.seen if each.good] if here else []
        if seen and self._was_outdated(label, seen[-1].started):
            return set()
        marks = [each.marks for each in seen]
        return {found for each in marks for name in names if (found := each.get(name))} | (
            {had} if marks and (had := self.had.get(label)) else set()
        )

    def _was_outdated(self, label: str, measured_at: float) -> bool:
        """With no note, only time stamps tell of an edit. A copy's own are all later."""
        stamps = {name: found[1] / 1e9 for name, found in self.before.items() if found}
        edited = any(stamps.get(name, 0) > measured_at for name in self.sources)
        return edited and label in stamps and stamps[label] <= measured_at

    def _is_explained(self, label: str, last: Record | None, *, idle: bool) -> bool:
        """Why else the same sources can give other bytes.

        A program often holds its folder's path. And where a second build did nothing, as with
        make, it is enough that the first had cause to run.
        """
        if last is None or not self.sources:
            return False
        touched = any(Path(path).stat().st_mtime > last["time"] for path in self.sources.values())
        return last["folder"] != self.folder or (idle and (touched or not self.had.get(label)))


def _versions(paths: Paths) -> dict[str, Version]:
    return {label: version(path) for label, path in paths.items()}
