"""One invocation of the workflow, frozen, so that every job works from the same study."""

import math
import os
import secrets
import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field

from varimap.measure import git
from varimap.measure.environment import SESSION
from varimap.measure.launchers import Shape
from varimap.run.paths import Paths
from varimap.run.request import Request
from varimap.study.loading import StudyFile

if TYPE_CHECKING:
    from varimap.design.jobs import Job


class ExperimentOutline(BaseModel):
    recipe: str | None = None
    """None for an experiment that was measured elsewhere."""
    builds: bool = False
    digest: str
    """Of all that its table depends on, the journal aside."""


class AnalysisOutline(BaseModel):
    settings: dict[str, Any]
    experiments: list[str]
    upstream: list[str]
    parts: int
    is_quick: bool
    code: str
    """A digest of a plug-in's file."""


class Outline(BaseModel):
    """What the rules need to know of a study that has passed its checks."""

    key: str = ""
    experiments: dict[str, ExperimentOutline] = {}
    analyses: dict[str, AnalysisOutline] = {}


class JobOutline(BaseModel):
    block: int
    shape: Shape
    runs: int
    seconds: float | None

    @classmethod
    def of(cls, job: "Job") -> "JobOutline":
        seconds = None if math.isnan(job.seconds) else job.seconds
        return cls(block=job.block, shape=job.shape, runs=job.runs, seconds=seconds)


class Session(BaseModel):
    id: str = Field(
        default_factory=lambda: f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
    )
    driver: int = Field(default_factory=os.getpid)
    name: str
    source: StudyFile
    request: Request
    campaign: str
    embedding: str = ""
    """Where another workflow imports it."""
    outline: Outline = Outline()
    pending: dict[str, list[JobOutline]] = {}
    """By experiment, the jobs that its first round is expected to have."""
    in_rounds: list[str] = []
    """The experiments whose first round may not be their last."""
    stale_or_drawn: list[str] = []
    """The experiments whose table is to be made again or, for a graph of the rules, all."""
    changed: dict[str, str] = {}
    """By experiment, what is no longer as it was in its runs. Only where nothing is measured."""

    @cached_property
    def paths(self) -> Paths:
        return Paths(self.request.workdir, self.name, self.id)

    @cached_property
    def git_state(self) -> dict[str, str | bool]:
        """Asked where runs are planned, as a compute node may have no git."""
        ours = self.paths.journal.parent, self.paths.results.parent
        return git.state(self.source.folder, [*ours, self.request.workdir / ".snakemake"])

    @property
    def file(self) -> Path:
        return self.paths.rounds / "session.json"

    @classmethod
    def announced(cls) -> list["Session"]:
        """In a job, the driver's sessions: one for each study that its workflow imports."""
        # In hexadecimal, as a path with spaces does not pass through every job script.
        files = map(
            os.fsdecode, filter(None, bytes.fromhex(os.environ.get(SESSION, "")).split(b"\0"))
        )
        return [cls.model_validate_json(Path(file).read_bytes()) for file in files]

    @classmethod
    def of_this_process(cls) -> list["Session"]:
        """Those that it started itself, and did not inherit from a workflow that started it."""
        return [each for each in cls.announced() if each.driver == os.getpid()]

    def announce(self) -> None:
        """Save it, and tell the Snakefile and the jobs where."""
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_text(self.model_dump_json(), encoding="utf-8")
        files = [each.file for each in (*self.of_this_process(), self)]
        os.environ[SESSION] = b"\0".join(map(bytes, files)).hex()

    @classmethod
    def of_file(cls, path: str) -> "Session":
        """In a job, the session among whose logs this file is."""
        place, sessions = Path(path).resolve(), cls.announced()
        return next(
            (s for s in sessions if place.is_relative_to(s.paths.logs.resolve())), sessions[0]
        )
