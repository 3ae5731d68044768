"""How the adapters talk to the programs in `probes/`: `name=value` in, JSON lines out."""

import json
import re
from typing import Any

from varimap.study.units import Value


def arguments(**settings: Value) -> list[str]:
    return [
        f"{name}={int(value) if isinstance(value, bool) else value}"
        for name, value in settings.items()
    ]


def records(output: str, probe: str) -> list[dict[str, Any]]:
    """What the probe printed, whatever a launcher put around or in front of it."""
    found = []
    for match in re.finditer(rf'\{{"probe": "{probe}".*', output):
        try:
            record, _ = json.JSONDecoder().raw_decode(match[0])
        except ValueError:
            raise ValueError(f"{probe}'s result is cut short") from None
        del record["probe"]
        found.append(record)
    if not found:
        raise ValueError(f"{probe} printed no result")
    return found
