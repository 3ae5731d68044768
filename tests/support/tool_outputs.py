"""Invented outputs in each tool's layout, with numbers chosen to be recognised in tests."""

import json


def ior_text(transfer="64 KiB", iterations=2, version="4.0.0", first=100):
    kib = int(transfer.split()[0])
    rows = "".join(
        f"{access:10}{first + 10 * n + step:<10.2f} 1600.00    0.000300    1024.00    {kib:<10.2f} "
        f"0.000200   0.019000   0.000060   0.020000   {n:<4}\n"
        for n in range(iterations)
        for access, step in (("write", 0.25), ("read", 5.5))
    )
    return f"""IOR-{version}: MPI Coordinated Test of Parallel I/O
Began               : Tue Mar  4 10:00:00 2025
Command line        : ior -t {kib}k -b 1m -w -r -Fe -i {iterations}
Machine             : Linux node7
TestID              : 0
StartTime           : Tue Mar  4 10:00:01 2025

Options:
api                 : POSIX
test filename       : testFile
access              : file-per-process
type                : independent
segments            : 1
ordering in a file  : sequential
ordering inter file : no tasks offsets
nodes               : 1
tasks               : 2
clients per node    : 2
repetitions         : {iterations}
xfersize            : {kib * 1024} bytes
blocksize           : 1 MiB
aggregate filesize  : 2 MiB

Results:

access    bw(MiB/s)  IOPS       Latency(s)  block(KiB) xfer(KiB)  open(s)    wr/rd(s)   \
close(s)   total(s)   iter
------    ---------  ----       ----------  ---------- ---------  --------   --------
{rows}
Summary of all tests:
Operation   Max(MiB)   Min(MiB)  Mean(MiB)     StdDev   Max(OPs)   Min(OPs)  Mean(OPs)
write         999.00     999.00     999.00       0.00    1600.00    1600.00    1600.00
Finished            : Tue Mar  4 10:00:02 2025
"""


IOR_2 = """IOR-2.10.3: MPI Coordinated Test of Parallel I/O

Run began: Tue Mar  4 10:00:00 2014
Command line used: IOR -a MPIIO -c -B -s 8
Machine: Linux old1

Summary:
\tapi                = MPIIO (version=2, subversion=1)
\taccess             = single-shared-file, collective
\tordering in a file = sequential offsets
\tordering inter file=constant task offsets = 1
\tclients            = 16 (4 per node)
\trepetitions        = 1
\txfersize           = 262144 bytes
\tblocksize          = 1 MiB
\taggregate filesize = 128 MiB

Operation  Max (MiB)  Min (MiB)  Mean (MiB)   Std Dev  Max (OPs)  Min (OPs)  Mean (s)
write          50.25      50.25       50.25      0.00     201.00     201.00   2.54726   EXCEL

Max Write: 50.25 MiB/sec (52.69 MB/sec)
"""

IOR_CSV = """access,bw(MiB/s),IOPS,Latency,block(KiB),xfer(KiB),open(s),wr/rd(s),close(s),\
total(s),numTasks,iter
write,100.2500,1600.0000,0.0003,2.8125,2.8125,0.0002,0.0190,0.0001,0.0200,4,0
read,200.5000,inf,0.0000,2.8125,2.8125,0.0002,0.0000,0.0001,0.0100,4,0
"""


def ior_json():
    options = {"api": "MPIIO", "tasks": 4, "repetitions": 2, "xfersize": "65536 bytes"}
    results = [
        {"access": "write", "bwMiB": rate, "blockKiB": 1024, "xferKiB": 64, "totalTime": 0.025}
        for rate in (100.25, 110.25)
    ]
    test = {"TestID": 0, "Options": options, "Results": results}
    summary = [{"operation": "write", "TestID": 0, "bwMeanMIB": 105.25}]
    launch = {"Version": "3.3.0", "Began": "Tue Mar  4 10:00:00 2025", "tests": [test]}
    return json.dumps(launch | {"summary": summary}, indent=2) + "\n"


