"""Google Benchmark's JSON: a run for each repetition. Its aggregates are no runs."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from varimap.formats.base import Format, Remark, Row, ToolRun
from varimap.formats.json_pieces import decoded, finite, object_called
from varimap.formats.text import lines_of, quoted
from varimap.study.fields import Metric
from varimap.study.units import to_base

_DOCUMENT = re.compile(r'\{\s*"(?:context"\s*:\s*\{|benchmarks"\s*:\s*\[)')
_LIST = re.compile(r'"benchmarks"\s*:\s*\[')
_NEXT = re.compile(r'\{\s*"|\]\s*(?:\}|,\s*")')
_AGGREGATE = re.compile(r"(.*)_(mean|median|stddev|cv|BigO|RMS)")
_TIMES = ("real_time", "cpu_time")
_NOT_COLUMNS = {"name", "time_unit", "error_occurred", "error_message"}
_TAKEN = {"status", "reason", "seconds", "block", "replicate", "system", "campaign", "version"}


class GoogleBenchmarkOutput(Format):
    name = "google_benchmark"
    metrics = {
        "real_time": Metric(unit="s", better="lower"),
        "cpu_time": Metric(unit="s", better="lower"),
        "bytes_per_second": Metric(unit="B/s", better="higher", fixed="work"),
        "items_per_second": Metric(unit="1/s", better="higher", fixed="work"),
    }
    tests = ["name"]

    def recognises(self, text: str) -> bool:
        is_own = '"mhz_per_cpu"' in text or ('"real_time"' in text and '"cpu_time"' in text)
        return is_own and bool(_DOCUMENT.search(text))

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        text = "\n".join(lines_of(text))
        starts = [found.start() for found in _DOCUMENT.finditer(text)]
        runs = []
        for start, end in zip(starts, [*starts[1:], None], strict=False):
            context = object_called("context", text[start:end])
            for entry in _repetitions(_entries(text[start:end], skipped), skipped):
                if run := _run(entry, skipped):
                    run.started = _date(str(context.get("date")))
                    run.host = str(context.get("host_name") or "") or None
                    run.version = str(context.get("library_version") or "") or None
                    runs.append(run)
        return runs


def _entries(document: str, skipped: list[str]) -> list[dict[str, Any]]:
    """One at a time, since the program may print between them, or stop."""
    entries, is_whole, is_damaged = [], False, False
    at = start.end() if (start := _LIST.search(document)) else len(document)
    while not is_whole and (found := _NEXT.search(document, at)):
        is_whole = found[0].startswith("]")
        entry, at = decoded(document, found.start())
        if isinstance(entry, dict) and isinstance(entry.get("name"), str):
            entries.append(entry)
        elif entry is None and not is_whole:
            is_damaged, at = True, found.end()
    if is_damaged or not is_whole:
        skipped.append("the JSON is cut short or damaged, and only its whole results are read")
    return entries


def _repetitions(entries: list[dict[str, Any]], skipped: list[str]) -> list[dict[str, Any]]:
    """Before 1.5 there is no `run_type`, and only its name and its fellows show an aggregate."""
    names = {entry["name"] for entry in entries}
    kept, summarised = [], []
    for entry in entries:
        found = _AGGREGATE.fullmatch(entry["name"])
        if "run_type" in entry:
            is_aggregate = entry["run_type"] == "aggregate"
        else:
            fellows = {found[1], f"{found[1]}_stddev"} if found else set()
            is_aggregate = bool(found and (found[2] in ("BigO", "RMS") or fellows & names))
        if not is_aggregate:
            kept.append(entry)
        elif not (found and found[2] in ("BigO", "RMS")):
            of = str(entry.get("run_name") or (found[1] if found else entry["name"]))
            has_runs = of in names and of != entry["name"]
            summarised += [] if has_runs or of in summarised else [of]
    if summarised:
        more = f" and {len(summarised) - 1} more" if summarised[1:] else ""
        skipped.append(
            f"skipped {quoted(summarised[0])}{more}, with only aggregates and no runs; use "
            "--benchmark_display_aggregates_only in place of --benchmark_report_aggregates_only"
        )
    return kept


def _run(entry: dict[str, Any], skipped: list[str]) -> ToolRun | None:
    run = ToolRun({"name": entry["name"]})
    if entry.get("error_occurred"):
        run.fail(f"{quoted(entry['name'])} failed: {entry.get('error_message')}", skipped)
        return run
    if entry.get("skipped"):
        skipped.append(Remark(f"{quoted(entry['name'])} skipped itself"))
        return None
    unit, size = to_base(str(entry.get("time_unit", "ns")))
    if unit != "s" or finite(entry.get("real_time")) is None:
        skipped.append(f"skipped {quoted(entry['name'])}, which has no time in a known unit")
        return None
    result: Row = {}
    for name, value in entry.items():
        column = f"counter_{name}" if name in _TAKEN else name
        if (amount := finite(value)) is not None:
            result[column] = amount * size if name in _TIMES else value
        elif isinstance(value, str) and name not in {*_NOT_COLUMNS, *GoogleBenchmarkOutput.metrics}:
            result[column] = value
    run.results = [result]
    return run


def _date(written: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(written.replace("/", "-"))
    return None
