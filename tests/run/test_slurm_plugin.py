"""The Slurm plugin's own polling, mended, against a stand-in for two clusters."""

import asyncio
import contextlib
import logging
import os
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
import snakemake_executor_plugin_slurm as plugin
from support.modules import script

from varimap.run import slurm_plugin

SQUEUE = """case "$*" in *--clusters=all*)
  [ -z "$ELSEWHERE" ] || printf 'CLUSTER: b\\n%s\\n' "$ELSEWHERE"; exit ${OTHERS_STATUS:-0} ;;
esac
echo "$HERE"; exit ${STATUS:-0}
"""


def polled(command):
    """What the plugin makes of job 7."""
    executor = MagicMock(run_uuid="ours", logger=logging.getLogger("plugin"))
    executor.workflow.executor_settings = SimpleNamespace(
        status_attempts=1, keep_successful_logs=True
    )
    executor.get_status_command.return_value = command
    executor.status_rate_limiter = contextlib.nullcontext()
    executor.next_seconds_between_status_checks = executor._status_query_calls = 0
    executor._status_query_min_seconds = executor._status_query_max_seconds = 0
    job = SimpleNamespace(external_jobid="7", aux={"slurm_logfile": Path("log")})

    async def waiting():
        return [each async for each in plugin.Executor.check_active_jobs(executor, [job])]

    if asyncio.run(waiting()):
        return "waits"
    assert executor.report_job_error.called != executor.report_job_success.called
    return "failed" if executor.report_job_error.called else "ended"


@pytest.mark.parametrize(
    ("slurm", "verdict"),
    [
        ({"HERE": "7|RUNNING"}, "waits"),
        ({"HERE": "7|PREEMPTED"}, "failed"),
        ({"HERE": "7+0|COMPLETED"}, "ended"),
        ({"ELSEWHERE": "7|RUNNING"}, "waits"),
        ({"ELSEWHERE": "7|FAILED", "OTHERS_STATUS": "1"}, "failed"),
        ({}, "ended"),
        ({"STATUS": "1"}, "waits"),
        ({"OTHERS_STATUS": "1"}, "waits"),
        ({"OTHERS_STATUS": "1", "DATABASE": "none"}, "ended"),
        ({"SACCT": "7|CANCELLED by 1001"}, "failed"),
        ({"SACCT": "7|PREEMPTED", "HERE": "7|PENDING"}, "waits"),
        ({"SACCT": "7|PREEMPTED", "HERE": "7|PREEMPTED"}, "failed"),
    ],
)
def test_the_driver_waits_only_for_a_job_that_may_still_run(tmp_path, monkeypatch, slurm, verdict):
    settings = (
        "MinJobAge = 300 sec\nAccountingStorageType = accounting_storage/${DATABASE:-slurmdbd}"
    )
    script(tmp_path / "scontrol", f'echo "{settings}"')
    script(tmp_path / "squeue", SQUEUE)
    script(tmp_path / "sacct", 'echo "$SACCT"')
    for name, value in (slurm | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}).items():
        monkeypatch.setenv(name, value)
    slurm_plugin.mend()
    assert polled("sacct" if "SACCT" in slurm else "squeue") == verdict


def test_a_driver_in_a_job_still_finds_the_controller(monkeypatch):
    monkeypatch.setenv("SLURM_CONF", "/site/slurm.conf")
    monkeypatch.setenv("SLURM_NTASKS", "4")
    slurm_plugin.mend()
    plugin.delete_slurm_environment()
    assert (os.environ["SLURM_CONF"], os.environ.get("SLURM_NTASKS")) == ("/site/slurm.conf", None)
