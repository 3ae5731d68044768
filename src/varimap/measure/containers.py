"""How a command enters its container, and how the study's variables get in."""

import re
import shlex
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from varimap.measure.environment import with_variables

_RUNTIMES = ("apptainer", "singularity")
_PREFIXES = ("APPTAINERENV_", "SINGULARITYENV_")
SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH")
"""A container never takes these from the host."""
_IMAGES_OWN = "\0"


def runtime(env: Mapping[str, str]) -> str:
    found = (name for name in _RUNTIMES if shutil.which(name, path=env.get("PATH")))
    return next(found, _RUNTIMES[0])


def entry(image: Path, args: str, folders: Iterable[Path], env: Mapping[str, str]) -> str:
    """What goes before a command. Of its own accord the runtime binds only the current folder."""
    bound: list[Path] = []
    for folder in sorted(folders):
        bound += [] if any(map(folder.is_relative_to, bound)) else [folder]
    binds = (["--bind", re.sub("[,:]", r"\\\g<0>", str(folder))] for folder in bound)
    # The user's own binds go first, because Apptainer keeps the first bind to each path.
    words = [runtime(env), "exec", args, *map(shlex.join, binds), shlex.quote(str(image))]
    return " ".join(filter(None, words))


def to_pass(names: Iterable[str]) -> list[str]:
    """Not the runtime's own settings, nor what the study already passes through them."""
    given = list(names)
    return [
        name
        for name in given
        if not name.startswith(("APPTAINER", "SINGULARITY"))
        and not any(prefix + name in given for prefix in _PREFIXES)
    ]


def passing(
    variables: Mapping[str, str], env: Mapping[str, str], *, evaluated: bool
) -> dict[str, str]:
    """What sets `variables` in the container, over the image's own and past `--cleanenv`.

    `evaluated` says whether the runtime reads each value as a shell does between double quotes.
    """
    inside, values = {}, with_variables(env, variables)
    for name in to_pass(variables):
        value = values[name]
        if name in SEARCH_PATHS:
            # In `PATH: /opt/bin:$PATH`, `$PATH` means the image's PATH and not the host's.
            value = with_variables({**values, name: _IMAGES_OWN}, {name: variables[name]})[name]
        if evaluated:
            value = re.sub(r"[\\$`]", r"\\\g<0>", value)
        if by_site := next(filter(None, (env.get(prefix + name) for prefix in _PREFIXES)), ""):
            value = value.replace(_IMAGES_OWN, by_site)
        before, extends, after = (part.strip(":") for part in value.partition(_IMAGES_OWN))
        if not extends:
            inside[name] = value
        elif name == "PATH":
            ends = {"PREPEND_PATH": before, "APPEND_PATH": after.replace(_IMAGES_OWN, "")}
            inside |= {end: folders for end, folders in ends.items() if folders}
        else:
            inside[name] = value.replace(_IMAGES_OWN, f"${{{name}}}" * evaluated).strip(":")
    return {prefix + name: value for prefix in _PREFIXES for name, value in inside.items()}


def evaluates(args: str, env: Mapping[str, str]) -> bool:
    settings = (f"{each.upper()}_{name}" for each in _RUNTIMES for name in ("NO_EVAL", "COMPAT"))
    return not re.search(r"--(no-eval|compat)\b", args) and not any(map(env.get, settings))
