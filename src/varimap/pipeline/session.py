"""One invocation of the workflow, frozen, so that every job works from the same study."""

import math
import os
import secrets
import time
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field

from varimap.measure.environment import SESSION
from varimap.measure.launchers import Shape
from varimap.pipeline.paths import Paths
from varimap.pipeline.request import Request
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
    cross_validates: bool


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
    name: str
    source: StudyFile
    request: Request
    campaign: str
    embedding: str = ""
    """Where another workflow imports it."""
    outline: Outline = Outline()
    pending: dict[str, list[JobOutline]] = {}
    """By experiment, the jobs that its first round is expected to have."""
    changed: dict[str, str] = {}
    """By experiment, what is no longer as it was in its runs. Only where nothing is measured."""

    @cached_property
    def paths(self) -> Paths:
        return Paths(self.request.workdir, self.name, self.id)

    @property
    def file(self) -> Path:
        return self.paths.rounds / "session.json"

    def save(self) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def announced(cls) -> list["Session"]:
        """In a job, the driver's sessions: one for each study that its workflow imports."""
        # In hexadecimal, as a path with spaces does not pass through every job script.
        files = map(os.fsdecode, bytes.fromhex(os.environ[SESSION]).split(b"\0"))
        return [cls.model_validate_json(Path(file).read_bytes()) for file in files]

    @classmethod
    def of_file(cls, path: str) -> "Session":
        """In a job, the session among whose logs this file is."""
        place, sessions = Path(path).resolve(), cls.announced()
        return next(
            (s for s in sessions if place.is_relative_to(s.paths.logs.resolve())), sessions[0]
        )


def announce(sessions: Iterable[Session]) -> None:
    os.environ[SESSION] = b"\0".join(bytes(each.file) for each in sessions).hex()
