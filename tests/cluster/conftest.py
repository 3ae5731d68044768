import os

import pytest
from support import absent, program
from support.slurm import Slurm
from support.studies import Workspace


@pytest.fixture(scope="session")
def cluster():
    if os.geteuid():
        absent("root, which the test cluster needs,")
    for name in ("slurmctld", "slurmd", "slurmdbd", "sbatch", "munged", "mariadbd", "ip"):
        program(name)
    slurm = Slurm()
    try:
        slurm.up()
        yield slurm
    finally:
        slurm.down()


@pytest.fixture
def slurm(cluster):
    cluster.reset()
    return cluster


@pytest.fixture
def workspace(slurm, tmp_path):
    return Workspace(tmp_path / "my work", slurm.prefix)
