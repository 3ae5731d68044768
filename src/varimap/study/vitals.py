"""The vitals that are recorded with each run: their units, their meanings and their sources."""

from typing import Literal, NamedTuple


class Vital(NamedTuple):
    unit: str
    over_nodes: Literal["sum", "max", "min", "mean"]
    """How the values of a run's nodes become one."""
    meaning: str
    needs: str = ""
    """What the machine must offer, if not every Linux does."""


_PRESSURE, _COUNTERS = "pressure figures", "hardware counters"
_LUSTRE, _NFS = "Lustre counters", "NFS counters"

VITALS = {
    # The run's own totals, over its threads, children or ranks.
    "user": Vital("s", "sum", "CPU time in the program"),
    "system": Vital("s", "sum", "CPU time in the kernel"),
    "cpu_wait": Vital("s", "sum", "time ready to run, with no CPU free", "scheduler statistics"),
    "blocked": Vital("s", "sum", "time with no thread ready to run"),
    "storage_wait": Vital("s", "sum", "the part of `blocked` spent on a disk or file system"),
    "max_rss": Vital("B", "max", "the peak memory of its largest process"),
    "minor_faults": Vital("", "sum", "first touches of a page of memory"),
    "major_faults": Vital("", "sum", "touches of a page that had to be read from disk"),
    "voluntary_switches": Vital("", "sum", "times that it gave up a CPU"),
    "involuntary_switches": Vital("", "sum", "times that a CPU was taken from it"),
    "read_bytes": Vital("B", "sum", "read from storage"),
    "write_bytes": Vital("B", "sum", "written for storage"),
    "asked_bytes": Vital("B", "sum", "read in all, from the cache and from pipes too"),
    "threads": Vital("", "max", "the most threads seen ready to run at once"),
    "instructions": Vital("", "sum", "instructions of the program", _COUNTERS),
    "cycles": Vital("", "sum", "cycles of the program", _COUNTERS),
    "energy": Vital("J", "sum", "used by the node's processors", "energy counters"),
    # Under a launcher. The greatest of any rank that lasted to the end, as wall time.
    "ranks": Vital("", "sum", "how many ranks were seen"),
    "nodes": Vital("", "sum", "on how many nodes"),
    "rank_seconds": Vital("s", "max", "how long the longest rank lived"),
    "rank_system": Vital("s", "max", "the most `system` of a rank"),
    "rank_cpu_wait": Vital("s", "max", "the most `cpu_wait` of a rank"),
    "rank_asleep": Vital("s", "max", "the most `blocked` of a rank, storage aside"),
    "rank_storage_wait": Vital("s", "max", "the most `storage_wait` of a rank"),
    # The node's. They are rates, as any total grows with the run's length and so "explains" it.
    "other_load": Vital("", "max", "CPUs kept busy by other programs"),
    "steal": Vital("", "max", "the share of busy CPU time that the hypervisor took"),
    "cpu_pressure": Vital("", "max", "the share of time that a task lacked a CPU", _PRESSURE),
    "io_pressure": Vital("", "max", "the share of time that a task waited for I/O", _PRESSURE),
    "memory_pressure": Vital("", "max", "the share of time that a task lacked memory", _PRESSURE),
    "other_reads": Vital("B/s", "sum", "read from local disks by other programs"),
    "other_writes": Vital("B/s", "sum", "written to local disks by other programs"),
    "network": Vital("B/s", "sum", "sent and received, by the run too"),
    "swapping": Vital("B/s", "sum", "moved to and from swap"),
    "free_memory": Vital("B", "min", "available when it began"),
    "clock": Vital("Hz", "mean", "the clock speed of the CPUs that it ran on", "clock speeds"),
    "throttling": Vital("Hz", "sum", "slowdowns for heat, a second", "throttling counters"),
    "gpu_clock": Vital("Hz", "mean", "the clock speed of the fastest GPU", "GPU clocks"),
    "lustre_traffic": Vital("B/s", "sum", "read and written on Lustre, by the run too", _LUSTRE),
    "lustre_opens": Vital("Hz", "sum", "files opened on Lustre, a second", _LUSTRE),
    "nfs_traffic": Vital("B/s", "sum", "read and written on NFS servers, by the run too", _NFS),
    "nfs_latency": Vital("s", "max", "the mean time of a request to NFS", _NFS),
}
