"""Mends Snakemake's Slurm plugin in the driver. It rests on internals, so its version is bounded.

The plugin waits for ever on a job that is pre-empted, forgotten, or on another cluster, and inside
an allocation it drops the variables by which Slurm's commands find their controller.
"""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Collection
from functools import cache
from typing import Any

from varimap.measure import scheduler

_FIND_THE_CONTROLLER = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT")
# For a job in one of these states, the plugin judges by its output files whether it succeeded.
_FORGOTTEN = "UNKNOWN"


@cache
def mend() -> None:
    import snakemake_executor_plugin_slurm as plugin

    drop, query = plugin.delete_slurm_environment, plugin.query_job_status
    check = plugin.Executor.check_active_jobs

    def drop_the_allocation() -> None:
        kept = {name: os.environ[name] for name in _FIND_THE_CONTROLLER if name in os.environ}
        drop()
        os.environ.update(kept)

    async def check_jobs(executor: Any, jobs: list[Any]) -> AsyncIterator[Any]:
        async def answer(command: str, logger: Any) -> tuple[dict[str, str], float]:
            begun = time.monotonic()
            accounted = (await query(command, logger))[0] if command.startswith("sacct") else None
            ids = [job.external_jobid for job in jobs]
            found = await asyncio.to_thread(job_states, executor.run_uuid, ids, accounted)
            return found, time.monotonic() - begun

        plugin.query_job_status = answer
        async for job in check(executor, jobs):
            yield job

    plugin.delete_slurm_environment = drop_the_allocation
    plugin.Executor.check_active_jobs = check_jobs


def job_states(
    name: str, jobs: Collection[str], accounted: dict[str, str] | None = None
) -> dict[str, str]:
    """The jobs' states as the plugin understands them. One that is left out is waited for.

    `accounted` is sacct's answer, where that was asked.
    """
    states = {job: state.split()[0] for job, state in (accounted or {}).items() if state}
    # To sacct, a job that is queued again looks pre-empted for a while.
    asked = [job for job in jobs if states.get(job, "PREEMPTED") == "PREEMPTED"]
    if asked:
        states = {job: state for job, state in states.items() if job not in asked}
        states |= _in_the_queue(name, asked)
    # A job that the queue lists as pre-empted will not run again: a requeued one is PENDING.
    return {job: "CANCELLED" if state == "PREEMPTED" else state for job, state in states.items()}


def _in_the_queue(name: str, jobs: Collection[str]) -> dict[str, str]:
    found, sure = _listed(name)
    if any(job not in found for job in jobs):
        elsewhere, all_answered = _listed(name, "--clusters=all")
        found = elsewhere | found
        sure = sure and (all_answered or _is_a_lone_cluster())
    return {job: found.get(job, _FORGOTTEN) for job in jobs if sure or job in found}


def _listed(name: str, *options: str) -> tuple[dict[str, str], bool]:
    # --all includes hidden partitions.
    options += ("--all", "--array", "--states=all", f"--name={name}", "--format=%i|%T")
    lines, complete = scheduler.squeue(options, os.environ)
    rows = (line.partition("|") for line in lines)
    return {job.removesuffix("+0"): state for job, _, state in rows if state}, complete


def _is_a_lone_cluster() -> bool:
    """Without a database, squeue cannot ask for other clusters, and sbatch cannot reach any."""
    settings = scheduler.slurm_settings(os.environ)
    return bool(settings) and "slurmdbd" not in settings.get("AccountingStorageType", "")
