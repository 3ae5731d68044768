"""IOR: parallel file bandwidth through POSIX or MPI-IO."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from varimap.benchmarks.hints import Hints, on_lustre
from varimap.benchmarks.page_cache import page_cache_warnings
from varimap.benchmarks.scratch_files import StripedFiles
from varimap.benchmarks.tool import Tool, only_run, switches, without
from varimap.errors import InputError
from varimap.formats.base import Row
from varimap.formats.ior import IOROutput
from varimap.study.fields import Count, Duration, Size
from varimap.study.units import show

_WORD = 8


class IOR(Tool, Hints, StripedFiles):
    """IOR writes its files and reads them back, with a result for each `operation`."""

    metrics = IOROutput.metrics
    keys = {"operation": None}
    units = IOROutput.units
    time_limit = "stonewall"

    program: str = "ior"
    """The program's name or path."""
    api: Annotated[str, Field(pattern=r"^[\w-]+$")] = "POSIX"
    """`POSIX`, `MPIIO`, or another that this IOR was built with (`-a`)."""
    transfer_size: Annotated[Size, Field(gt=0)] = 2**20
    """The size of one read or write (`-t`)."""
    block_size: Annotated[Size, Field(gt=0)] = 16 * 2**20
    """Each rank's contiguous part of a segment (`-b`), a multiple of `transfer_size`."""
    segments: Annotated[Count, Field(lt=2**31)] = 1
    """How many blocks each rank has (`-s`)."""
    file_per_process: bool = False
    """Whether each rank has a file of its own (`-F`)."""
    collective: bool = False
    """Whether I/O is collective (`-c`). POSIX has none."""
    read: bool = True
    """Whether to read the files back (`-r`)."""
    random: bool = False
    """Whether offsets are random (`-z`)."""
    reorder: bool = False
    """Whether a rank reads what another node wrote (`-C`), which its own cache does not hold."""
    fsync: bool = False
    """Whether the write time includes an `fsync` (`-e`)."""
    direct: bool = False
    """Whether to bypass the page cache. For POSIX only."""
    iterations: Count = 1
    """Repeats within one launch (`-i`). Their rows share a run, as they are not independent."""
    stonewall: Duration = 0
    """Stop each operation after this many whole seconds (`-D`); 0 for never."""
    wear_out: bool = True
    """After the stonewall, whether every rank goes on to move as much as the fastest did."""
    legacy_flags: bool = False
    """Use the flags of IOR 3.3 and older for direct I/O and for showing hints."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.transfer_size % _WORD:
            raise InputError(f"IOR needs a multiple of {_WORD} bytes", key="transfer_size")
        if self.block_size % self.transfer_size:
            raise InputError(
                f"a block of {show(self.block_size, 'B')} is not a multiple of a transfer of "
                f"{show(self.transfer_size, 'B')}; add `where: block_size % transfer_size == 0`"
            )
        if self.collective and self._api == "POSIX":
            raise InputError("POSIX has no collective I/O; use `api: MPIIO`", key="collective")
        if self.direct and self._api != "POSIX":
            raise InputError("IOR has direct I/O only with `api: POSIX`", key="direct")
        if self.stonewall % 1:
            raise InputError("IOR counts this in whole seconds", key="stonewall")
        if self.random and self.reorder and not self.file_per_process:
            raise InputError("IOR cannot reorder random offsets in a shared file", key="reorder")
        if len(self._targets()) > 1 and self.iterations > 1:
            raise InputError(
                "IOR makes new files for each iteration, which would lose their start_targets; "
                "raise `repeat` instead",
                key="iterations",
            )
        return self

    @property
    def _api(self) -> str:
        return self.api.upper().replace("MPI-IO", "MPIIO")

    def _has_file_per_rank(self) -> bool:
        return self.file_per_process

    def command(self) -> str:
        words: list[object] = [self.program, "-a", self._api, "-w"]
        words += ["-t", self.transfer_size, "-b", self.block_size]
        words += ["-s", self.segments, "-i", self.iterations]
        words += switches(r=self.read, F=self.file_per_process, c=self.collective, z=self.random)
        words += switches(C=self.reorder, e=self.fsync, E=len(self._targets()) > 1)
        if self.direct:
            words += ["-O", "useO_DIRECT=1"] if self.legacy_flags else ["--posix.odirect"]
        if self._api == "MPIIO":
            words += ["-H" if self.legacy_flags else "--mpiio.showHints"]
        if self.stonewall:
            words += ["-D", int(self.stonewall)]
            words += ["-O", "stoneWallingWearOut=1"] if self.wear_out else []
        return f"{self._line(*words)} -o {self._file()}"

    def environment(self) -> dict[str, str]:
        return {f"IOR_HINT__MPI__{name}": value for name, value in self._hints().items()}

    def parse(self, output: str) -> list[Row]:
        run = only_run(IOROutput(), output)
        if self._api == "MPIIO":
            self._check_taken(run.settings)
        if run.settings.get("api") == self._api:
            run.settings["api"] = self.api
        unused = [] if self.stonewall else ["wear_out"]
        lustre = {writes: on_lustre(output, writes=writes) for writes in (False, True)}
        rows = (row | lustre[self.collective and row["operation"] == "write"] for row in run.rows())
        return without(rows, "command", "test_file", *unused)

    def warnings(self) -> list[str]:
        warnings = []
        if not self.direct:
            elsewhere = self.reorder and (self.nodes or 1) > 1
            warnings += page_cache_warnings(
                reads=self.read and not elsewhere,
                writes=not self.fsync,
                bypass="`direct` (or `reorder`, on several nodes)",
            )
        if self.stonewall and not self.wear_out:
            warnings.append(
                "Stonewalling without `wear_out` hides slow ranks, so it overstates bandwidth."
            )
        if self._hints() and self._api == "POSIX":
            warnings.append("MPI-IO hints do nothing where `api` is POSIX.")
        return warnings
