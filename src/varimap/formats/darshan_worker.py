"""Print a Darshan log's totals as JSON. `darshan_log` runs this in a process of its own."""

import json
import sys
from typing import Any

_PREFIXES = {"POSIX": "POSIX", "MPI-IO": "MPIIO", "STDIO": "STDIO"}
_TIMERS = {"read_time": "READ", "write_time": "WRITE", "metadata_time": "META"}


def totals(path: str) -> dict[str, Any]:
    import darshan
    from darshan.backend.cffi_backend import accumulate_records

    report = darshan.DarshanReport(path, read_all=False)
    job = report.metadata["job"]
    modules = [name for name in _PREFIXES if name in report.modules]
    results = []
    for name in modules:
        report.mod_read_all_records(name)
        if not len(report.records[name]):
            continue
        records, prefix, ranks = report.records[name].to_df(), _PREFIXES[name], job["nprocs"]
        counts, times = records["counters"], records["fcounters"]
        # Darshan's own estimate, as `darshan-parser --perf` prints it: the slowest rank's time.
        slowest = accumulate_records(records, name, ranks).derived_metrics.agg_time_by_slowest
        read, written = (int(counts[f"{prefix}_BYTES_{way}"].sum()) for way in ("READ", "WRITTEN"))
        result = {"interface": name, "bytes_read": read, "bytes_written": written}
        timers = {ours: times[f"{prefix}_F_{theirs}_TIME"] for ours, theirs in _TIMERS.items()}
        # Some versions of Darshan record negative times, and then nothing timed can be trusted.
        if all(timer.min() >= 0 for timer in timers.values()):
            result |= {ours: float(timer.sum()) / ranks for ours, timer in timers.items()}
            result["io_time"] = slowest
            if slowest > 0:
                result["bandwidth"] = (read + written) / slowest
        results.append(result | {"files": int(counts["id"].nunique())})
    return {
        "results": results,
        "partial": [name for name in modules if report.modules[name]["partial_flag"]],
        "command": report.metadata["exe"],
        "ranks": job["nprocs"],
        "job": job["jobid"],
        "started": job["start_time_sec"],
        "run_time": job["run_time"],
        "version": job["metadata"].get("lib_ver"),
    }


if __name__ == "__main__":
    print(json.dumps(totals(sys.argv[1])))
