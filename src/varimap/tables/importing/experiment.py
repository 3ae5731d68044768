"""An imported experiment's runs table."""

from pathlib import Path

import pandas as pd

from varimap.errors import InputError, unknown
from varimap.study.fields import Metric
from varimap.study.imports import ImportedExperiment
from varimap.study.units import to_base
from varimap.tables.importing.reading import read_runs
from varimap.tables.importing.sources import source_files
from varimap.tables.runs import Factor, Layout, Runs, with_fixed_columns


def import_experiment(experiment: ImportedExperiment, study_folder: Path) -> Runs:
    frame = pd.concat(map(read_runs, source_files(experiment, study_folder)), ignore_index=True)
    layout = Layout(factors={}, metrics={})
    for name, named in [*(experiment.factors or {}).items(), *(experiment.metrics or {}).items()]:
        if (named.column or name) not in frame:
            raise InputError(unknown("column", named.column or name, frame.columns))
        unit, size = to_base(named.unit)
        column = frame.pop(named.column or name)
        frame[name] = column if size == 1 else column * size
        if isinstance(named, Metric):
            layout.metrics[name] = Metric(unit=unit, better=named.better)
        else:
            layout.factors[name] = Factor(unit=unit, categorical=column.dtype.kind not in "iuf")
    sizes = frame.value_counts(list(layout.factors)) if layout.factors else pd.Series([len(frame)])
    layout.configurations, layout.runs = len(sizes), int(sizes.max())
    known = {"run": frame.index, "status": "ok", "system": "imported", "campaign": "default"}
    frame = frame.assign(**{name: value for name, value in known.items() if name not in frame})
    return Runs(with_fixed_columns(frame, layout), layout)
