"""What a job records about the machine and the programs that it measures."""

import contextlib
import hashlib
import os
import platform
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from varimap.measure import scheduler, shell
from varimap.version import __version__

NODE_FACTS = ("cpu", "processors", "memory", "kernel", "os", "firmware", "microcode", "governor")


def _found(path: str, pattern: str) -> str:
    with contextlib.suppress(OSError):
        if match := re.search(pattern, Path(path).read_text(errors="replace"), re.MULTILINE):
            return match[1].strip()
    return ""


def hardware() -> dict[str, str]:
    return {
        "cpu": _found("/proc/cpuinfo", r"^model name\s*:(.+)") or platform.machine(),
        "processors": str(os.cpu_count() or 0),
        "memory": _found("/proc/meminfo", r"^MemTotal:(.+)") or "0",
    }


def node() -> dict[str, str]:
    """What may set this node apart from its peers."""
    dmi = "/sys/class/dmi/id"
    firmware = (_found(f"{dmi}/bios_{part}", r"(.+)") for part in ("vendor", "version", "date"))
    facts = {
        "os": _found("/etc/os-release", r'^PRETTY_NAME="?([^"\n]+)') or platform.system(),
        "kernel": platform.release(),
        **hardware(),
        "firmware": " ".join(filter(None, firmware)),
        "microcode": _found("/proc/cpuinfo", r"^microcode\s*:(.+)"),
        "governor": _found("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", r"(.+)"),
    }
    return {name: fact for name, fact in facts.items() if fact not in ("", "0")}


def machine(env: Mapping[str, str]) -> dict[str, str]:
    """Chosen facts only: the whole environment would hold the user's secrets."""
    affinity = getattr(os, "sched_getaffinity", None)
    facts = {
        "host": scheduler.this_node(env),
        "job": scheduler.job_id(env),
        "nodes": " ".join(scheduler.allocated_nodes(env)),
        "partition": env.get("SLURM_JOB_PARTITION", ""),
        **node(),
        "cores": str(len(affinity(0)) if affinity else os.cpu_count()),
        "varimap": __version__,
    }
    return {name: fact for name, fact in facts.items() if fact not in ("", "0")}


def answers(commands: Mapping[str, str], env: Mapping[str, str], cwd: str) -> dict[str, str]:
    """What each of a benchmark's own provenance commands prints."""
    printed = {}
    for label, command in commands.items():
        with contextlib.suppress(subprocess.TimeoutExpired):
            done = subprocess.run(
                shell.arguments(command),
                env=env,
                cwd=cwd,
                capture_output=True,
                stdin=subprocess.DEVNULL,
                timeout=30,
            )
            printed[label] = done.stdout.decode(errors="replace").strip()[:500]
    return {label: text for label, text in printed.items() if text}


def sha256(path: str) -> str:
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
