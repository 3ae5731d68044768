"""What several test modules need."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def absent(what):
    """Skip for want of `what`. CI installs everything, so there its absence is a failure."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing in CI")
    pytest.skip(f"{what} is not available")


def shared_data(name):
    """A file or folder of real measurements, which live beside the checkout."""
    path = SHARED / "data" / name
    if not path.exists():
        absent(f"../shared/data/{name}")
    return path


def program(name):
    """The path of an outside tool."""
    return shutil.which(name) or absent(name)
