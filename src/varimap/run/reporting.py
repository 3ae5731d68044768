"""The step that writes the report."""

import shutil

from varimap.report.page import write_report
from varimap.run.session import Session


def write(session: Session) -> None:
    paths, outline = session.paths, session.outline
    experiments = {name: paths.results / name for name in outline.experiments}
    analyses = {name: paths.results / name for name in outline.analyses}
    screen = write_report(paths.report, session.name, experiments, analyses, session.source.text)
    paths.first_screen.write_text(screen.model_dump_json(), encoding="utf-8")
    # Remove the results of experiments and analyses that are no longer in the study.
    for ours in (*paths.results.glob("*/runs.parquet"), *paths.results.glob("*/findings.json")):
        if (name := ours.parent.name) not in experiments | analyses:
            shutil.rmtree(ours.parent)
            shutil.rmtree(paths.step(name, ""), ignore_errors=True)
