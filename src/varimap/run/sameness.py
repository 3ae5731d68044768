"""Whether a campaign's runs are runs of what the study would run now."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from varimap.measure import notes
from varimap.measure.hardware import CLUSTER, Hardware
from varimap.measure.journal import Record
from varimap.run.progress import ExperimentProgress
from varimap.run.session import Session
from varimap.tables.editions import Pass, Sighting
from varimap.tables.machines import Machines
from varimap.tables.runs import APART

_MOST_NAMED = 4


class Change(NamedTuple):
    what: str
    digests: tuple[str, ...] = ()
    machines: tuple[Hardware, ...] = ()


def changes(progress: ExperimentProgress, *, due: bool, building: bool = False) -> list[Change]:
    """`due`: whether runs are to be made. `building`: whether a build is still to come."""
    session, present = progress.session, progress.present
    machines = Machines(progress.ledger, progress.site.system, progress.notes)
    if other := _other_machine(progress, machines, due=due):
        return [other]
    here = progress.editions.passes.get((progress.site.system, session.campaign))
    if here is None:
        return []
    found = []
    for (mark, _), (recorded, sighting) in here.newest(here.seen).items():
        if _can_tell(progress, mark, sighting, machines, due=due):
            now = present(sighting.configuration, mark)
            if now and here.canon(now) != recorded and not _is_ours(progress, mark, now, building):
                found.append(Change(_what(mark, recorded), (recorded, now)))
    return found


def _other_machine(progress: ExperimentProgress, machines: Machines, *, due: bool) -> Change | None:
    rows, ours = progress.ledger.rows, progress.hardware
    good = rows[".exited_well"] & (rows["campaign"] == progress.session.campaign)
    good_files = set(rows[".file"][good].unique())
    files = [name for name in machines.hardware if name in good_files]
    if not files or machines.number(ours) in {machines.number(machines.hardware[f]) for f in files}:
        return None
    theirs, header = machines.hardware[files[-1]], progress.ledger.files[files[-1]]["header"]
    # If nothing is to be measured, the user may only be reading the runs on another computer. That
    # is assumed for a cluster, for a system with its own name, and for an earlier release's runs.
    taken_for_ours = progress.site.system == "local" and CLUSTER not in (ours, theirs)
    if not (due or (taken_for_ours and "conduct" in header)):
        return None
    return Change(f"the machine ({theirs} then, {ours} now)", machines=(theirs, ours))


def _can_tell(
    progress: ExperimentProgress, mark: str, sighting: Sighting, machines: Machines, *, due: bool
) -> bool:
    if mark == "launcher:":
        return due or bool(progress.site.launcher)  # a report needs no profile
    if not progress.present.is_of_the_node(sighting.configuration, mark):
        return True
    theirs, ours = Hardware.of_job(sighting.header), progress.hardware
    return CLUSTER not in (ours, theirs) and theirs.is_like(ours)


def _is_ours(progress: ExperimentProgress, mark: str, digest: str, building: bool) -> bool:
    """Whether the study wrote it: in other runs, for another system, or is about to build it."""
    if not mark.startswith(("program:", "file:")):
        return False
    if mark in progress.written_by_others:
        return True
    for note in progress.notes.all:
        for product, built in note.get("built", {}).items():
            if mark.partition(":")[2] in (product, product.rpartition("/")[2]) and (
                building or (built == digest and note["system"] != progress.site.system)
            ):
                return True
    return False


def _what(mark: str, recorded: str) -> str:
    kind, _, name = mark.partition(":")
    return {
        "variable": f"the variable '{name}'",
        "launcher": "the profile's launcher",
        "conduct": f"the way varimap starts the runs ({recorded})",
        "command": "the command that the adapter builds",
        "outline": "the command that the adapter builds",
    }.get(kind, name)


def listed(whats: Iterable[str]) -> str:
    names = list(dict.fromkeys(whats))
    # A program is also marked as a file, under its path.
    names = [name for name in names if not any(each.endswith(f"/{name}") for each in names)]
    more = [f"{len(names) - _MOST_NAMED} more"] if len(names) > _MOST_NAMED else []
    *others, last = [*names[:_MOST_NAMED], *more]
    return f"{', '.join(others)} and {last}" if others else last


def refusal(session: Session, found: Mapping[str, list[Change]]) -> str:
    everything = [change for each in found.values() for change in each]
    options = ["--campaign NAME", "--no-measure", "--same"]
    if session.request.by_snakemake:
        options = ["--config campaign=NAME", "--config measure=false", "--config same=true"]
    if any(change.machines for change in everything):
        options[0] = f"--config system=NAME (or {options[0]})"
    return (
        f"{listed(change.what for change in everything)} changed since campaign "
        f"'{session.campaign}' of {listed(found)} was measured. To measure anew beside the old "
        f"runs, add {options[0]}; to report on the old runs, {options[1]}; if it is the same "
        f"thing, {options[2]}, which is recorded"
    )


def accept(session: Session, found: list[Change]) -> str:
    """Record the user's word that these are no changes. Gives a line that says so."""
    what, system = listed(change.what for change in found), session.request.site.system
    note: Record = {"system": system, "campaign": session.campaign, "about": what}
    pairs = [[each.digests[0], other] for each in found for other in each.digests[1:]]
    machines = dict.fromkeys(hardware for each in found for hardware in each.machines)
    note |= {"same": pairs} if pairs else {}
    note |= {"machines": [each._asdict() for each in machines]} if machines else {}
    notes.write(session.paths.journal, note)
    return f"Recorded as the same thing: {what}."


