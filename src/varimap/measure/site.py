"""Where a study runs. The study says what to measure; a profile says this."""

import os
import shutil
from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel

from varimap.measure import scheduler
from varimap.measure.submitting import Kind


class Site(BaseModel):
    system: str = "local"
    """The machine's name in the journal."""
    submits: Kind | Literal["other"] | None = None
    """The scheduler that batches are submitted to. None runs them where the driver is."""
    allocation: list[str] = []
    """The nodes of the allocation that the driver is in, if it runs batches itself."""
    variables: dict[str, str] = {}
    """Values for `{name}` that differ between systems. As written, with any `$NAME` left in."""
    launcher: str | None = None
    time_limit: float | None = None
    """Of one submitted job, in seconds."""
    resources: dict[str, str] = {}
    """The profile's Snakemake resources for measuring jobs."""
    picks_partition: bool = False
    """Whether the Slurm plugin chooses each job's partition from a file."""

    @property
    def uses_srun(self) -> bool:
        return self.submits == "slurm" or (bool(self.allocation) and "SLURM_JOB_ID" in os.environ)

    @property
    def has_a_slot_a_core(self) -> bool:
        """As LSF and Torque do. A slot of PBS Professional is a rank."""
        theirs = {"LSB_MCPU_HOSTS", "PBS_NUM_PPN"} & os.environ.keys()
        return self.submits in ("lsf", "torque") or bool(self.allocation and theirs)

    @property
    def one_machine(self) -> bool:
        return not self.submits and not self.allocation


def default_system(env: Mapping[str, str], *, on_slurm: bool) -> str:
    """Slurm's name for the cluster, or `local`."""
    if name := env.get("SLURM_CLUSTER_NAME"):
        return name
    if on_slurm and shutil.which("scontrol"):
        return scheduler.slurm_settings(env).get("ClusterName", "")
    return "local"
