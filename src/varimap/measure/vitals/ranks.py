"""The vitals of the ranks on one node, and which of them held the others up."""

from collections import defaultdict
from collections.abc import Sequence

from varimap.measure.vitals.members import Member, Rank
from varimap.measure.vitals.procfs import TICK, Vitals
from varimap.measure.vitals.tally import ON_STORAGE, READY, Tally
from varimap.study.vitals import VITALS

HOLD_UPS = ("cpu_wait", "asleep", "storage_wait")


def lasts_to_the_end(seconds: float, longest: float) -> bool:
    """As far as looks can tell. A rank that ended earlier kept nobody waiting at the end."""
    return seconds >= longest - max(0.1 * longest, 0.05)


class Ranks:
    def __init__(self) -> None:
        self._tallies: dict[Rank, Tally] = {}
        self._ended: dict[Rank, float] = {}

    def look(self, members: Sequence[Member], now: float) -> list[Tally]:
        """Gives the ranks that are alive."""
        living = defaultdict(list)
        for member in members:
            if member.rank and member.stat.state != b"Z":
                living[member.rank].append(member)
        for rank, own in living.items():
            born = min(min(each.stat.born for each in own) + TICK / 2, now)
            self._tallies.setdefault(rank, Tally(born)).look(own, now, totals=True)
            self._ended.pop(rank, None)
        for rank in self._tallies.keys() - living.keys():
            self._ended.setdefault(rank, (self._tallies[rank].looked + now) / 2)
        return [self._tallies[rank] for rank in living]

    def vitals(self, now: float) -> Vitals:
        """Empty if no rank was seen."""
        for rank in self._tallies.keys() - self._ended.keys():
            # The launcher ends soon after its last rank.
            self._ended[rank] = max((self._tallies[rank].looked + now) / 2, now - TICK)
        by_mpi = any(numbered_by_mpi for numbered_by_mpi, _ in self._tallies)
        each = {
            rank[1]: own
            for rank, tally in self._tallies.items()
            if rank[0] == by_mpi and (own := _of_rank(tally, self._ended[rank]))
        }
        if not each:
            return {}
        longest = max(own["rank_seconds"] for own in each.values())
        last = {n: own for n, own in each.items() if lasts_to_the_end(own["rank_seconds"], longest)}
        found: Vitals = {"ranks": len(each)}
        for name in {name: None for own in each.values() for name in own}:
            among = last if name.startswith("rank_") else each
            combine = sum if VITALS[name].over_nodes == "sum" else max
            found[name] = combine(own.get(name, 0) for own in among.values())
        found["straggler"] = max(last, key=lambda number: hold_up(last[number]))
        most = {kind: max(last, key=lambda n: last[n][f"rank_{kind}"]) for kind in HOLD_UPS}
        return found | {f"most_{kind}": rank for kind, rank in most.items()} | {"last": len(last)}


def hold_up(vitals: Vitals) -> float:
    """A rank that waits for another spins, which looks like work. So only other time tells."""
    return sum(vitals[f"rank_{kind}"] for kind in HOLD_UPS)


def _of_rank(tally: Tally, ended: float) -> Vitals:
    if not (found := tally.totals()):
        return {}
    found |= tally.waits(found["user"] + found["system"], tally.looked)
    life, unseen = ended - tally.began, ended - tally.looked
    # After the last look it is taken to have gone on as it was.
    if tally.state == READY:
        growth = 1 + unseen / max(life - unseen - found["blocked"], unseen, 1e-9)
        found |= {n: growth * found[n] for n in ("user", "system", "cpu_wait") if n in found}
    else:
        found["blocked"] += unseen
        found["storage_wait"] += unseen * (tally.state == ON_STORAGE)
    cpu = found["user"] + found["system"]
    # Threads' times overlap. Scaled like this, they fill the time that the rank was not blocked.
    scale = min((life - found["blocked"]) / max(cpu + found.get("cpu_wait", 0), 1e-9), 1)
    found |= {f"rank_{name}": found.get(name, 0) * max(scale, 0) for name in ("system", "cpu_wait")}
    found["rank_storage_wait"] = found["storage_wait"]
    found["rank_asleep"] = found["blocked"] - found["storage_wait"]
    return found | {"rank_seconds": life, "max_rss": tally.max_rss}
