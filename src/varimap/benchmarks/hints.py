"""ROMIO's hints, as settings of the benchmarks that use MPI-IO."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from varimap.errors import InputError
from varimap.study.fields import Count, Section, Size
from varimap.study.templates import as_text
from varimap.study.units import Value

Switch = Literal["enable", "disable", "automatic"]
CO_RATIO = "romio_lustre_co_ratio"


def implied_by(settings: Mapping[str, Any]) -> dict[str, Value]:
    """The hints without which ROMIO would use fewer aggregators than `cb_nodes`."""
    if not (count := settings.get("cb_nodes")):
        return {}
    ranks, each = settings.get("ranks"), settings.get("ranks_per_node")
    nodes = settings.get("nodes") or (math.ceil(ranks / each) if ranks and each else None)
    # ROMIO places aggregators on the nodes in turn. On Lustre it allows at most `CO_RATIO` for each
    # stripe.
    return {"cb_config_list": f"*:{math.ceil(count / nodes)}" if nodes else "*:*", CO_RATIO: count}


class Aggregation(NamedTuple):
    """What ROMIO's Lustre driver reports, and makes of it in a collective write."""

    cb_nodes: int
    stripes: int
    stripe_size: int
    co_ratio: int

    @property
    def writers(self) -> int:
        """A multiple or a divisor of the stripe count, so that no stripe changes hands."""
        if self.cb_nodes >= self.stripes:
            return self.stripes * min(self.cb_nodes // self.stripes, self.co_ratio)
        return max(n for n in range(1, self.cb_nodes + 1) if self.stripes % n == 0)


def lustre_aggregation(output: str) -> Aggregation | None:
    """From the hints that IOR or `burst` printed, if that driver had the file."""

    def reported(name: str) -> str:
        # IOR prints the hints that it passed before those that it got back.
        return str(["", *re.findall(rf'\b{name}(?: = |": ")(\w+)', output)][-1])

    # ROMIO's Lustre driver always reports its threshold hint. A vendor's driver gives its own name.
    if "romio_lustre_coll_threshold" not in output:
        return None
    numbers = [
        reported(name) for name in ("cb_nodes", "striping_factor", "striping_unit", CO_RATIO)
    ]
    is_romios = reported("romio_filesystem_type") in ("", "LUSTRE")
    known = all(number.isdecimal() and int(number) for number in numbers)
    return Aggregation(*map(int, numbers)) if is_romios and known else None


def on_lustre(output: str, *, writes: bool) -> dict[str, Value]:
    """The settings that took effect there, whatever the open file says of them."""
    if not (found := lustre_aggregation(output)):
        return {}
    layout: dict[str, Value] = {"stripe_count": found.stripes, "stripe_size": found.stripe_size}
    # An aggregator writes a stripe at a time. Reads go through the common code.
    collective = {"cb_nodes": found.writers, "cb_buffer_size": found.stripe_size}
    return layout | collective if writes else layout


class Hints(Section):
    """MPI-IO hints. They do nothing to POSIX I/O."""

    cb_nodes: Count | None = None
    """How many ranks aggregate collective I/O. On Lustre, a multiple or divisor of the stripes."""
    cb_buffer_size: Annotated[Size, Field(gt=0, lt=2**31)] | None = None
    """The size of each aggregator's buffer. Writes to Lustre use the stripe size instead."""
    cb_config_list: str | None = None
    """Which ranks may aggregate. By default, enough on each node to spread `cb_nodes` evenly."""
    romio_cb_write: Switch | None = None
    """Collective buffering for writes."""
    romio_cb_read: Switch | None = None
    """Collective buffering for reads."""
    romio_ds_write: Switch | None = None
    """Data sieving for writes."""
    romio_ds_read: Switch | None = None
    """Data sieving for reads."""
    hints: dict[str, Value] = {}
    """Any other hints, by name."""

    @model_validator(mode="after")
    def _check_hints(self) -> Self:
        for name, value in self._hints().items():
            # IOR takes hints from the environment, and ends a value at a space or an equals sign.
            if not re.fullmatch(r"[A-Za-z_]\w*", name) or not re.fullmatch(r"[^\s=]+", value):
                raise InputError(f"'{name}={value}' cannot be passed as a hint", key="hints")
        return self

    def implied_hints(self) -> dict[str, Value]:
        implied = implied_by(self.model_dump())
        return {name: value for name, value in implied.items() if name not in self.hints}

    def _hints(self) -> dict[str, str]:
        named = self.model_dump(include=set(Hints.model_fields) - {"hints"}, exclude_none=True)
        given = self.implied_hints() | self.hints | named
        return {name: as_text(value) for name, value in given.items()}

    def _check_taken(self, reported: Mapping[str, Value]) -> None:
        """MPI drops in silence a hint that it does not know, and levels would then not differ."""
        for name in self._hints():
            if name not in reported and name not in ("cb_config_list", *self.implied_hints()):
                raise ValueError(f"this MPI ignored the hint {name}")
