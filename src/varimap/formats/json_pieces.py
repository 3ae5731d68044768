"""Parts of a JSON document that may be cut short, or lie among other output."""

import json
import math
import re
from typing import Any

_DECODER = json.JSONDecoder()


def decoded(text: str, at: int) -> tuple[Any, int]:
    """The value that starts at `at`, and where it ends. It is None unless it is whole."""
    try:
        return _DECODER.raw_decode(text, at)
    except (ValueError, RecursionError):
        return None, at


def object_called(key: str, text: str) -> dict[str, Any]:
    """The first object under this key, at any depth. It is empty unless it is whole."""
    found = re.search(rf'"{key}"\s*:\s*(?=\{{)', text)
    return (decoded(text, found.end())[0] if found else None) or {}


def finite(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if abs(value) < 1e300 and math.isfinite(value) else None
