"""Keeps acknowledged changes as notes in the journal's folder, beside the runs."""

from varimap.analyses.alarms import Alarm
from varimap.measure import notes
from varimap.run.session import Session


def record(session: Session, alarms: list[tuple[str, Alarm]], why: str) -> None:
    """Each alarm comes with its suite: an experiment's name, perhaps followed by a system's."""
    changes = [
        {"experiment": suite.partition(" ")[0], **alarm._replace(why=why)._asdict()}
        for suite, alarm in alarms
    ]
    note = {"system": session.request.site.system, "acknowledged": changes}
    notes.write(session.paths.journal, note)


def acknowledged(session: Session, suite: str) -> list[Alarm]:
    """The oldest first."""
    return [
        Alarm(*(change[name] for name in Alarm._fields))
        for note in notes.Notes(session.paths.journal).all
        for change in note.get("acknowledged", ())
        if change["experiment"] == suite.partition(" ")[0]
    ]
