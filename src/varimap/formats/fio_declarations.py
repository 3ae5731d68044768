"""The lines in which fio lists its jobs before it starts them, on one host or on several."""

import re
from dataclasses import dataclass, field

from varimap.formats.base import Row
from varimap.formats.fio_jobs import common
from varimap.formats.text import binary_size, known

_LINE = re.compile(
    r"(?:<(?P<host>[^<>\s]+)> )?(?:(?P<name>.+): \(g=(?P<group>\d{1,9})\): rw=(?P<rw>\w+), "
    r"bs=(?P<bs>.*), ioengine=(?P<ioengine>\S+), iodepth=(?P<iodepth>\d{1,9})"
    r"|(?P<more>\.\.\.)\s*$|Starting (?P<started>\d{1,9} .*))"
)


@dataclass
class Declared:
    name: str
    group: int
    settings: Row
    cloned: bool = False


@dataclass
class Launch:
    hosts: dict[str, list[Declared]] = field(default_factory=dict)
    """With `--client`, each server's jobs; otherwise the host is empty."""
    processes: list[int] = field(default_factory=list)
    """How many each fio started."""
    _started: set[str] = field(default_factory=set)

    def hear(self, line: str) -> bool:
        """Whether `line` declares a job. The first after a start begins a new launch."""
        if not (found := _LINE.match(line)):
            return False
        host = found["host"] or ""
        if found["started"]:
            self.processes.append(sum(map(int, re.findall(r"\d{1,9}", found["started"]))))
            self._started.add(host)
        elif found["more"]:
            for job in self.hosts.get(host, [])[-1:]:
                job.cloned = True
        else:
            if host in self._started:
                self.hosts, self.processes, self._started = {}, [], set()
            job = Declared(found["name"], int(found["group"]), _settings(found))
            self.hosts.setdefault(host, []).append(job)
        return bool(found["name"])

    def members(self, name: str, group: int, reported: set[str]) -> list[Declared]:
        """The jobs in a result. With `group_reporting`, those that follow it and have no result."""
        members = []
        for declared in self.hosts.values():
            jobs = [job for job in declared if job.group == group]
            _mend_names(jobs, name, reported)
            within = False
            for job in jobs:
                within = job.name == name or (within and job.name not in reported)
                members += [job] * within
        return members


def _mend_names(jobs: list[Declared], name: str, reported: set[str]) -> None:
    """A launch's first line may follow straight on from the last of one that was cut short."""
    exact = [job.settings for job in jobs if job.name == name]
    for job in jobs:
        if job.name.endswith(name) and job.name not in reported and exact in ([], [job.settings]):
            job.name = name


def described(members: list[Declared]) -> Row:
    """The settings that all these jobs had, and their names."""
    names = "+".join(dict.fromkeys(job.name for job in members))
    return common([job.settings for job in members]) | known(job=names or None)


def _settings(declared: re.Match[str]) -> Row:
    """A block size is given for reads, writes and trims, each as a range."""
    sizes = re.findall(r"[\d.]+\w*", declared["bs"])
    reads, writes = sizes[:2], sizes[2:4]
    rw = declared["rw"]
    used = reads if "read" in rw else writes if "write" in rw else reads + writes
    bs = binary_size(used[0]) if len(set(used)) == 1 else "-".join(dict.fromkeys(used))
    return known(
        rw=rw, bs=bs or None, ioengine=declared["ioengine"], iodepth=int(declared["iodepth"])
    )
