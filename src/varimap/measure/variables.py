"""A profile's variables: as they were written, and with the environment's values filled in."""

import hashlib
import os
import re
from collections.abc import Mapping
from functools import cache

from varimap.errors import InputError

_FROM_ENVIRONMENT = re.compile(r"\$(\w+)|\$\{(\w+)\}|^~[^/]*")


def _value(found: re.Match[str], env: Mapping[str, str]) -> str:
    if not (name := found[1] or found[2]):
        return os.path.expanduser(found[0])  # noqa: PTH111 (not always a path)
    if name not in env:
        raise InputError(f"${name} is not set")
    return env[name]


def expanded(text: str, env: Mapping[str, str]) -> str:
    return _FROM_ENVIRONMENT.sub(lambda found: _value(found, env), text)


def borrowed(variables: Mapping[str, str], env: Mapping[str, str]) -> dict[str, str]:
    """The values that they take from the environment, by the way each was written."""
    found = (each for text in variables.values() for each in _FROM_ENVIRONMENT.finditer(text))
    return {each[0]: _value(each, env) for each in found if each[0].startswith("$")}


@cache
def digest(name: str, value: str, recipe: str) -> str:
    """Enough to notice a change. It is slow to make and short, so that it gives no secret away."""
    salt = f"{recipe} {name}".encode()
    return hashlib.pbkdf2_hmac("sha256", os.fsencode(value), salt, 50_000).hex()[:8]
