"""Invented outputs in the layouts of the benchmarks that centres run."""

import json

STREAM = """STREAM version $Revision: 5.10 $
This system uses 8 bytes per array element.
Array size = 80000000 (elements), Offset = 0 (elements)
Each kernel will be executed 10 times.
Number of Threads requested = 16
Number of Threads counted = 12
Function    Best Rate MB/s  Avg time     Min time     Max time
Copy:           40000.5     0.033001     0.032000     0.034002
Scale:          32000.5     0.041003     0.040000     0.042004
Add:            48000.5     0.043005     0.040000     0.044006
Triad:          60000.5     0.035007     0.032000     0.036008
Solution Validates: avg error less than 1.000000e-13 on all three arrays
"""
STREAM_FORTRAN = """ STREAM Version $Revision: 5.6 $
 Array size =    2000000
 Number of Threads =            2
Function     Rate (MB/s)  Avg time   Min time  Max time
Copy:       3200.1000      0.0110      0.0100      0.0120
Scale:      3100.2000      0.0111      0.0103      0.0121
Add:        4000.3000      0.0130      0.0120      0.0140
Triad:      4100.4000      0.0131      0.0117      0.0141
 Solution Validates!
"""
HPL = """HPLinpack 2.3  --  High-Performance Linpack benchmark  --   December 2, 2018
T/V                N    NB     P     Q               Time                 Gflops
WR11C2R4       20000   192     2     4              50.25             1.0615e+02
HPL_pdgesv() start time Tue Mar  4 10:00:00 2025
||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)=   2.50000000e-03 ...... PASSED
T/V                N    NB     P     Q               Time                 Gflops
WR11C2R4       20000   256     2     4              40.75             1.3089e+02
||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)=   3.50000000e-03 ...... PASSED
End of Tests.
"""
HPCG = """HPCG-Benchmark
version=3.1
Machine Summary=
Machine Summary::Distributed Processes=16
Machine Summary::Threads per processes=2
Global Problem Dimensions::Global nx=416
Local Domain Dimensions::nx=104
GB/s Summary::Raw Total B/W=96.25
Final Summary::HPCG result is VALID with a GFLOP/s rating of=12.375
Final Summary::HPCG 2.4 rating for historical reasons is=12.5
Final Summary::Please upload results from the YAML file contents to=the list
"""
HPCG_YAML = """HPCG-Benchmark version: 3.0
Machine Summary:
  Distributed Processes: 16
Global Problem Dimensions:
  Global nx: 416
Local Domain Dimensions:
  nx: 104
__________ Final Summary __________:
  HPCG result is VALID with a GFLOP/s rating of: 12.375
  Official results execution time (sec) must be at least: 1800
"""
MDTEST = """-- started at 03/04/2025 10:00:00 --
mdtest-4.0.0 was launched with 8 total task(s) on 2 node(s)
Command line used: ./mdtest '-n' '100' '-i' '3' '-F' '-P' '-d' '/scratch/a'
8 tasks, 800 files
SUMMARY rate (in ops/sec): (of 3 iterations)
   Operation                     Max            Min           Mean        Std Dev
   File creation                3000.125       1000.250       2000.375        100.500
   File read                       0.000          0.000          0.000          0.000
   Tree removal                  300.125        100.250        200.375         10.500
SUMMARY time (in ms/op): (of 3 iterations)
   Operation                     Max            Min           Mean        Std Dev
   File creation                   0.800          0.267          0.400          0.100
-- finished at 03/04/2025 10:00:09 --
"""
MDTEST_1 = """-- started at 03/04/2015 10:00:00 --
mdtest-1.9.3 was launched with 8 total task(s) on 2 node(s)
4 tasks, 400 files/directories
SUMMARY: (of 1 iterations)
   Operation                      Max            Min           Mean        Std Dev
   Directory creation:       1500.500       1500.500       1500.500          0.000
8 tasks, 800 files/directories
SUMMARY: (of 1 iterations)
   Operation                      Max            Min           Mean        Std Dev
   Directory creation:       2500.500       2500.500       2500.500          0.000
-- finished at 03/04/2015 10:00:09 --
"""
MDTEST_BY_RANK = """mdtest-4.0.0 was launched with 2 total task(s) on 1 node(s)
2 tasks, 20 files
SUMMARY rate (in ops/sec): (of 2 iterations)
   Operation     per Rank: Max   Min   Mean      per Iteration: Max   Min   Mean   Std Dev
   File stat      60.000     40.000     50.000     110.000     80.000     95.000     21.213
-- finished at 03/04/2025 10:00:09 --
"""
IO500 = """IO500 version io500-sc23_v1 (standard)
[RESULT]       ior-easy-write        4.000000 GiB/s : time 310.125 seconds
[      ]            timestamp        0.000000 kIOPS : time 0.001 seconds
[RESULT]    mdtest-easy-write       25.500000 kIOPS : time 320.250 seconds
[SCORE ] Bandwidth 4.000000 GiB/s : IOPS 25.500000 kiops : TOTAL 10.099505
"""
_PHASES = """[RESULT] BW   phase 1            ior_easy_write    4.000 GB/s : time 310.12 seconds
[RESULT] IOPS phase 1         mdtest_easy_write   25.500 kiops : time 320.25 seconds
"""
IO500_SCRIPT = f"{_PHASES * 2}[SCORE] Bandwidth 4 GB/s : IOPS 25.5 kiops : TOTAL 10.0995\n"
NCCL = """# Collective test starting: all_reduce_perf
# nThread 1 nGpus 1 minBytes 8 maxBytes 1048576 step: 2(factor) warmup iters: 5 iters: 20 agg \
iters: 1 validation: 1 graph: 0
#  Rank  0 Group  0 Pid    101 on      gpu-a device  0 [0000:07:00] Made-up GPU
#  Rank  1 Group  0 Pid    102 on      gpu-b device  0 [0000:07:00] Made-up GPU
#    size   count    type  redop  root    time  algbw  busbw #wrong    time  algbw  busbw #wrong
#     (B)  (elements)                     (us) (GB/s) (GB/s)           (us) (GB/s) (GB/s)
        8       2   float    sum    -1   20.25   0.00   0.00      0   20.50   0.00   0.00      0
  1048576  262144   float    sum    -1   104.9  10.00  15.00      0   131.1   8.00  12.00      0
# Out of bounds values : 0 OK
"""
NCCL_2019 = """# nThread 1 nGpus 2 minBytes 8 maxBytes 1048576 step: 2(factor) warmup iters: 5 \
iters: 20 validation: 1
#    size   count    type    time  algbw  busbw  error    time  algbw  busbw  error
        0       0   float   20.25   0.00   0.00  0e+00   20.50   0.00   0.00  0e+00
  1048576  131072   float   104.9  10.00   5.00  2e-07   131.1   8.00   4.00  2e-07
# Out of bounds values : 0 OK
"""


