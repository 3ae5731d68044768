"""The steps of an analysis, each as a job."""

import json
import shutil
from pathlib import Path

from varimap.analyses import steps
from varimap.analyses.base import Inputs
from varimap.analyses.folder import Folder
from varimap.analyses.registry import find_analysis
from varimap.analyses.results import Results
from varimap.pipeline.jobs import TRIES
from varimap.pipeline.session import Session
from varimap.tables.runs import Runs


class Steps:
    def __init__(self, session: Session, name: str, attempt: int) -> None:
        self.session, self.name, self.attempt = session, name, attempt
        self.outline = session.outline.analyses[name]
        self.analysis = find_analysis(self.outline.settings)
        self.folder = Folder(session.paths.results / name)

    def fit_part(self, part: int) -> None:
        folder = self._part_folder(part)
        shutil.rmtree(folder.path, ignore_errors=True)
        results = self._killed() or steps.fit_part(self._inputs(), folder, part, self.outline.parts)
        _save(results, self._outcome(f"part-{part}"))

    def fit(self) -> None:
        self._outcome("made").unlink(missing_ok=True)
        shutil.rmtree(self.folder.path, ignore_errors=True)
        self.folder.private.mkdir(parents=True)
        for part in map(self._part_folder, range(self.outline.parts)):
            if part.path.exists():
                shutil.copytree(part.path, self.folder.path, dirs_exist_ok=True)
        shares = [self._load(f"part-{part}") for part in range(self.outline.parts)]
        so_far = steps.worst_of(self.analysis, shares)
        _save(
            self._killed() or steps.fit(self._inputs(), self.folder, so_far), self._outcome("fit")
        )

    def cross_validate(self) -> None:
        results = self._killed() or steps.cross_validate(
            self._inputs(), self.folder, self._load("fit")
        )
        _save(results, self._outcome("cross_validate"))

    def plot(self) -> None:
        folder = self.folder.path
        for old in (*folder.glob("*.png"), *folder.glob("*.pdf")):
            old.unlink()
        so_far = self._load("cross_validate" if self.outline.cross_validates else "fit")
        results = self._killed() or steps.plot(self.analysis, self.folder, so_far)
        files = [str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()]
        _save(results, self.session.paths.findings(self.name))
        self._outcome("made").write_text(
            json.dumps({"failed": results.status == "failed", "files": files})
        )

    def _inputs(self) -> Inputs:
        paths = self.session.paths
        tables = {name: Runs.load(paths.runs(name)) for name in self.outline.experiments}
        upstream = {name: Folder(paths.results / name) for name in self.outline.upstream}
        source = self.session.source
        return Inputs(self.analysis, tables, source.study.seed, upstream, source, paths.results)

    def _killed(self) -> Results | None:
        if self.attempt < TRIES:
            return None
        cause = "The analysis failed: its job was killed twice, perhaps for want of memory or time."
        return steps.blank(self.analysis).model_copy(
            update={"status": "failed", "warnings": [cause]}
        )

    def _part_folder(self, part: int) -> Folder:
        return Folder(self.session.paths.step(self.name, f"part-{part}"))

    def _outcome(self, step: str) -> Path:
        return self.session.paths.step(self.name, f"{step}.json")

    def _load(self, step: str) -> Results:
        return Results.model_validate_json(self._outcome(step).read_bytes())


def _save(results: Results, path: Path) -> None:
    path.write_text(results.model_dump_json(indent=1), encoding="utf-8")
