import warnings

import pytest

from varimap import read_runs
from varimap.study.fields import validated
from varimap.study.imports import ImportedExperiment
from varimap.tables.importing.experiment import import_experiment


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, and give its path."""

    def save(content, name="runs.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(saved):
    """The columns that `read_runs` finds in some content. An unexpected warning is an error."""

    def columns(content, *, warns=None, **keys):
        path = saved(content) if isinstance(content, str | bytes) else content
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            frame = read_runs(path, **keys)
        said = " ".join(str(each.message) for each in caught)
        assert warns in said if warns else not said
        return frame.astype(object).where(frame.notna(), None).to_dict("list")

    return columns


@pytest.fixture
def imported(tmp_path, saved):
    """Import `table` as runs.csv, or else the study's own `data`."""

    def run(table=None, **study):
        if table is not None:
            saved(table)
        experiment = validated(ImportedExperiment, {"data": "runs.csv", **study})
        return import_experiment(experiment, tmp_path)

    return run
