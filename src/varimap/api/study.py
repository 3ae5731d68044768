"""A study, planned, run and read from Python."""

import contextlib
import os
import subprocess
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import pandas as pd

from varimap.analyses.result import Result
from varimap.errors import InputError, unknown
from varimap.run.command_line import looking_request
from varimap.run.driver import new_session
from varimap.run.forecast import Forecast, forecast
from varimap.run.paths import Paths
from varimap.study.loading import StudyFile
from varimap.tables.beside import StoredBeside
from varimap.tables.runs import Runs

PathLike = str | os.PathLike[str]


class Study:
    """What a study file says. Its `measurements/` and `results/` lie in `workdir`."""

    def __init__(self, settings: Mapping[str, Any], *, workdir: PathLike = ".") -> None:
        """`settings` has the keys of a study file. Its paths start from `workdir`."""
        self._workdir = Path(workdir).resolve()
        self._source = StudyFile.of_settings(self._workdir / "study", settings)
        self._file: Path | None = None

    @classmethod
    def load(cls, path: PathLike, *, workdir: PathLike = ".") -> Self:
        """The file is read again for each `plan` and `run`."""
        study = cls.__new__(cls)
        study._workdir, study._file = Path(workdir).resolve(), Path(path).absolute()
        study._source = StudyFile.read(study._file)
        return study

    @property
    def name(self) -> str:
        return self._source.study.name

    @property
    def report(self) -> Path:
        return self._paths.report

    @property
    def _paths(self) -> Paths:
        return Paths(self._workdir, self.name, "")

    def plan(
        self, *options: str, campaign: str | None = None, retry_failed: bool = False
    ) -> Forecast:
        """Check it, and say what `run` would measure. `options` go to Snakemake."""
        self._read_again()
        with contextlib.chdir(self._workdir):
            request = looking_request(list(options), campaign, retry_failed=retry_failed)
        found = forecast(new_session(self._source, request))
        if found.obstacle:
            raise found.obstacle
        return found

    def run(
        self,
        *options: str,
        campaign: str | None = None,
        retry_failed: bool = False,
        measure: bool = True,
        same: bool = False,
    ) -> Path:
        """Do what `varimap run` does, and give the report's path. `options` go to Snakemake.

        If runs or analyses fail, it warns. Their results are there all the same.
        """
        self._read_again()
        flags = {"--retry-failed": retry_failed, "--no-measure": not measure, "--same": same}
        words = [flag for flag, wanted in flags.items() if wanted]
        words += [f"--campaign={campaign}"] if campaign is not None else []
        # In a process of its own, as Snakemake takes over the event loop, signals and output.
        command = [
            sys.executable,
            "-P",
            "-m",
            "varimap",
            "run",
            str(self._saved()),
            *words,
            *options,
        ]
        status, said = _echoed(command, self._workdir)
        problems = [line.removeprefix("varimap: ") for line in said if line.startswith("varimap: ")]
        if status and not (status == 1 and any(line.startswith("Report: ") for line in said)):
            raise InputError(" ".join(problems or said[-1:]))
        for line in problems:
            warnings.warn(line, stacklevel=2)
        return self.report

    def runs(self, experiment: str | None = None) -> pd.DataFrame:
        """Its runs table, which `analyse` takes as it is. A lone experiment need not be named."""
        names = list(self._source.study.experiments)
        name = names[0] if experiment is None and len(names) == 1 else str(experiment)
        if name not in names:
            raise InputError(unknown("experiment", name, names))
        if not self._paths.runs(name).exists():
            raise InputError(f"'{name}' has no runs table yet; run the study")
        return Runs.load(self._paths.runs(name)).as_frame()

    def vitals(self, experiment: str | None = None) -> pd.DataFrame:
        """What each run used, and what its node did meanwhile. Join it to `runs` by `run`."""
        vitals = StoredBeside(Path(self.runs(experiment).attrs["folder"])).get("vitals")
        if vitals is None:
            raise InputError("its runs have no vitals")
        return vitals

    @property
    def analyses(self) -> list[str]:
        """The names of those that have a result."""
        return sorted(path.parent.name for path in self._paths.results.glob("*/findings.json"))

    def result(self, analysis: str) -> Result:
        if analysis not in self.analyses:
            cause = unknown("analysis", analysis, self.analyses)
            raise InputError(cause if self.analyses else "there are no results yet; run the study")
        return Result.load(self._paths.result(analysis))

    def _read_again(self) -> None:
        if self._file:
            self._source = StudyFile.read(self._file)

    def _saved(self) -> Path:
        if self._file:
            return self._file
        path = self._paths.state / "study.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        folder = os.path.relpath(self._source.folder, path.parent.resolve())
        text = StudyFile.text_of(self._source.written | {"folder": folder})
        path.write_text(text, encoding="utf-8")
        return path

    def __repr__(self) -> str:
        return f"Study({self.name!r}, experiments: {', '.join(self._source.study.experiments)})"


def _echoed(command: list[str], folder: Path) -> tuple[int, list[str]]:
    """Its status and its lines. They are printed through Python, so that a notebook shows them."""
    said = []
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        assert process.stdout
        try:
            for line in process.stdout:
                said.append(line.rstrip("\n"))
                if not line.startswith("varimap: "):
                    print(line, end="", flush=True)
        except KeyboardInterrupt:
            process.terminate()
            raise
    return process.returncode, said
