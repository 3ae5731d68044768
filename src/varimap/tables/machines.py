"""Keeps apart the runs of machines that were given one name."""

from collections import defaultdict
from dataclasses import replace

import pandas as pd

from varimap.measure import provenance
from varimap.measure.hardware import Hardware
from varimap.measure.notes import Notes
from varimap.tables.ledger import Ledger
from varimap.tables.runs import APART


class Machines:
    """Those that have measured under one system's name, the one that began last first."""

    def __init__(self, ledger: Ledger, system: str, notes: Notes) -> None:
        headers = {name: file["header"] or {} for name, file in ledger.files.items()}
        ours = [
            n for n, each in headers.items() if "placement" in each and each["system"] == system
        ]
        ours.sort(key=lambda name: headers[name]["started"])
        self.hardware = {name: Hardware.of_job(headers[name]) for name in ours}
        self.campaign = {name: headers[name]["campaign"] for name in ours}
        self.groups: list[list[Hardware]] = []
        for alike in (*([each] for each in self.hardware.values()), *notes.same_machines(system)):
            joined = sorted({n for each in alike if (n := self.number(each)) is not None})
            if not joined:
                self.groups.insert(0, alike)
                continue
            members = [each for number in joined for each in self.groups[number]]
            self.groups[joined[0]] = list(dict.fromkeys([*members, *alike]))
            self.groups = [group for n, group in enumerate(self.groups) if n not in joined[1:]]

    def number(self, hardware: Hardware) -> int | None:
        matches = (n for n, group in enumerate(self.groups) if any(map(hardware.is_like, group)))
        return next(matches, None)

    def apart(self, system: str, present: Hardware | None) -> dict[str, str]:
        """By file, a new name, if two have met in a campaign. Otherwise one replaced the other."""
        numbers = {name: self.number(hardware) for name, hardware in self.hardware.items()}
        met = defaultdict(set)
        for name, number in numbers.items():
            met[self.campaign[name]].add(number)
        if all(len(each) == 1 for each in met.values()):
            return {}
        ours = (present and self.number(present)) or 0
        others = [n for n in reversed(range(len(self.groups))) if n != ours]
        names = {n: f"{system}{APART}{place}" for place, n in enumerate(others, start=2)}
        return {name: names[n] for name, n in numbers.items() if n in names}


def with_machines_apart(ledger: Ledger, notes: Notes, system: str, present: Hardware) -> Ledger:
    """The machine that we are on keeps its system's name. Another is `NAME~2`."""
    rows = ledger.rows
    renamed: dict[str, str] = {}
    for each in rows["system"].cat.categories:
        renamed |= Machines(ledger, each, notes).apart(each, present if each == system else None)
    if not renamed:
        return ledger
    systems = rows[".file"].astype("str").map(renamed).fillna(rows["system"].astype("str"))
    return replace(ledger, rows=rows.assign(system=pd.Categorical(systems)))


def node_hardware(ledger: Ledger) -> pd.DataFrame:
    """A row for each job and node, the oldest job first. A run's id starts with its `job`."""
    headers = filter(None, (file["header"] for file in ledger.files.values()))
    rows = []
    for header in sorted(headers, key=lambda header: header["started"]):
        own = header.get("provenance", {})
        first = {own.get("host", ""): {k: v for k, v in own.items() if k in provenance.NODE_FACTS}}
        job = {"job": header["id"], "system": header["system"]}
        nodes = first | header.get("hardware", {})
        rows += [job | {"node": node} | facts for node, facts in nodes.items()]
    return pd.DataFrame(rows, dtype="str")
