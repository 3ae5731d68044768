"""The step that writes the report."""

import shutil

from varimap.counting import counted
from varimap.report.page import write_report
from varimap.run.session import Session
from varimap.run.staleness import Collected
from varimap.run.verdict import halts


def write(session: Session) -> None:
    paths, outline = session.paths, session.outline
    experiments = {name: paths.results / name for name in outline.experiments}
    analyses = {name: paths.results / name for name in outline.analyses}
    gaps = {name: _gaps(session, name) for name in experiments}
    try:
        screen = write_report(
            paths.report, session.name, experiments, analyses, session.source.text, gaps
        )
    except OSError as error:
        cause = f"varimap: cannot write the report: {error.strerror}\n"
        (paths.logs / "report.log").write_text(cause, encoding="utf-8")
        raise
    paths.first_screen.write_text(screen.model_dump_json(), encoding="utf-8")
    # Remove the results of experiments and analyses that are no longer in the study.
    for ours in (*paths.results.glob("*/runs.parquet"), *paths.results.glob("*/findings.json")):
        if (name := ours.parent.name) not in experiments | analyses:
            shutil.rmtree(ours.parent)
            shutil.rmtree(paths.step(name, ""), ignore_errors=True)


def _gaps(session: Session, experiment: str) -> list[str]:
    collected = Collected.of(session, experiment)
    stops = [f"Measuring stopped early: {cause}." for cause in halts(session, experiment)]
    planned = collected.runs + collected.missing
    missing = f"Of {counted(planned, 'planned run')}, {collected.missing:,} were not made."
    return [*stops, *[missing] * bool(collected.missing), *collected.damage]
