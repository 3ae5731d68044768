"""Tools' output, as rows."""

from datetime import UTC

import pandas as pd

from varimap.benchmarks.outputs.base import ToolOutput
from varimap.tables.importing.combining import of_one_type
from varimap.tables.importing.parts import Part


def tool_part(outputs: list[tuple[str, ToolOutput]], first_run: int) -> Part:
    """One tool's output from all its files at once: a frame for each file would be slow."""
    part = Part(pd.DataFrame(), format=outputs[0][1].format)
    rows: list[dict[str, object]] = []
    keys: dict[str, None] = {}
    factors: dict[str, None] = {}
    settings: dict[str, None] = {}
    number = first_run
    for file, output in outputs:
        part.files.append(file)
        part.metrics |= output.metrics
        part.units |= output.units | {n: m.unit for n, m in output.metrics.items() if m.unit}
        keys |= dict.fromkeys(output.keys)
        factors |= dict.fromkeys(output.factors)
        for run in output.runs:
            settings |= dict.fromkeys(run.settings)
            started = run.started
            if started is not None:
                started = started.astimezone(UTC) if started.tzinfo else started.replace(tzinfo=UTC)
            known = {"run": number, "started": started, "host": run.host, "file": file}
            known = {name: value for name, value in known.items() if value is not None}
            rows += [{**known, **row} for row in run.rows()]
            number += 1
    part.keys, part.factors, part.settings = list(keys), list(factors), list(settings)
    frame = pd.DataFrame(rows)
    last = [name for name in ("run", "started", "host", "file") if name in frame]
    leading = dict.fromkeys([*keys, *factors, *part.metrics, *settings])
    order = [
        name for name in dict.fromkeys([*leading, *frame]) if name in frame and name not in last
    ]
    part.frame = of_one_type(frame[order + last])
    return part
