"""`varimap init`: a starter study."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from varimap.errors import InputError, unknown
from varimap.run.paths import BUNDLE


def init(
    study: Annotated[Path, typer.Argument(help="The file to write.")] = Path("study.yaml"),
    example: Annotated[
        str, typer.Option(help="Start from this example, such as fio or ior.")
    ] = "command",
    profile: Annotated[
        str | None, typer.Option(help="Copy this profile (slurm, generic) to profiles/, to edit.")
    ] = None,
) -> None:
    """Write a starter study. It never overwrites a file."""
    if study.is_dir() or not study.suffix:
        study /= "study.yaml"
    if profile is not None:
        _copy_profile(profile, study.parent)
        if study.exists():
            return
    examples = {path.stem: path for path in sorted((BUNDLE / "config").glob("*/*.yaml"))}
    if example not in examples:
        raise InputError(unknown("example", example, examples))
    text = examples[example].read_text(encoding="utf-8")
    siblings = examples[example].parent.iterdir()
    needed = {
        path: study.parent / path.name
        for path in siblings
        if path.suffix != ".yaml" and path.name in text and path.is_file()
    }
    copies = {examples[example]: study, **needed}
    for target in copies.values():
        if target.exists():
            raise InputError("it exists already; choose another name or folder", file=target)
    study.parent.mkdir(parents=True, exist_ok=True)
    for source, target in copies.items():
        shutil.copy(source, target)
    print(
        f"Wrote {study}. Edit it, check it with `varimap plan {study}`, then `varimap run {study}`."
    )


def _copy_profile(name: str, folder: Path) -> None:
    known = {path.name for path in (BUNDLE / "profiles").iterdir()} - {"default"}
    if name not in known:
        raise InputError(unknown("profile", name, sorted(known)))
    if (target := folder / "profiles" / name).exists():
        raise InputError("it exists already", file=target)
    shutil.copytree(BUNDLE / "profiles" / name, target)
    print(f"Wrote {target}/config.yaml. Use it with `--profile {target}`.")
