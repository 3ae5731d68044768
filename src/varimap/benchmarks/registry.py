"""The benchmarks that a study can name: built in, installed, or in a file beside it."""

from varimap.benchmarks.base import Benchmark
from varimap.registry import Registry

BENCHMARKS: Registry[Benchmark] = Registry(
    "benchmark",
    "varimap.benchmarks.base:Benchmark",
    {
        "fileio": "varimap.benchmarks.fileio:FileIO",
        "burst": "varimap.benchmarks.burst:Burst",
        "collective": "varimap.benchmarks.collective:Collective",
        "detour": "varimap.benchmarks.detour:Detour",
        "ftrace": "varimap.benchmarks.detour:Ftrace",
        "bsp": "varimap.benchmarks.bsp:BSP",
        "fio": "varimap.benchmarks.fio:Fio",
        "imb": "varimap.benchmarks.imb:IMB",
        "ior": "varimap.benchmarks.ior:IOR",
        "iozone": "varimap.benchmarks.iozone:IOzone",
        "simulated_titan": "varimap.benchmarks.simulated_titan:SimulatedTitan",
        "osu": "varimap.benchmarks.osu:OSU",
        "simulated_two_phase": "varimap.benchmarks.simulated_two_phase:SimulatedTwoPhase",
    },
    required=["command", "parse"],
)
