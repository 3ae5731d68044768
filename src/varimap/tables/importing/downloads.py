"""`data: {url, sha256}`: a file that is fetched once and always verified."""

import hashlib
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from varimap.errors import InputError
from varimap.tables.importing import limits
from varimap.tables.importing.members import members

_PATIENCE = 30


def verify(file: Path, sha256: str) -> None:
    if (found := _digest(file)) != sha256:
        raise InputError(f"its SHA-256 is {found}, not the sha256 given", file=file)


def local_copy(url: str, sha256: str) -> Path | None:
    """The file under `VARIMAP_DATA`, if it is there with the right contents."""
    return next((file for file in _local_files(_file_name(url)) if _digest(file) == sha256), None)


def _local_files(*wanted: str) -> list[Path]:
    folder = os.environ.get("VARIMAP_DATA")
    walk = os.walk(folder) if folder else ()
    return sorted(Path(parent, n) for parent, _, names in walk for n in wanted if n in names)


def _cached(name: str, sha256: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "varimap" / sha256[:16] / name


def download(url: str, sha256: str) -> Path:
    target = _cached(_file_name(url), sha256)
    if target.is_file() and _digest(target) == sha256:
        return target
    return _retrieved(url, sha256, target, _fetch)


def download_member(url: str, sha256: str, member: str, save_as: str | None) -> Path:
    """One file of an archive. `VARIMAP_DATA` may hold that file, or the archive."""
    target = _cached(save_as or _file_name(member), sha256)
    if target.is_file() and _digest(target) == sha256:
        return target
    for file in _local_files(target.name, f"{target.name}.gz", _file_name(url)):
        for each in members(file, file.name, []):
            if hashlib.sha256(each.content).hexdigest() == sha256:
                return _retrieved(url, sha256, target, partial(_write, each.content))
    return _retrieved(url, sha256, target, partial(_fetch_member, member))


def _retrieved(url: str, sha256: str, target: Path, fetch: Callable[..., None]) -> Path:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, sha256, target.name, target.parent, downloader=fetch)
    except InputError:
        raise
    except OSError as error:
        raise InputError(
            f"cannot download {url} ({_why(error)}); put {target.name}, with that SHA-256, "
            "in a folder and set VARIMAP_DATA to the folder"
        ) from None
    except ValueError:
        raise InputError(f"the file at {url} does not have the sha256 given") from None
    return target


def _write(content: bytes, _url: str, unfinished: str, _: Any) -> None:
    Path(unfinished).write_bytes(content)


def _fetch_member(member: str, url: str, unfinished: str, _: Any) -> None:
    _fetch(url, unfinished, None)
    name, damage = _file_name(url), list[str]()
    found = members(Path(unfinished), name, damage)
    wanted = next((m for m in found if m.name == f"{name}/{member.removeprefix('./')}"), None)
    if wanted is None:
        raise InputError(" ".join(damage) or f"{name} holds no file '{member}'", key="member")
    Path(unfinished).write_bytes(wanted.content)


def _fetch(url: str, unfinished: str, _: Any) -> None:
    """Pooch's own downloader has no limit on size."""
    import requests

    with requests.get(url, stream=True, timeout=_PATIENCE) as answer:
        answer.raise_for_status()
        with Path(unfinished).open("wb") as file:
            for chunk in answer.iter_content(2**20):
                file.write(chunk)
                limits.check_size(file.tell(), url)


def _why(error: OSError) -> str:
    if (answer := getattr(error, "response", None)) is not None:
        return f"{answer.status_code} {answer.reason}"
    return f"{error.strerror}: {error.filename}" if error.filename else "no connection"


def _file_name(url: str) -> str:
    name = unquote(urlsplit(url).path).rpartition("/")[2]
    return name if name.strip(".") and "\0" not in name else "download"


def _digest(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise InputError(error.strerror or "cannot be read", file=file) from None