def iperf3_parts(end=None, **test):
    settings = {"protocol": "TCP", "num_streams": 2, "duration": 10, "bytes": 0, "reverse": 0}
    start = {"connected": [], "version": "iperf 3.9", "test_start": settings | test}
    sent = {"seconds": 10, "bytes": 11e9, "bits_per_second": 8.8e9, "retransmits": 17}
    totals = {"sum_sent": sent, "sum_received": {"seconds": 10, "bits_per_second": 8e9}}
    intervals = [{"sum": {"start": 0, "end": 1, "bits_per_second": 5e9}}]
    return {"start": start, "intervals": intervals, "end": totals if end is None else end}


IPERF3 = json.dumps(iperf3_parts(), indent=1) + "\n"
IPERF3_STREAM = "".join(
    json.dumps({"event": event, "data": data}) + "\n" for event, data in iperf3_parts().items()
)


def google_benchmark(*entries):
    context = {"date": "2025-03-04T10:00:00+01:00", "host_name": "node7", "mhz_per_cpu": 2000}
    return json.dumps({"context": context, "benchmarks": entries}, indent=1) + "\n"


def timed(name, time, unit, **more):
    return {"name": name, "real_time": time, "cpu_time": time / 2, "time_unit": unit, **more}


GOOGLE = google_benchmark(
    timed("sort/8", 250, "us", run_type="iteration", swaps=12),
    timed("sort/8", 750, "us", run_type="iteration", swaps=14),
    timed("sort/8_mean", 500, "us", run_type="aggregate", run_name="sort/8"),
    timed("rolling_mean", 2, "ms", run_type="iteration"),
)
GOOGLE_1_4 = google_benchmark(
    *(timed(f"sort{suffix}", 250, "ns") for suffix in ("", "_mean", "_median", "_stddev"))
)


def fio_terse(kib=2000, share=100, error=0, version=3):
    """A job that reads for two seconds."""

    def operation(rate):
        waits = f"0;0;0.0;0.0;1;900;240.0;9.0;50.000000%=200;99.000000%=800{';0%=0' * 18}"
        sampled = f"1;2;{share if rate else 0:f}%;{rate:f};1.0" + ";4;1;2;1.0;1.0;4" * (
            version == 5
        )
        return (
            f"{2 * rate};{rate};{rate // 4};{2000 * bool(rate)};{waits};1;900;250.0;9.0;{sampled}"
        )

    operations = ";".join(map(operation, [kib, 0] if version == 3 else [kib, 0, 0]))
    head = "2" if version == 2 else f"{version};fio-3.33"
    return f"{head};job;0;{error};{operations};1.0%;2.0%;5;0;9{';0.00%' * 29}\n"


SAMPLES = {
    "stream": ("stream", STREAM),
    "stream fortran": ("stream", STREAM_FORTRAN),
    "hpl": ("hpl", HPL),
    "hpcg": ("hpcg", HPCG),
    "hpcg yaml": ("hpcg", HPCG_YAML),
    "mdtest": ("mdtest", MDTEST),
    "mdtest 1": ("mdtest", MDTEST_1),
    "mdtest by rank": ("mdtest", MDTEST_BY_RANK),
    "io500": ("io500", IO500),
    "io500 script": ("io500", IO500_SCRIPT),
    "nccl": ("nccl", NCCL),
    "nccl 2019": ("nccl", NCCL_2019),
    "iperf3": ("iperf3", IPERF3),
    "iperf3 stream": ("iperf3", IPERF3_STREAM),
    "google": ("google_benchmark", GOOGLE),
    "google 1.4": ("google_benchmark", GOOGLE_1_4),
    **{f"fio terse {n}": ("fio", fio_terse(version=n)) for n in (2, 3, 4, 5)},
}
