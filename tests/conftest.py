"""Marks the tests that `make test` leaves to `make test-all`."""

from pathlib import Path

import pytest

SLOW = (
    # They need Slurm, a browser, a C compiler, MPI or a benchmark.
    "cluster/",
    "report/",
    "benchmarks/test_fileio.py",
    "benchmarks/test_lustre.py",
    "benchmarks/test_mpi_probes.py",
    "benchmarks/test_noise_probes.py",
    "benchmarks/test_tools.py",
    "benchmarks/test_two_phase_probes.py",
    "formats/test_centre_tools.py",
    "measure/test_building.py",
    "measure/test_mpi_recording.py",
    # They run whole studies, or many simulations.
    "workflow/",
    "papers/test_moana.py",
    "papers/test_mixtures_paper.py",
    "papers/test_titan.py",
    "cli/test_watching.py",
    "cli/test_revisions.py",
    "cli/test_commits.py",
    "compatibility/",
    "analyses/noise/test_example_study.py",
    "analyses/test_calibration.py",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.relative_to(Path(__file__).parent).as_posix().startswith(SLOW):
            item.add_marker(pytest.mark.slow)
