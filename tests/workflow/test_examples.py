"""Every example study measures without a failure, wherever its tool is installed."""

import shutil

import pytest
from support import ROOT, absent
from support.sessions import measure, session_for

from varimap.errors import InputError
from varimap.pipeline.checking import Checker

# Sites provide these, and no package does.
SITE_TOOLS = ("ior", "osu", "imb")
# The MPI example needs modules, which tests/measure/test_building.py sets up for it.
EXAMPLES = [path for path in sorted(ROOT.glob("config/examples/*.yaml")) if path.stem != "mpi"]


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_example(tmp_path, path):
    shutil.copytree(path.parent, tmp_path, dirs_exist_ok=True)
    checker = Checker(session_for(tmp_path, path.read_text()))
    for name, outline in checker.session.outline.experiments.items():
        if outline.recipe is None:
            continue
        try:
            checker.check_machine(name, checker.pending(name))
        except InputError as error:
            (pytest.skip if path.stem in SITE_TOOLS else absent)(error.cause)
        runs = measure(tmp_path, path.read_text(), name).frame
        assert set(runs["status"]) == {"ok"}, runs["reason"].dropna().unique()
