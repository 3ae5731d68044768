"""`data: {url, sha256}`: a file that is fetched once and always verified."""

import hashlib
import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from varimap.errors import InputError
from varimap.tables.importing import limits

_PATIENCE = 30


def verify(file: Path, sha256: str) -> None:
    if (found := _digest(file)) != sha256:
        raise InputError(f"its SHA-256 is {found}, not the sha256 given", file=file)


def local_copy(url: str, sha256: str) -> Path | None:
    """The file under `VARIMAP_DATA`, if it is there with the right contents."""
    folder = os.environ.get("VARIMAP_DATA")
    walk = os.walk(folder) if folder else ()
    name = _file_name(url)
    namesakes = sorted(Path(parent, name) for parent, _, names in walk if name in names)
    return next((file for file in namesakes if _digest(file) == sha256), None)


def download(url: str, sha256: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    target = cache / "varimap" / sha256[:16] / _file_name(url)
    if target.is_file() and _digest(target) == sha256:
        return target
    import pooch

    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, sha256, target.name, target.parent, downloader=_fetch)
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


def _fetch(url: str, partial: str, _: Any) -> None:
    """Pooch's own downloader has no limit on size."""
    import requests

    with requests.get(url, stream=True, timeout=_PATIENCE) as answer:
        answer.raise_for_status()
        with Path(partial).open("wb") as file:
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
