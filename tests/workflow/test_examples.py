"""Every example study measures without a failure, wherever its tool is installed."""

import shutil

import pytest
import yaml
from support import ROOT, absent
from support.sessions import measure, session_for

from varimap.errors import InputError
from varimap.run.checking import Checker

# Sites provide these, and no package does.
SITE_TOOLS = ("ior", "osu", "imb")
# The MPI example needs modules, which tests/measure/test_building.py sets up for it.
EXAMPLES = [path for path in sorted(ROOT.glob("config/examples/*.yaml")) if path.stem != "mpi"]


def measures(path):
    """The other examples are tested beside the method or the format that they show."""
    experiments = yaml.safe_load(path.read_text()).get("experiments", {})
    return any("data" not in each for each in experiments.values())


@pytest.mark.parametrize(
    "path", [path for path in EXAMPLES if measures(path)], ids=lambda path: path.stem
)
def test_example(tmp_path, path):
    shutil.copytree(path.parent, tmp_path, dirs_exist_ok=True)
    checker = Checker(session_for(tmp_path, path.read_text()))
    outlines = checker.session.outline.experiments
    measured = [name for name, outline in outlines.items() if outline.recipe is not None]
    assert measured
    for name in measured:
        try:
            checker.check_machine(name, checker.pending(name))
        except InputError as error:
            (pytest.skip if path.stem in SITE_TOOLS else absent)(error.cause)
        runs = measure(tmp_path, path.read_text(), name).frame
        assert set(runs["status"]) == {"ok"}, runs["reason"].dropna().unique()