def mixtures(progress: ExperimentProgress) -> list[Change]:
    """The differences that the journal already holds in this campaign."""
    machines = Machines(progress.ledger, progress.site.system, progress.notes)
    ours = (
        h for f, h in machines.hardware.items() if machines.campaign[f] == progress.session.campaign
    )
    met = tuple({machines.number(each): each for each in ours}.values())
    found = [Change("the machine", machines=met)] if len(met) > 1 else []
    here = progress.editions.passes.get((progress.site.system, progress.session.campaign))
    return found + (_differences(here) if here else [])


def _differences(runs: Pass) -> list[Change]:
    return [
        Change(_what(thing.mark, digests[0]), tuple(digests))
        for thing, digests in runs.differences().items()
    ]


def warnings(progress: ExperimentProgress) -> Iterator[str]:
    session, ledger = progress.session, progress.ledger
    if what := session.changed.get(progress.name):
        yield (
            f"These are the old runs: {what} changed after campaign '{session.campaign}' was "
            "measured."
        )
    systems = ledger.rows.drop_duplicates("system") if ledger.rows["system"].nunique() > 1 else None
    for system, file in [] if systems is None else systems[["system", ".file"]].to_numpy():
        if APART in system:
            yield (
                f"Several machines were called '{system.partition(APART)[0]}'. The runs on "
                f"{Hardware.of_job(ledger.files[file]['header'])} are kept apart as '{system}'."
            )
    for (_, campaign), runs in progress.editions.passes.items():
        if len(runs.editions) > 1:
            names = [f"'{campaign}{APART}{age}'" for age in range(1, len(runs.editions))]
            yield (
                f"Within campaign '{campaign}', {listed(each.what for each in _differences(runs))} "
                f"changed. The earlier runs are kept apart as {listed(names)}. Measure in a new "
                "campaign to get a whole one, or add --same if they are of the same thing."
            )


def notes_on(progress: ExperimentProgress) -> Iterator[str]:
    for note in progress.notes.all:
        if "about" in note and (note["system"], note["campaign"]) in progress.editions.passes:
            yield (
                f"In campaign '{note['campaign']}', {note['about']} changed, and counts as the "
                "same thing on the user's word."
            )
