"""Tools' output, as rows."""

from datetime import UTC, datetime

import pandas as pd

from varimap.formats.base import Row, ToolOutput
from varimap.study.fields import Metric
from varimap.tables.importing.combining import of_one_type
from varimap.tables.importing.parts import Part
from varimap.tables.traces import as_frame

_ORIGIN = ["run", "started", "host", "file"]


def tool_part(outputs: list[tuple[str, ToolOutput]], first_run: int) -> Part:
    """One tool's output from all its files at once: a frame for each file would be slow."""
    part = Part(pd.DataFrame(), format=outputs[0][1].format)
    part.metrics = _metrics([output for _, output in outputs])
    rows: list[Row] = []
    written: list[dict[str, str]] = []
    origins: list[tuple[object, ...]] = []
    keys: dict[str, None] = {}
    factors: dict[str, None] = {}
    settings: dict[str, None] = {}
    number = first_run
    for file, output in outputs:
        part.files.append(file)
        part.synthetic |= output.synthetic
        part.units |= output.units | {n: m.unit for n, m in output.metrics.items() if m.unit}
        keys |= dict.fromkeys(output.keys)
        factors |= dict.fromkeys(output.factors)
        for run in output.runs:
            settings |= dict.fromkeys(run.settings)
            rows += (found := run.rows())
            written += [run.written] * len(found)
            origins += [(number, _in_utc(run.started), run.host, file)] * len(found)
            for kind, recording in run.recordings.items():
                part.traces[kind, str(number)] = as_frame(recording)
            number += 1
    part.keys, part.factors, part.settings = list(keys), list(factors), list(settings)
    frame = pd.DataFrame(rows)
    frame = frame.assign(**{name: float("nan") for name in part.metrics if name not in frame})
    for name, texts in pd.DataFrame(written if any(written) else []).items():
        if frame[name].dtype.kind in "iuf":
            part.written[str(name)] = pd.Categorical(texts)
        else:
            frame[name] = texts
    order = dict.fromkeys([*keys, *factors, *part.metrics, *settings, *frame])
    part.frame = frame[[name for name in order if name in frame]]
    origin = pd.DataFrame(origins, columns=_ORIGIN).dropna(axis="columns", how="all")
    # IOR has a `file` of its own, and an Extra-P parameter may be called anything.
    part.rename({name: f"{part.format}_{name}" for name in _ORIGIN if name in frame})
    part.frame = of_one_type(pd.concat([part.frame, origin], axis="columns"))
    if part.traces:
        # A trace does not say how its node was set up, so files are not pooled unasked.
        part.factors.append("file")
    return part


def _metrics(outputs: list[ToolOutput]) -> dict[str, Metric]:
    """A rate is of fixed work, or a fixed duration, only if every file with a good run agrees."""
    good = [output for output in outputs if not all(run.failure for run in output.runs)]
    metrics = {name: metric for output in outputs for name, metric in output.metrics.items()}
    for name, metric in metrics.items():
        said = {output.metrics[name].fixed for output in good or outputs if name in output.metrics}
        metrics[name] = metric.model_copy(update={"fixed": said.pop() if len(said) == 1 else None})
    return metrics


def _in_utc(moment: datetime | None) -> datetime | None:
    return moment and (moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC))
