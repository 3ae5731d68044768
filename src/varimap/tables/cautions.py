"""Reasons why a measured experiment's numbers might mislead."""

from collections.abc import Iterator

import pandas as pd

from varimap.measure.workload import Workload
from varimap.study.factors import level
from varimap.study.templates import as_text
from varimap.study.units import show
from varimap.tables.ledger import SLOT, Ledger
from varimap.tables.runs import ACTUAL

# Starting a shell and a program takes about a millisecond, and varies by as much.
_SHORT_SECONDS = 0.01
_MOST_OF_A_KIND = 3

Configurations = dict[str, dict[str, bool | int | float | str]]


def damage(ledger: Ledger) -> Iterator[str]:
    for name, file in ledger.files.items():
        if lines := file["damaged"]:
            listed = ", ".join(map(str, lines[:5])) + (", ..." if len(lines) > 5 else "")
            yield (
                f"The journal file {name} is damaged at line {listed}. The runs there are left "
                "out, and count as not measured."
            )


def cautions(
    workload: Workload, configurations: Configurations, ledger: Ledger, chosen: pd.DataFrame
) -> Iterator[str]:
    good = chosen[chosen["status"] == "ok"]
    measured = {key: configurations[key] for key in good[".configuration"].unique()}
    if workload.benchmark:
        adapters = (workload.adapter(workload.values(factors)) for factors in measured.values())
        yield from list(dict.fromkeys(text for each in adapters for text in each.warnings()))[:5]
    elif not workload.format and all(
        m.expression or m.vital for m in workload.experiment.metrics.values()
    ):
        yield from _too_short(good)
    used = workload.used_names()
    for name in workload.factors:
        if name not in used and not workload.is_setting(name):
            yield f"Nothing that a run does depends on the factor '{name}'."
    yield from _not_as_asked(workload, measured, good)
    yield from _placement(workload, measured, ledger, good)
    yield from _collisions(ledger, good)
    for complaint in ledger.rows[".complaints"].dropna().unique()[:_MOST_OF_A_KIND]:
        yield f"A clean-up failed, which may have affected later runs ({complaint})."


def _too_short(good: pd.DataFrame) -> Iterator[str]:
    medians = good.groupby(".configuration")["seconds"].median()
    if short := int((medians < _SHORT_SECONDS).sum()):
        yield (
            f"In {short} of {len(medians)} configurations a run takes under "
            f"{show(_SHORT_SECONDS, 's')}, too short for the clock: `seconds` is then largely "
            "the time to start a process. Give each run more work."
        )


def _not_as_asked(
    workload: Workload, measured: Configurations, good: pd.DataFrame
) -> Iterator[str]:
    for column in (name for name in map(str, good.columns) if name.startswith(ACTUAL)):
        name = column.removeprefix(ACTUAL)
        pairs = good[[".configuration", column]].dropna().drop_duplicates()
        for key, actual in pairs.itertuples(index=False):
            values = workload.values(measured[key])
            shape = workload.shape(values)._asdict() if workload.mpi else {}
            asked = values.get(name, shape.get(name))
            if isinstance(asked, bool | int | float | str) and not _same(asked, actual):
                yield (
                    f"The study asked for {name} = {as_text(asked)}, but {as_text(level(actual))} "
                    f"took effect. The column `{column}` has each run's value."
                )
                break


def _same(asked: object, actual: object) -> bool:
    return asked == actual or as_text(asked).lower() == as_text(actual).lower()


def _placement(
    workload: Workload, measured: Configurations, ledger: Ledger, good: pd.DataFrame
) -> Iterator[str]:
    said = set()
    most_nodes = workload.experiment.launcher is None
    for name, keys in good.groupby(".file")[".configuration"].unique().items():
        header = ledger.files[str(name)]["header"] or {}
        place, system = header.get("placement"), header.get("system")
        if (place, system) in said:
            continue
        if place == "shared allocation":
            said.add((place, system))
            yield (
                f"On {system} the runs were made inside one allocation, so their blocks share "
                "nodes, and the intervals do not cover differences between nodes."
            )
        elif place == "one machine" and most_nodes and _several_nodes(workload, measured, keys):
            said.add((place, system))
            yield f"On {system} there was one machine: runs that asked for several nodes shared it."
        elif place == "own job" and not workload.mpi and "threads" in workload.factors:
            cores = int(header["provenance"]["cores"])
            threads = [measured[key]["threads"] for key in keys]
            if any(isinstance(count, int) and count > cores for count in threads):
                said.add((place, system))
                yield (
                    f"On {system} a job had {cores} cores, fewer than `threads`. Ask for more "
                    "with `cpus_per_task` under `set-resources: measure` in the profile."
                )


def _several_nodes(workload: Workload, measured: Configurations, keys: list[str]) -> bool:
    if not {"nodes", "ranks_per_node"} & {*workload.factors, *workload.options, *workload.derived}:
        return False
    return any((workload.shape(workload.values(measured[key])).nodes or 1) > 1 for key in keys)


def _collisions(ledger: Ledger, good: pd.DataFrame) -> Iterator[str]:
    rows = ledger.rows
    spare = rows[(rows["status"] == "ok") & (rows[".node"] == "") & ~rows.index.isin(good.index)]
    spare = spare[~spare["run"].isin(good["run"])] if len(spare) else spare
    if spare.empty:
        return
    clashes = spare.merge(good[[*SLOT, "host"]], on=SLOT).query("host_x != host_y")
    if len(clashes):
        first = clashes.iloc[0]
        yield (
            f"{clashes['run'].nunique()} runs from {first['host_x']} are left out: they fill the "
            f"same slots as runs from {first['host_y']}, since both machines were called "
            f"'{first['system']}'. Give each machine its own `system` name."
        )
