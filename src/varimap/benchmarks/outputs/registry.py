"""The formats of tool output that can be read, and how one is detected."""

from varimap.benchmarks.outputs.base import Format
from varimap.registry import Registry

FORMATS: Registry[Format] = Registry(
    "format",
    "varimap.benchmarks.outputs.base:Format",
    {
        "ior": "varimap.benchmarks.outputs.ior:IOROutput",
        "iozone": "varimap.benchmarks.outputs.iozone:IOzoneOutput",
        "fio": "varimap.benchmarks.outputs.fio:FioOutput",
        "osu": "varimap.benchmarks.outputs.osu:OSUOutput",
        "imb": "varimap.benchmarks.outputs.imb:IMBOutput",
        "darshan": "varimap.benchmarks.outputs.darshan_log:DarshanOutput",
        "hyperfine": "varimap.benchmarks.outputs.hyperfine:HyperfineOutput",
        "extrap": "varimap.benchmarks.outputs.extrap:ExtraPOutput",
        "netgauge": "varimap.benchmarks.outputs.netgauge:NetgaugeOutput",
        "ftrace": "varimap.benchmarks.outputs.ftrace:FtraceOutput",
        "goal": "varimap.benchmarks.outputs.goal:GoalSchedule",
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
