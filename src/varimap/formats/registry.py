"""The formats of tool output that can be read, and how one is detected."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from varimap.errors import InputError
from varimap.formats.base import Format
from varimap.registry import Registry

FORMATS: Registry[Format] = Registry(
    "format",
    "varimap.formats.base:Format",
    {
        "ior": "varimap.formats.ior:IOROutput",
        "iozone": "varimap.formats.iozone:IOzoneOutput",
        "fio": "varimap.formats.fio:FioOutput",
        "osu": "varimap.formats.osu:OSUOutput",
        "imb": "varimap.formats.imb:IMBOutput",
        "stream": "varimap.formats.stream:StreamOutput",
        "hpl": "varimap.formats.hpl:HPLOutput",
        "hpcg": "varimap.formats.hpcg:HPCGOutput",
        "mdtest": "varimap.formats.mdtest:MdtestOutput",
        "io500": "varimap.formats.io500:IO500Output",
        "nccl": "varimap.formats.nccl:NCCLOutput",
        "iperf3": "varimap.formats.iperf3:Iperf3Output",
        "google_benchmark": "varimap.formats.google_benchmark:GoogleBenchmarkOutput",
        "darshan": "varimap.formats.darshan_log:DarshanOutput",
        "hyperfine": "varimap.formats.hyperfine:HyperfineOutput",
        "extrap": "varimap.formats.extrap:ExtraPOutput",
        "netgauge": "varimap.formats.netgauge:NetgaugeOutput",
        "ftrace": "varimap.formats.ftrace:FtraceOutput",
        "goal": "varimap.formats.goal:GoalSchedule",
    },
)


def readers(stated: str | None, folder: Path, warnings: list[str]) -> dict[str, Format]:
    """The formats to look for in a file, by name: the built-in ones and the installed ones.

    If a plug-in is `stated`, it is the only one. Its file's path starts from `folder`.
    """
    if stated and stated not in FORMATS.built_in:
        return {stated: FORMATS.find(stated, folder)()}
    found = {name: FORMATS[name]() for name in FORMATS}
    for name in [] if stated else sorted(FORMATS.installed().keys() - found.keys()):
        try:
            found[name] = FORMATS[name]()
        except InputError as fault:  # a broken package must not stop imports that do not need it
            warnings.append(f"The installed format {fault}.")
    return found


def of_a_command(name: str, folder: Path) -> type[Format]:
    """A format that can read a measured run: text, with metrics that are known beforehand."""
    found = FORMATS.find(name, folder)
    if not found.metrics or "seconds" in found.metrics or found.read_bytes is not Format.read_bytes:
        raise InputError(f"'{name}' is a format for `data` only; give the command `metrics`")
    return found


def detect(content: str | bytes, among: dict[str, Format]) -> dict[str, Format]:
    """The formats found in `content`: text formats in text, and binary ones in bytes.

    A job's log may hold the output of more than one tool.
    """

    def is_in(each: Format) -> bool:
        with blamed(each):
            if isinstance(content, bytes):
                return each.recognises_bytes(content)
            return each.recognises(content)

    return {name: each for name, each in among.items() if is_in(each)}


@contextmanager
def blamed(reader: Format) -> Iterator[None]:
    """Turn whatever a plug-in raises into one line that names it."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or type(reader).__module__.startswith("varimap."):
            raise
        raise InputError(
            f"the format '{reader.name}' fails: {type(error).__name__}: {error}"
        ) from None
