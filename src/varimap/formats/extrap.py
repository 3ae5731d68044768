"""Extra-P's input files: text, both kinds of JSON, and JSON lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from varimap.errors import InputError
from varimap.formats.base import Format, Row, ToolOutput, ToolRun
from varimap.formats.text import damaged, typed
from varimap.study.fields import Metric

_TEXT = re.compile(r"^[ \t]*PARAMETER[ \t]+\S", re.MULTILINE)
_POINTS = re.compile(r"^[ \t]*POINTS[ \t]+[-+(.\d]", re.MULTILINE)
_LINE = re.compile(r'"param(?:eter)?s"\s*:\s*\{[^{}\n]*\}')
_DOCUMENT = re.compile(r'"measurements"\s*:\s*[\[{]')
_FAULTS = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)


class _Measured(NamedTuple):
    point: Row
    callpath: str | None
    metric: str | None
    values: list[float]


class ExtraPOutput(Format):
    name = "extrap"

    def recognises(self, text: str) -> bool:
        return _is_text(text) or _is_lines(text) or _is_document(text)

    def read(self, text: str) -> ToolOutput:
        skipped: list[str] = []
        reader = (
            _from_text if _is_text(text) else _from_lines if _is_lines(text) else _from_document
        )
        # The n-th value of every callpath and metric at one point comes from that point's n-th run.
        runs: dict[tuple[object, ...], tuple[Row, dict[str | None, Row]]] = {}
        counts: Counter[tuple[object, ...]] = Counter()
        metrics: dict[str, Metric] = {}
        for point, callpath, metric, values in reader(text, skipped):
            where = tuple(sorted(point.items()))
            metric = metric or "value"
            for value in values:
                metrics.setdefault(metric, Metric())
                counts[where, callpath, metric] += 1
                _, results = runs.setdefault((where, counts[where, callpath, metric]), (point, {}))
                results.setdefault(callpath, {"callpath": callpath} if callpath else {})[metric] = (
                    value
                )
        found = [ToolRun(point, list(results.values())) for point, results in runs.values()]
        output = self.output(found, skipped)
        output.metrics = metrics
        output.keys = ["callpath"] if any(callpath for _, callpath, _ in counts) else []
        return output


def _is_text(text: str) -> bool:
    return "POINTS" in text and bool(_TEXT.search(text) and _POINTS.search(text))


def _is_lines(text: str) -> bool:
    return '"value"' in text and _LINE.search(text) is not None


def _is_document(text: str) -> bool:
    if '"callpaths"' in text and '"parameter_value_pairs"' in text:
        return True
    return '"parameters"' in text and '"point"' in text and _DOCUMENT.search(text) is not None


def _from_text(text: str, skipped: list[str]) -> Iterator[_Measured]:
    names: list[str] = []
    points: list[Row] = []
    # Each is a callpath, a metric and the DATA lines under them, one for each point in turn.
    blocks: list[tuple[str | None, str | None, list[str], list[Row]]] = []
    under: dict[str, str] = {}
    fresh = True
    for line in text.splitlines():
        tag, rest = (*line.split(maxsplit=1), "", "")[:2]
        if tag == "PARAMETER":
            if points:
                names, points, under = [], [], {}
            names += rest.split()
        elif tag == "POINTS":
            points += _points(rest, names)
        elif tag in ("REGION", "METRIC"):
            under[tag] = rest.strip()
        elif tag == "DATA":
            if fresh:
                blocks.append((under.get("REGION"), under.get("METRIC"), [], points))
            blocks[-1][2].append(rest)
        if tag in ("PARAMETER", "REGION", "METRIC", "DATA"):
            fresh = tag != "DATA"
    bad = []
    for position, (callpath, metric, lines, its_points) in enumerate(blocks, start=1):
        label = " ".join(f"'{name}'" for name in (callpath, metric) if name) or "a region"
        if len(lines) != len(its_points):
            count = f"{label} has {len(lines)} DATA lines for {len(its_points)} points"
            # Only at the end of the file is it known which points are missing.
            if position < len(blocks) or len(lines) > len(its_points):
                skipped.append(f"{count}, and was skipped")
                continue
            skipped.append(f"{count}, which were taken to be the first")
            if not text.endswith("\n"):
                bad.append(f"DATA {lines.pop()}")
        for point, line in zip(its_points, lines, strict=False):
            try:
                yield _Measured(point, callpath, metric, [float(word) for word in line.split()])
            except ValueError:
                bad.append(f"DATA {line}")
    skipped += damaged(bad)


def _points(written: str, names: list[str]) -> list[Row]:
    numbers = [typed(word) for word in re.split(r"[\s(),]+", written) if word]
    if not names or len(numbers) % len(names) or any(isinstance(n, str) for n in numbers):
        raise InputError(f"Extra-P's POINTS need a number for each of {len(names)} parameters")
    starts = range(0, len(numbers), len(names))
    return [dict(zip(names, numbers[start : start + len(names)], strict=True)) for start in starts]


def _measured(point: dict[str, Any], callpath: Any, metric: Any, values: Any) -> _Measured:
    return _Measured(
        {str(name): typed(str(value)) for name, value in point.items()},
        None if callpath is None else str(callpath),
        None if metric is None else str(metric),
        [float(value) for value in (values if isinstance(values, list) else [values])],
    )


def _from_lines(text: str, skipped: list[str]) -> Iterator[_Measured]:
    bad = []
    for line in text.splitlines():
        if "{" not in line and "}" not in line:
            continue
        try:
            # TaLPas has semicolons between the fields.
            record = json.loads(re.sub(r';(?=\s*"\w+"\s*:)', ",", line.strip().rstrip(",")))
            point = record["params" if "params" in record else "parameters"]
            yield _measured(point, record.get("callpath"), record.get("metric"), record["value"])
        except _FAULTS:
            bad.append(line)
    skipped += damaged(bad)


def _from_document(text: str, skipped: list[str]) -> Iterator[_Measured]:
    measured: list[_Measured] = []
    at = 0
    while (at := text.find("{", at)) >= 0:
        try:
            document, at = json.JSONDecoder().raw_decode(text, at)
            by_name = isinstance(document["measurements"], dict)
            measured += list(_by_name(document) if by_name else _by_id(document))
        except json.JSONDecodeError as error:
            skipped.append(f"the JSON is cut short or damaged at line {error.lineno}")
            break
        except _FAULTS as error:
            skipped.append(f"the JSON does not have Extra-P's structure ({error!r:.60})")
            break
    return iter(measured)


def _by_name(document: dict[str, Any]) -> Iterator[_Measured]:
    for callpath, metrics in document["measurements"].items():
        for metric, entries in metrics.items():
            for entry in entries:
                point = dict(zip(document["parameters"], entry["point"], strict=True))
                yield _measured(point, callpath, metric, entry["values"])


def _by_id(document: dict[str, Any]) -> Iterator[_Measured]:
    parameters, callpaths, metrics = (
        {entry["id"]: entry["name"] for entry in document[kind]}
        for kind in ("parameters", "callpaths", "metrics")
    )
    points = {
        entry["id"]: {
            parameters[pair["parameter_id"]]: pair["parameter_value"]
            for pair in entry["parameter_value_pairs"]
        }
        for entry in document["coordinates"]
    }
    for entry in document["measurements"]:
        point, callpath = points[entry["coordinate_id"]], callpaths[entry["callpath_id"]]
        yield _measured(point, callpath, metrics[entry["metric_id"]], entry["value"])
