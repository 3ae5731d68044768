"""What the parsers share: lines without a launcher's labels, launches, dates and numbers."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from decimal import Decimal

from varimap.study.units import Value, canonical

# `srun --label`, MPICH's `-prepend-rank`, and Open MPI's `--tag-output`.
# A fio job may be named by a number, and its lines then look labelled.
_LABEL = re.compile(r" *(\d+):(?: |$)(?!\(g)|\[(\d+)\] ?|\[[^],\s]+,(\d+)\] ?<std(?:out|err)>: ?")
_DATE = re.compile(r"([A-Z][a-z]{2}) +(\d\d?) (\d\d):(\d\d):(\d\d) (\d{4})")
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_NUMBER = re.compile(r"-?\d{1,20}(?:\.\d{1,20})?(?:[eE][-+]?\d{1,2})?")
_SIZE = re.compile(r"(\d{1,20}(?:\.\d{1,9})?) ?(?:([kmgtp])i?)?(?:b|bytes)?", re.IGNORECASE)
_MOST_QUOTED = 60


def lines_of(text: str) -> list[str]:
    """The lines, without rank labels. Each rank's lines stay together, since ranks interleave."""
    by_rank: dict[str | None, list[str]] = {}
    for line in text.splitlines():
        if label := _LABEL.match(line):
            by_rank.setdefault(label[label.lastindex or 0], []).append(line[label.end() :])
        else:
            by_rank.setdefault(None, []).append(line)
    return [line for lines in by_rank.values() for line in lines]


def sections(lines: Iterable[str], start: re.Pattern[str]) -> Iterator[list[str]]:
    """`lines`, cut before each match of `start`.

    The match may be in mid-line, where a run was cut short and another was joined on.
    """
    section: list[str] = []
    for line in lines:
        if start.search(line):
            *_, found = start.finditer(line)
            if before := line[: found.start()].strip():
                section.append(f"{before}…")
            if section:
                yield section
            section, line = [], line[found.start() :]
        section.append(line)
    if section:
        yield section


def date_in(text: str) -> datetime | None:
    """A date as C's `ctime` prints it, whatever our own locale is."""
    if not (found := _DATE.search(text)):
        return None
    day, hour, minute, second, year = map(int, found.groups()[1:])
    try:
        return datetime(year, _MONTHS.index(found[1]) + 1, day, hour, minute, second)
    except ValueError:
        return None


def number(text: str, scale: int | Decimal = 1) -> float | None:
    """`text` times `scale`, or None unless it is a finite number."""
    if not _NUMBER.fullmatch(text):
        return None
    value = float(Decimal(text) * scale)
    return value if math.isfinite(value) else None


def binary_size(text: str) -> int | None:
    """Bytes, from sizes such as `4k`, `4KB` and `4 KiB`, which to these tools are all 4096."""
    if not (found := _SIZE.fullmatch(text.strip())):
        return None
    power = "kmgtp".index(found[2].lower()) + 1 if found[2] else 0
    return round(Decimal(found[1]) * (1 << 10 * power))


def typed(text: str) -> Value:
    """A number if `text` is one, and else the text."""
    value = number(text)
    return text if value is None else canonical(value)


def known(**values: Value | None) -> dict[str, Value]:
    return {name: value for name, value in values.items() if value is not None}


def counts_in(text: str, patterns: Mapping[str, str]) -> dict[str, Value]:
    """The whole number that each pattern finds first, where it finds one."""
    found = {name: re.search(pattern, text, re.MULTILINE) for name, pattern in patterns.items()}
    return {name: int(each[1]) for name, each in found.items() if each and len(each[1]) < 19}


def quoted(line: str) -> str:
    words = " ".join(line.split())
    return f"'{words[:_MOST_QUOTED]}{'…' if len(words) > _MOST_QUOTED else ''}'"


def damaged(lines: list[str]) -> list[str]:
    """The sentence, if one is needed, on result lines that could not be read."""
    if not lines:
        return []
    more = f", and {len(lines) - 1} more" if len(lines) > 1 else ""
    return [
        f"skipped a result that is cut short, damaged or out of place: {quoted(lines[0])}{more}"
    ]


def last_number_is_whole(line: str, above: str) -> bool:
    """Whether a table's last row ends as the row or heading above it does.

    The tools print a fixed number of decimals, right-aligned, so a cut shows in one or the other.
    """
    last, model = line.split()[-1], above.split()[-1]
    if last.isalpha():
        return last in ("Pass", "Fail")
    if "." not in last:
        return "." not in model and len(line.rstrip()) >= len(above.rstrip())
    decimals = len(model.partition(".")[2]) if number(model) is not None else 2
    return len(last.partition(".")[2]) >= decimals
