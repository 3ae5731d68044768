"""Most of a small study's time goes to imports, so its steps load only what they use."""

import subprocess
import sys

LOADED = """
import sys
import varimap.run.checking, varimap.run.collecting, varimap.run.reporting
from varimap.analyses.registry import ANALYSES
[ANALYSES[name] for name in ANALYSES]
print(*sys.modules)
"""


def test_checking_and_collecting_load_no_heavy_library():
    loaded = subprocess.check_output([sys.executable, "-c", LOADED], text=True).split()
    assert not {"scipy.stats", "sklearn", "matplotlib", "numba", "plotly"} & set(loaded)
