"""A job's orders and its receipt: all that passes between the planner and the runner."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal


@dataclass
class Task:
    """One configuration, with everything filled in."""

    configuration: str
    factors: dict[str, Any]
    command: str
    hooks: dict[str, str] = field(default_factory=dict)
    """`setup`, `teardown`, `before_run` and `after_run`, where given."""
    env: dict[str, str] = field(default_factory=dict)
    modules: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    """Input files to write into the run's own folder, by name."""
    keep: list[str] = field(default_factory=list)
    """Files that the run writes and the journal keeps."""
    result_file: str = ""
    """Another, which a format reads. It may hold a `*`."""
    programs: list[str] = field(default_factory=list)
    """The files, or names on the PATH, whose checksum is recorded."""
    inputs: dict[str, str] = field(default_factory=dict)
    """The paths of the files that it names, by their labels in the journal."""
    outputs: list[str] = field(default_factory=list)
    """The labels of those that it is known to write."""
    signature: str | None = None
    """A digest of what a user's adapter made of it."""
    image: str | None = None
    container_args: str = ""
    spread: list[int] | None = None
    """The ranks and threads, where the launcher needs each rank's host."""
    provenance: dict[str, str] = field(default_factory=dict)
    expected_seconds: float | None = None
    rate: int = 1
    """What a second of it takes from the batch's `allowance`."""
    remedied: bool = False
    turn: str | None = None
    """What it is set up as, if not as its own configuration: a remedy's halves share a set-up."""


@dataclass
class Procedure:
    """How every task of an experiment is performed."""

    study_folder: str
    work_folder: str
    fresh_folder: bool = False
    mpi: bool = False
    records_mpi: bool = False
    warmup: int = 0
    timeout: float | None = None
    vitals: Literal["all", "at the ends", "none"] = "all"
    remedy: dict[str, Any] = field(default_factory=dict)
    hidden: dict[str, str] = field(default_factory=dict)
    """What the profile took from the environment. No record may hold these values."""
    secret: list[str] = field(default_factory=list)
    """Those of `hidden` that not even a run's own output may hold."""


@dataclass
class Batch:
    """The runs of one job: part or all of one block, in one allocation shape."""

    journal: str
    header: dict[str, Any]
    """The start of the journal file's header: experiment, recipe, system, campaign, invocation."""
    procedure: Procedure
    tasks: list[Task]
    block: int
    passes: list[tuple[int, list[int]]]
    """For each replicate, the tasks to run, in order."""
    halt_file: str
    """Made when the first runs all fail alike, so that the jobs still to come do not try."""
    retries: int = 0
    each_node: bool = False
    proven: bool = False
    """Whether a run of this experiment has ever exited 0 here."""
    time_limit: float | None = None
    own_job: bool = False
    """Whether the allocation was made for this batch alone."""
    allowance: float | None = None
    """Its share of the experiment's budget. It starts no run that would pass it, but its first."""

    def save(self, path: Path) -> None:
        path.touch(0o600 if self.procedure.hidden else 0o666)
        path.write_text(json.dumps(self, default=vars), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "Batch":
        saved = json.loads(path.read_text(encoding="utf-8"))
        tasks = [Task(**task) for task in saved["tasks"]]
        return cls(**saved | {"tasks": tasks, "procedure": Procedure(**saved["procedure"])})


@dataclass
class Receipt:
    ending: Literal["done", "out_of_time", "out_of_budget", "halted"]
    recorded: int

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "Receipt":
        return cls(**json.loads(path.read_text(encoding="utf-8")))
