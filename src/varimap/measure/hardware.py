"""What tells one machine from another. Host names do not: they change with a login or a job."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from varimap.measure import provenance

# The kernel keeps back more or less memory from one start to the next.
_MEMORY_TOLERANCE = 0.1


class Hardware(NamedTuple):
    cpu: str
    processors: int = 0
    """Like `memory`, 0 where it is not known."""
    memory: int = 0
    """In kB."""

    @classmethod
    def here(cls) -> "Hardware":
        return cls._from(provenance.hardware())

    @classmethod
    def of_job(cls, header: Mapping[str, Any]) -> "Hardware":
        one_machine = header.get("placement") == "one machine"
        return cls._from(header.get("provenance", {})) if one_machine else CLUSTER

    @classmethod
    def _from(cls, facts: Mapping[str, str]) -> "Hardware":
        memory = facts.get("memory", "0").split()[0]
        return cls(facts.get("cpu", ""), int(facts.get("processors", 0)), int(memory))

    def is_like(self, other: "Hardware") -> bool:
        least, most = sorted((self.memory, other.memory))
        return (
            self.cpu == other.cpu
            and len({self.processors, other.processors} - {0}) < 2
            and (not least or most <= least * (1 + _MEMORY_TOLERANCE))
        )

    def __str__(self) -> str:
        count = f"{self.processors} x " if self.processors else ""
        return count + self.cpu + (f" with {self.memory / 2**20:,.0f} GiB" if self.memory else "")


CLUSTER = Hardware("a cluster's nodes")
"""They may well differ, and to show that is what a study is for."""
