"""iperf3's `--json` and `--json-stream`: a run for each test, and a row for each direction."""

import json
import re
from bisect import insort
from datetime import UTC, datetime
from typing import Any

from varimap.formats.base import Format, Row, ToolRun
from varimap.formats.json_pieces import decoded, finite, object_called
from varimap.formats.text import known, lines_of, typed
from varimap.study.fields import Metric

_START = re.compile(r'\{\s*"(?:start"|event"\s*:\s*"start"\s*,\s*"data")\s*:\s*\{\s*"connect')
_FAILED_EVENT = re.compile(r'\{\s*"event"\s*:\s*"error"')
_END = re.compile(r'"end"\s*:\s*\{|\{\s*"event"\s*:\s*"end"')
_ERROR = re.compile(r'"error"\s*(?:,\s*"data"\s*)?:\s*"([^"\n]*)"')
# `--get-server-output` repeats the test as the server saw it.
_SERVERS = re.compile(r'"server_output_json"\s*(?:,\s*"data"\s*)?:\s*$')
_SETTINGS = {
    "streams": "num_streams",
    "block_size": "blksize",
    "duration": "duration",
    "bytes": "bytes",
    "blocks": "blocks",
    "target_bitrate": "target_bitrate",
}


class Iperf3Output(Format):
    name = "iperf3"
    metrics = {
        "bandwidth": Metric(unit="B/s", better="higher"),
        "retransmits": Metric(better="lower"),
        "jitter": Metric(unit="ms", better="lower"),
        "lost": Metric(unit="%", better="lower"),
    }
    keys = ["direction"]
    units = {"block_size": "B", "bytes": "B", "duration": "s"}

    def recognises(self, text: str) -> bool:
        marks = ('"connected"', '"intervals"', '"iperf 3')
        return bool(_START.search(text)) or all(mark in text for mark in marks)

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        text = _in_order("\n".join(lines_of(text)))
        starts = [
            at
            for found in _START.finditer(text)
            if not _SERVERS.search(text, max((at := found.start()) - 60, 0), at)
        ]
        # As a stream of events, a test that never connected has no start.
        for failed in _FAILED_EVENT.finditer(text):
            last = max((at for at in starts if at < failed.start()), default=None)
            if last is None or _END.search(text, last, failed.start()):
                insort(starts, failed.start())
        ends = [*starts[1:], None]
        return [_run(text[at:end], skipped) for at, end in zip(starts, ends, strict=False)]


def _in_order(text: str) -> str:
    """With each document's keys in iperf3's own order, as a script may have sorted them."""
    pieces, done = [], 0
    for found in re.finditer(r"^\{", text, re.MULTILINE):
        if found.start() < done:
            continue
        document, end = decoded(text, found.start())
        start = document.get("start") if document else None
        if isinstance(start, dict) and "connected" in start:
            ordered = {"start": {"connected": [], **start}, "end": document.get("end", {})}
            rest = {key: document[key] for key in document.keys() & {"error"}}
            pieces += [text[done : found.start()], json.dumps(ordered | rest)]
            done = end
    return "".join([*pieces, text[done:]])


def _run(text: str, skipped: list[str]) -> ToolRun:
    end = _END.search(text)
    is_stream = '"event"' in text[:20]
    is_whole = bool(decoded(text, end.start() if end and is_stream else 0)[0] and end)
    totals = text[end.start() :].partition('"server_output_json"')[0] if end else ""
    test, run = object_called("test_start", text), ToolRun(complete=is_whole)
    is_both = bool(test.get("bidir")) or '"sum_bidir_reverse"' in text
    if test:
        run.settings = known(
            server=str(object_called("connecting_to", text).get("host", "")) or None,
            protocol=str(test.get("protocol")),
            bidirectional=is_both,
            **{name: typed(str(test[key])) for name, key in _SETTINGS.items() if key in test},
        )
        run.fixed = "work" if test.get("bytes") or test.get("blocks") else "duration"
    first = "reverse" if test.get("reverse") else "forward"
    for direction, suffix in ((first, ""), ("reverse", "_bidir_reverse"))[: 1 + is_both]:
        measured = _measured(totals, suffix, is_whole=is_whole)
        # A server is not told what reached the client, and reports that nothing did.
        if measured and (measured["bandwidth"] or '"accepted_connection"' not in text):
            run.results.append({"direction": direction, **measured})
    if found := re.search(r'"version"\s*:\s*"iperf ([^"]+)"', text):
        run.version = found[1]
    if found := re.search(r'"system_info"\s*:\s*"\S+ ([^\s"]+) ', text):
        run.host = found[1]
    if 0 < (seconds := finite(object_called("timestamp", text).get("timesecs")) or 0) < 2**33:
        run.started = datetime.fromtimestamp(seconds, UTC)
    if error := _ERROR.search(text):
        run.results = run.results or ([{"direction": first}] if test else [])
        run.fail(f"iperf3 stopped: {error[1].removeprefix('error - ')}", skipped)
    elif not is_whole:
        skipped.append("a test's JSON is cut short or damaged")
    elif len(run.results) <= is_both:
        skipped.append("skipped a direction with no total from its receiver; use the client's JSON")
    return run


def _measured(totals: str, suffix: str, *, is_whole: bool) -> Row:
    """What arrived. Before 3.11, UDP has only the sender's rate and the share that was lost."""
    sent = object_called(f"sum_sent{suffix}", totals)
    received: dict[str, Any] = object_called(f"sum_received{suffix}", totals)
    share = 1.0
    if not received and is_whole and "lost_percent" in (udp := object_called("sum", totals)):
        received, share = ({} if suffix else udp), 1 - (finite(udp["lost_percent"]) or 0) / 100
    rate = finite(received.get("bits_per_second"))
    if rate is None:
        return {}
    return known(
        bandwidth=rate * share / 8,
        retransmits=finite(sent.get("retransmits")),
        jitter=finite(received.get("jitter_ms")),
        lost=finite(received.get("lost_percent")),
    )
