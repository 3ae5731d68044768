"""The quick part of `perf/calibration.py`: fewer trials, with the same seeds and targets."""

import calibration
import pytest

QUICK = {f"{module}.{case.__name__}": case for module, case in calibration.cases() if case.quick}


@pytest.mark.parametrize("name", QUICK)
def test_a_case_meets_its_targets(name):
    figures = list(QUICK[name](QUICK[name].quick))
    assert figures
    assert [figure for figure in figures if not figure.meets_target(errors=2)] == []
