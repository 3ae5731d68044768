"""The names of a run's test files, their Lustre striping, and their removal."""

import re
import shlex
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from varimap.benchmarks.base import Benchmark
from varimap.errors import InputError
from varimap.study.fields import Count, Size

RUN_NAME = 'varimap-"${VARIMAP_RUN:?}"'
_STRIPE_GRAIN = 64 * 2**10
_MOST_TARGETS = 2**16


def run_path(folder: str) -> str:
    """Shell text for a path in `folder` that no other run has."""
    folder = f"./{folder}" if folder.startswith("-") or not folder else folder
    return shlex.quote(f"{folder.rstrip('/')}/") + RUN_NAME


def removal(folder: str) -> str:
    """Removes what a run left, as it does when it fails or is timed out."""
    return f"rm -rf {run_path(folder)} {run_path(folder)}.*"


def _as_text(written: object) -> object:
    listed = written if isinstance(written, list) else [written]
    return None if written is None else ",".join(map(str, listed))


NumberList = Annotated[
    str | None, BeforeValidator(_as_text, json_schema_input_type=int | str | list[int])
]


def listed_numbers(text: str | None, key: str, kind: str, *, below: int) -> list[int]:
    """The numbers of a `NumberList` such as `0-7,16`, in its order."""
    numbers: list[int] = []
    for part in text.split(",") if text is not None else []:
        span = re.fullmatch(r" *(\d{1,9})(?:-(\d{1,9}))? *", part)
        if not span or not int(span[1]) <= int(span[2] or span[1]) < below:
            raise InputError(f"expected {kind} such as 3 or 0-7,16, not '{text}'", key=key)
        numbers += range(int(span[1]), int(span[2] or span[1]) + 1)
    return numbers


class StripedFiles(Benchmark):
    """An MPI benchmark whose files can be striped. Rank 7's own file ends in `.00000007`."""

    mpi = True

    folder: str = "."
    """A folder on the file system to measure."""
    stripe_count: Annotated[int, Field(ge=-1, strict=True)] | None = None
    """How many Lustre targets each file is striped over; -1 for all. Needs `lfs`."""
    stripe_size: Annotated[Size, Field(gt=0)] | None = None
    """The size of a Lustre stripe, a multiple of 64KiB."""
    start_targets: NumberList = None
    """The Lustre target on which files start, or several that they take in turn, as in `0-7,16`."""
    random_start: bool = False
    """Begin each run at a random place in `start_targets`, so that no slow target biases them."""
    nodes: Count | None = None
    """How many nodes run it."""
    ranks: Count | None = None
    """How many ranks run it."""
    ranks_per_node: Count | None = None
    """How many ranks each node has."""

    @model_validator(mode="after")
    def _check_striping(self) -> Self:
        if self.stripe_size and self.stripe_size % _STRIPE_GRAIN:
            raise InputError(f"{self.stripe_size} is not a multiple of 64KiB", key="stripe_size")
        if len(self._targets()) > 1 and not self._has_file_per_rank():
            raise InputError("a shared file starts on just one target", key="start_targets")
        if len(self._targets()) > 1 and not (self.ranks or self.ranks_per_node):
            raise InputError(
                "several targets need `ranks` or `ranks_per_node`", key="start_targets"
            )
        return self

    def hooks(self) -> dict[str, str]:
        hooks = {"after_run": removal(self.folder)}
        return hooks | ({"before_run": self._striping()} if self._is_striped() else {})

    def _has_file_per_rank(self) -> bool:
        raise NotImplementedError

    def _file(self) -> str:
        """Shell text for the test file. Striped files have a folder, whose layout they inherit."""
        return run_path(self.folder) + ("/data" if self._is_striped() else "")

    def _is_striped(self) -> bool:
        return (self.stripe_count, self.stripe_size, self.start_targets) != (None, None, None)

    def _targets(self) -> list[int]:
        return listed_numbers(self.start_targets, "start_targets", "targets", below=_MOST_TARGETS)

    def _striping(self) -> str:
        targets = self._targets()
        layout = {"-c": self.stripe_count, "-S": self.stripe_size}
        stripe = " ".join(
            ["lfs setstripe", *(f"{k} {v}" for k, v in layout.items() if v is not None)]
        )
        folder = run_path(self.folder)
        if len(targets) < 2:
            # Only a file shows how many targets Lustre really gives.
            sample = f"{folder}/sample"
            return (
                f"mkdir {folder} && {stripe} -i {targets[0] if targets else -1} {folder} && "
                f": > {sample} && {_reading_back(sample)} && rm {sample}"
            )
        listed = " ".join(map(str, targets))
        ranks = self.ranks or (self.nodes or 1) * (self.ranks_per_node or 1)
        drawn = f"$(($(od -An -N4 -tu4 /dev/urandom) % {len(targets)}))"
        return (
            f"mkdir {folder} && (rank=0; skip={drawn if self.random_start else 0}; "
            f"while :; do for target in {listed}; do "
            '[ "$skip" -eq 0 ] || { skip=$((skip - 1)); continue; }; '
            f'[ "$rank" -lt {ranks} ] || exit 0; '
            f'{stripe} -i "$target" {self._file()}."$(printf %08d "$rank")" || exit; '
            f"rank=$((rank + 1)); done; done) && {_reading_back(f'{self._file()}.00000000')}"
        )


def _reading_back(file: str) -> str:
    """Prints the file's layout for the run's record."""
    number = r"^ *\([0-9][0-9]*\) *$"
    return " && ".join(
        f"lfs getstripe {flag} {file} | sed -n 's/{number}/varimap-actual {name} \\1/p'"
        for name, flag in (("stripe_count", "-c"), ("stripe_size", "-S"))
    )