_IOZONE = """\tIozone: Performance Test of File I/O
\t        Version $Revision: 3.500 $
\tRun began: Tue Mar  4 10:00:00 2025
\tO_DIRECT feature enabled
\tCommand line used: iozone {flags}
\tOutput is in kBytes/sec
{body}
iozone test complete.
"""
_HEADING = (
    "              kB  reclen    write  rewrite    read    reread    read     write     read"
    "   rewrite      read   fwrite frewrite    fread  freread"
)
IOZONE_AUTO = _IOZONE.format(
    flags="-a -i 0 -i 2 -I",
    body="\n".join(
        [_HEADING]
        + [
            f"{64:16}{size:8}{100000 + size:9}{200000 + size:9}{'':18}"
            f"{300000 + size:9}{400000 + size:9}{'':65}"
            for size in (4, 8, 16)
        ]
    ),
)
IOZONE_THROUGHPUT = _IOZONE.format(
    flags="-t 2 -i 0 -i 8",
    body="""\tEach thread writes a 4096 kByte file in 64 kByte records
\tChildren see throughput for  2 initial writers \t=  5000.50 kB/sec
\tParent sees throughput for  2 initial writers \t=  4000.25 kB/sec
\tMin throughput per thread \t\t\t=  2400.00 kB/sec
\tChildren see throughput for 2 mixed workload \t=  7000.50 kB/sec
\tParent sees throughput for 2 mixed workload \t=  6000.25 kB/sec
""",
)
IOZONE_EXCEL = """"Writer report"
        "4"  "8"  "16"
"8"   1104  1108\x20
"32768"   0  1208  1216\x20

"Re-Fread report"
        "4"  "8"  "16"
"8"   2104  2108\x20

"Writer CPU utilization report (Zero values should be ignored)"
        "4"  "8"  "16"
"8"   41.04  50.00\x20
"""


def fio_json():
    def job(name, group, rate, runtime):
        latency = {
            "lat_ns": {"mean": 1e9 / runtime},
            "clat_ns": {"percentile": {"99.000000": 9000}},
        }
        read = {"io_bytes": rate * runtime // 1000, "bw_bytes": rate, "iops": rate / 4096}
        return {
            "jobname": name,
            "groupid": group,
            "error": 0,
            "job options": {"rw": "randread", "numjobs": "2" if name == "pair" else "1"},
            "read": read | {"runtime": runtime} | latency,
            "write": {"io_bytes": 0, "bw_bytes": 0, "iops": 0, "runtime": 0},
        }

    jobs = [job("one", 0, 409600, 1000), job("pair", 1, 819200, 1000), job("pair", 1, 409600, 2000)]
    head = {"fio version": "fio-3.30", "timestamp": 1741082400, "global options": {"direct": "1"}}
    return json.dumps(head | {"jobs": jobs}, indent=2) + "\n"


FIO_2_TEXT = """old: (g=0): rw=randwrite, bs=4K-4K/8K-8K/4K-4K, ioengine=libaio, iodepth=16
fio-2.2.10
Starting 4 processes

old: (groupid=0, jobs=4): err= 0: pid=17: Tue Mar  4 10:00:00 2014
  write: io=1024.0MB, bw=2048.5KB/s, iops=256, runt= 51187msec
    clat (msec): min=1, max=90, avg=24.00, stdev= 2.00
     lat (msec): min=1, max=90, avg=25.50, stdev= 2.00
    clat percentiles (usec):
     | 99.00th=[64256], 99.50th=[70144]
    lat (msec) : 2=0.01%, 50=99.00%

Run status group 0 (all jobs):
  WRITE: io=1024.0MB, aggrb=2048KB/s, minb=2048KB/s, maxb=2048KB/s, mint=51187msec
"""

OSU_LATENCY = """
# OSU MPI Allreduce Latency Test v7.4
# Datatype: MPI_CHAR.
# Size       Avg Latency(us)   Min Latency(us)   Max Latency(us)  Iterations
4                      14.25             13.50             15.75        1000
8                      24.25             23.50             25.75        1000
16                     34.25             33.50             35.75         100
"""
OSU_BANDWIDTH = """# OSU MPI-CUDA Bandwidth Test v5.9
# Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)
# Size      Bandwidth (MB/s)
1024                  125.25
2048                 2250.75
"""


def imb(version="2021.3", megabyte=1e6):
    rows = "".join(
        f"{size:13}{1000:13}{time:13.2f}{size / time * 1e6 / megabyte:13.2f}\n"
        for size, time in ((0, 1.25), (1024, 2.75), (65536, 20.25))
    )
    return f"""#    Intel(R) MPI Benchmarks {version}, MPI-1 part
# Date                  : Tue Mar  4 10:00:00 2025

# Benchmarking PingPong
# #processes = 2
# ( 2 additional processes waiting in MPI_Barrier)
       #bytes #repetitions      t[usec]   Mbytes/sec
{rows}
# Benchmarking Barrier
# #processes = 4
 #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]
         1000         3.25         5.75         4.25

# All processes entering MPI_Finalize
"""


SAMPLES = {
    "ior text": ("ior", ior_text(iterations=12)),
    "ior 2": ("ior", IOR_2),
    "ior csv": ("ior", IOR_CSV),
    "ior json": ("ior", ior_json()),
    "iozone auto": ("iozone", IOZONE_AUTO),
    "iozone throughput": ("iozone", IOZONE_THROUGHPUT),
    "iozone excel": ("iozone", IOZONE_EXCEL),
    "fio json": ("fio", fio_json()),
    "fio text": ("fio", FIO_2_TEXT),
    "osu latency": ("osu", OSU_LATENCY),
    "osu bandwidth": ("osu", OSU_BANDWIDTH),
    "imb": ("imb", imb()),
}
