"""How the adapters talk to the programs in `probes/`: `name=value` in, JSON lines out."""

import json
from typing import Any

from varimap.study.units import Value

_DECODER = json.JSONDecoder()


def arguments(**settings: Value) -> list[str]:
    return [
        f"{name}={int(value) if isinstance(value, bool) else value}"
        for name, value in settings.items()
    ]


def records(output: str, probe: str) -> list[dict[str, Any]]:
    """What the probe printed, whatever a launcher put around or in front of it."""
    found, opening, end = [], f'{{"probe": "{probe}"', 0
    while (start := output.find(opening, end)) >= 0:
        try:
            record, end = _DECODER.raw_decode(output, start)
        except ValueError:
            raise ValueError(f"{probe}'s result is cut short") from None
        del record["probe"]
        found.append(record)
    if not found:
        raise ValueError(f"{probe} printed no result")
    return found
