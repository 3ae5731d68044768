"""Which format a file is in, and its reader."""

import re
from pathlib import Path

from varimap.errors import InputError, under, unknown
from varimap.formats.base import Format, ToolOutput
from varimap.formats.ftrace import FtraceOutput
from varimap.formats.registry import FORMATS, blamed, detect, readers
from varimap.registry import plugin_file
from varimap.study.imports import Reading
from varimap.tables.importing.delimited import read_delimited
from varimap.tables.importing.keyed import read_keyed
from varimap.tables.importing.members import Member, is_workbook
from varimap.tables.importing.parts import Part, Request
from varimap.tables.importing.records import is_json, read_records
from varimap.tables.importing.stored import read_parquet, read_pickle
from varimap.tables.importing.text import normalised
from varimap.tables.importing.tidy import tidy
from varimap.tables.importing.workbook import read_workbook

TABLE_FORMATS = ("csv", "tsv", "text", "json", "parquet", "xlsx", "pickle")
# A tool's banner is near one end of a log, and searching all of a large table would be slow.
_SEARCHED = 2**21


def tools_for(reading: Reading, folder: Path, warnings: list[str]) -> dict[str, Format]:
    """The readers of tools' output to try on a source's files, by name."""
    stated = None if reading.format in TABLE_FORMATS else reading.format
    with under("format"):
        if stated and not plugin_file(stated, folder):
            known = [*FORMATS, *TABLE_FORMATS, *FORMATS.installed()]
            if stated not in known:
                raise InputError(unknown("format", stated, known))
        tools = readers(stated, folder, warnings)
    return tools | {"ftrace": FtraceOutput(reading.application)} if "ftrace" in tools else tools


def read_member(
    member: Member, request: Request, warnings: list[str], *, found: bool
) -> Part | list[ToolOutput]:
    """A table, or each tool's output. A file that was `found`, and not named, may be anything."""
    content, stated = member.content, request.reading.format
    if not content or content.isspace():
        raise InputError("it is empty")
    if tools := _chosen(detect(content, request.tools), stated, found):
        return [_binary_output(tool, content) for tool in tools]
    if binary := _binary_format(member) or (None if found else stated):
        if stated not in (None, binary):
            raise InputError(f"it is {binary}, not {stated}")
        if binary == "parquet":
            return read_parquet(content, request)
        if binary == "pickle":
            return read_pickle(content, request)
        if binary == "xlsx":
            return tidy(read_workbook(content, request.reading, warnings), request)
    text = normalised(content, request.reading.encoding, warnings)
    ends = text if len(text) <= 2 * _SEARCHED else text[:_SEARCHED] + text[-_SEARCHED:]
    tools = _chosen(detect(ends.decode(errors="ignore"), request.tools), stated, found)
    if stated is not None and stated not in TABLE_FORMATS:
        tools = tools or [request.tools[stated]]
    if tools:
        return _outputs(tools, text.decode(), warnings)
    if found and stated in ("parquet", "pickle", "xlsx"):
        raise InputError(f"it is not {stated}")
    if stated == "json" or (stated is None and is_json(text)):
        return tidy(read_records(text, warnings), request)
    if (log := read_keyed(text, request, warnings)) is not None:
        return log
    called_csv = stated == "csv" or member.name.lower().endswith(".csv")
    columns, delimiter = read_delimited(text, request.reading, warnings, called_csv=called_csv)
    return tidy(columns, request, delimiter)


def _chosen(tools: dict[str, Format], stated: str | None, found: bool) -> list[Format]:
    chosen = [tool for name, tool in tools.items() if stated in (None, name)]
    if found and tools and not chosen:
        raise InputError(f"it is {next(iter(tools))} output, not {stated}")
    return chosen


def _binary_output(tool: Format, content: bytes) -> ToolOutput:
    with blamed(tool):
        return tool.read_bytes(content)


def _outputs(tools: list[Format], text: str, warnings: list[str]) -> list[ToolOutput]:
    """A job's log may hold several tools' output, not all of it complete."""
    outputs, faults = [], []
    for tool in tools:
        try:
            with blamed(tool):
                outputs.append(tool.read(text))
        except InputError as fault:
            faults.append(fault)
    if not outputs:
        edited = text.partition("\n")[0].count(",") > 3 and not text.startswith("{")
        raise InputError(faults[0].cause + "; to read it as a table, set `format` to csv" * edited)
    warnings += [fault.cause for fault in faults]
    return outputs


def _binary_format(member: Member) -> str | None:
    content = member.content
    if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or content[4:5] == b"\x15"):
        return "parquet"
    if is_workbook(content):
        return "xlsx"
    if re.match(rb"\x80[\x02-\x05]|cnumpy\.", content):
        return "pickle"
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("an old or encrypted Excel file; save it as xlsx or CSV")
    return None
