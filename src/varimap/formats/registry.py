"""The formats of tool output that can be read, and how one is detected."""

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
        "darshan": "varimap.formats.darshan_log:DarshanOutput",
        "hyperfine": "varimap.formats.hyperfine:HyperfineOutput",
        "extrap": "varimap.formats.extrap:ExtraPOutput",
        "netgauge": "varimap.formats.netgauge:NetgaugeOutput",
        "ftrace": "varimap.formats.ftrace:FtraceOutput",
        "goal": "varimap.formats.goal:GoalSchedule",
    },
)


def detect(content: str | bytes) -> list[Format]:
    """The formats found in `content`: text formats in text, and binary ones in bytes.

    A job's log may hold the output of more than one tool.
    """
    formats = [FORMATS[name]() for name in FORMATS]
    if isinstance(content, bytes):
        return [each for each in formats if each.recognises_bytes(content)]
    return [each for each in formats if each.recognises(content)]
