"""IOR's header, in the words of any version from 2.10 on, as the `ior` adapter's settings."""

import re
from collections.abc import Mapping

from varimap.formats.base import Row
from varimap.formats.text import binary_size, known, typed

HINTS = (
    "cb_nodes",
    "cb_buffer_size",
    "cb_config_list",
    "romio_cb_write",
    "romio_cb_read",
    "romio_ds_write",
    "romio_ds_read",
    "striping_factor",
    "striping_unit",
)
_HINT_LIST = re.compile(r"hints (passed|returned)[^{\n]*\{\n((?:[ \t]+\S+ = .*\n)*)\}")
# Flags without a value may be run together, as in `-wrFe`.
_SWITCHES = "BcCeEFgHkKmnpPqrRSuvVwWxYzZ"


def settings_in(header: Mapping[str, str]) -> Row:
    """What the header tells. The sizes are left to `exact_size`."""
    ranks, per_node = _count(header.get("tasks")), _count(header.get("clients per node"))
    if clients := re.fullmatch(r"(\d{1,9}) \((\d{1,9}) per node\)", header.get("clients", "")):
        ranks, per_node = int(clients[1]), int(clients[2])
    nodes = _count(header.get("nodes"))
    if nodes is None and ranks and per_node and ranks % per_node == 0:
        nodes = ranks // per_node
    settings = known(nodes=nodes, ranks_per_node=per_node, ranks=ranks)
    if api := header.get("api"):
        settings["api"] = api.split()[0].upper()
    if access := header.get("access"):
        settings["file_per_process"] = access.startswith("file-per-process")
    if order := header.get("ordering in a file"):
        settings["random"] = order.startswith("random")
    if order := header.get("ordering inter file"):
        settings["reorder"] = not order.startswith("no ")
    command = header.get("Command line", "")
    # Before 3.2, only a verbose header has the segments.
    told = re.search(r"(\d+) segment", header.get("pattern", "")) or re.search(
        r" -s ?(\d+)", command
    )
    default = "1" if command and " -f" not in command else None
    settings |= known(segments=_count(header.get("segments") or (told[1] if told else default)))
    # The next settings are inferred from lines that the header lacks, so it must be complete.
    if "aggregate filesize" in header:
        settings["collective"] = (
            header["type"] == "collective"
            if "type" in header
            else "collective" in header.get("access", "") or _switched(command, "c", "collective")
        )
        settings["stonewall"] = _count(header.get("stonewallingTime")) or 0
        settings["wear_out"] = header.get("stoneWallingWearOut") == "1"
        # A script (-f) can set these, and the header would not show it.
        if command and " -f" not in command:
            settings["fsync"] = _switched(command, "e", "fsync")
            settings["direct"] = "--posix.odirect" in command or _switched(
                command, "B", "useO_DIRECT"
            )
            settings |= _striping(header, command)
    return settings


def exact_size(printed: str | None, command: str, flag: str, in_row: float) -> int | None:
    """A size in bytes, or None if the header's size is not the row's.

    The header rounds `70.31 GiB` and a row rounds to a KiB at worst; the command line is exact.
    """
    stated = binary_size(printed or "")
    if stated is not None and "." not in (printed or ""):
        return stated if abs(stated - in_row) <= (512 if in_row >= 3599 * 1024 else 6) else None
    if stated is not None and abs(stated - in_row) > 0.01 * stated:
        return None
    for argument in re.findall(rf" -{flag}[ =]?(\S+)", command):
        if (size := binary_size(argument)) is not None and abs(size - in_row) <= 512:
            return size
    return round(in_row)


def hints_in(text: str) -> tuple[Row, Row]:
    """The MPI-IO hints that took effect: those that were asked for, and the usual others."""
    lists: dict[str, Row] = {"passed": {}, "returned": {}}
    for kind, body in _HINT_LIST.findall(text):
        pairs = (line.strip().partition(" =") for line in body.splitlines())
        lists[kind] = lists[kind] or {name: typed(value.strip()) for name, _, value in pairs}
    passed, returned = lists["passed"], lists["returned"]
    return (
        {name: value for name, value in returned.items() if name in passed},
        {name: value for name, value in returned.items() if name in HINTS and name not in passed},
    )


def _count(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch(r"[0-9]{1,18}", text) else None


def _switched(command: str, letter: str, directive: str) -> bool:
    flag = rf" -(?=[{_SWITCHES}]+(?!\S))\w*{letter}"
    return bool(re.search(flag, command)) or f"{directive.lower()}=1" in command.lower()


def _striping(header: Mapping[str, str], command: str) -> Row:
    asked = dict(re.findall(r"lustre\.?stripe(count|size)[= ]([-\w]+)", command.lower()))
    count = asked.get("count") or header.get("stripe count", "")
    size = asked.get("size") or header.get("Lustre stripe size", "")
    return known(stripe_count=-1 if count == "-1" else _count(count), stripe_size=binary_size(size))
