"""The files that `data:` names. The workflow calls this on every start, so it stays light."""

import functools
import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from varimap.errors import InputError, under, unknown
from varimap.formats.registry import FORMATS
from varimap.study.imports import ImportedExperiment, Source
from varimap.tables.importing import limits
from varimap.tables.importing.downloads import download, download_member, local_copy, verify
from varimap.tables.importing.members import is_hidden


def source_files(experiment: ImportedExperiment, study_folder: Path) -> list[Path]:
    """Every file that an import would read, downloaded first where need be."""
    with under("data"):
        found = [file for source in experiment.data for file in files_of(source, study_folder)]
    return list(dict.fromkeys(file.absolute() for file in found))


def format_digests(experiment: ImportedExperiment, study_folder: Path) -> list[str]:
    """A digest of each plug-in format that may read the files, so that an edit to one shows."""
    digests = []
    for stated in dict.fromkeys(source.format for source in experiment.data):
        for name in [stated] if stated else sorted(FORMATS.installed()):
            with suppress(InputError):  # the import itself reports a plug-in that fails to load
                digests.append(FORMATS.source_digest(name, study_folder))
    return list(filter(None, digests))


def files_of(source: Source, folder: Path) -> list[Path]:
    if source.url and source.sha256:
        if source.member:
            return [download_member(source.url, source.sha256, source.member, source.save_as)]
        return [local_copy(source.url, source.sha256) or download(source.url, source.sha256)]
    files = _matching(source.path or "", folder)
    if source.sha256:
        if len(files) > 1:
            raise InputError(f"a sha256 is for one file, and '{source.path}' is {len(files)}")
        verify(files[0], source.sha256)
    return files


def _matching(written: str, folder: Path) -> list[Path]:
    pattern = os.path.expanduser(written)  # noqa: PTH111 (Path's raises for an unknown user)
    places = [folder / pattern]
    if not os.path.exists(places[0]):  # noqa: PTH110 (Path's raises for an overlong name)
        names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
        places = [folder / name for name in sorted(names)]
    if not places:
        raise InputError(_absent(written, folder / pattern))
    files: dict[Path, None] = {}
    for place in _without_results(places):
        for file in _within(place):
            files[file] = None
            limits.check_count(len(files), written)
    if not files:
        raise InputError(f"'{written}' holds no files")
    return list(files)


def _absent(written: str, path: Path) -> str:
    if any(mark in written for mark in "*?["):
        return f"no file matches '{written}'"
    try:
        near = unknown("file", path.name, (entry.name for entry in path.parent.iterdir()))
    except (OSError, ValueError):
        near = ""
    hint = near[near.rindex("; did you mean") :] if "; did you mean" in near else ""
    return f"no such file or folder: '{written}'{hint}"


def _is_our_result(folder: Path) -> bool:
    """Old outputs are often in a folder called `results`, where a study puts its own too."""
    is_ours = folder.parent.name == "results" or (folder / ".state/outline.json").exists()
    return is_ours and any(folder.glob("*/runs.parquet"))


def _without_results(places: list[Path]) -> list[Path]:
    """A glob reaches into a study's results only if it finds nothing else, and then for runs."""
    holds_results = functools.cache(_is_our_result)
    inside = {p for p in places if any(map(holds_results, (p, *p.absolute().parents[:3])))}
    runs = [p for p in places if p.name == "runs.parquet" or _runs_tables(p)] if inside else []
    return [place for place in places if place not in inside] or runs or places


def _runs_tables(place: Path) -> list[Path]:
    """Those of a study's results, or of one experiment's. Other tables there are made from them."""
    if _is_our_result(real := place.resolve()):
        return sorted(place.glob("*/runs.parquet"))
    return list(place.glob("runs.parquet")) if _is_our_result(real.parent) else []


def _within(place: Path) -> Iterable[Path]:
    return _runs_tables(place) or _walk(place) if place.is_dir() else [place]


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(error.strerror or "cannot be listed", file=error.filename)

    seen = {folder.resolve()}
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        entered = []
        for name in sorted(folders):
            real = Path(parent, name).resolve()
            if real not in seen and not is_hidden(name) and not _is_our_result(real):
                seen.add(real)
                entered.append(name)
        folders[:] = entered
        files = (Path(parent, name) for name in sorted(names) if not is_hidden(name))
        yield from (file for file in files if file.is_file())
