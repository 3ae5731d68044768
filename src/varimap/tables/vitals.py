"""The runs' vitals as tables: a row for each run, and one for each node of a run on several."""

from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import Any

import pandas as pd

from varimap.measure.journal import Record
from varimap.measure.vitals.ranks import HOLD_UPS, hold_up, lasts_to_the_end
from varimap.study.vitals import VITALS

OF_RUNS, OF_NODES = "vitals", "node_vitals"
_COMBINE = {"sum": sum, "max": max, "min": min, "mean": fmean}
_LABELS = ("run", "node", "neighbour", "files", "straggler", *(f"straggler_{k}" for k in HOLD_UPS))
# Less than this share of a run is too little to say that a rank held the others up.
_NOTICEABLE = 0.05


def by_node(record: Record) -> dict[str, Record]:
    own = {record.get("host", ""): record["vitals"]} if "vitals" in record else {}
    return dict(record.get("node_vitals", own))


def of_run(record: Record) -> Record:
    """Over all its nodes. `straggler` and `straggler_rank` say what kept the others waiting."""
    nodes = by_node(record)
    if not any("ranks" in each for each in nodes.values()):
        return flat(record.get("vitals", {}))
    longest = max(each["rank_seconds"] for each in nodes.values())
    last = {n: each for n, each in nodes.items() if lasts_to_the_end(each["rank_seconds"], longest)}
    found: Record = {"nodes": len(nodes)}
    for name, vital in VITALS.items():
        among = last if name.startswith("rank_") else nodes
        if values := [each[name] for each in among.values() if name in each]:
            found[name] = _COMBINE[vital.over_nodes](values)  # type: ignore[operator]
    node = max(last, key=lambda name: hold_up(last[name]))
    others_ended = sum(each["last"] for each in last.values()) == 1
    if found["ranks"] > 1 and (others_ended or hold_up(last[node]) > _NOTICEABLE * longest):
        found |= {"straggler": node, "straggler_rank": last[node]["straggler"]}
    for kind in HOLD_UPS if found["ranks"] > 1 else ():
        most = max(last, key=lambda name: last[name][f"rank_{kind}"])
        if last[most][f"rank_{kind}"] > _NOTICEABLE * longest:
            found[f"straggler_{kind}"] = f"rank {last[most][f'most_{kind}']} on {most}"
    return found | {k: v for k, v in flat(last[node]).items() if k in ("neighbour", "files")}


def flat(vitals: Record) -> Record:
    return vitals | {"files": "\n".join(vitals["files"])} if "files" in vitals else vitals


def as_table(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """What no row has is left out."""
    frame = pd.DataFrame(list(rows))
    numbers = [name for name in (*VITALS, "straggler_rank") if name in frame]
    labels = {name: frame[name].map(_text, na_action="ignore") for name in _LABELS if name in frame}
    frame = frame[numbers].astype("float64").assign(**labels).astype(dict.fromkeys(labels, "str"))
    return frame[sorted(frame, key=lambda name: name not in ("run", "node"))]


def _text(label: object) -> str:
    return str(label).encode(errors="replace").decode()


def absences(columns: Iterable[str]) -> list[str]:
    """What the machine did not offer, of runs that were long enough to tell."""
    if "other_load" not in (present := set(columns)):
        return []
    offered = {VITALS[name].needs for name in present & VITALS.keys()}
    return list(dict.fromkeys(v.needs for v in VITALS.values() if v.needs not in {*offered, ""}))
