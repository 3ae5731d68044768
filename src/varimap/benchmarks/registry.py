"""The benchmarks that a study can name: built in, installed, or in a file beside it."""

import sys
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from varimap.benchmarks.base import Benchmark
from varimap.errors import InputError, unknown
from varimap.registry import Registry

BENCHMARKS: Registry[Benchmark] = Registry(
    "benchmark",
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
)


def adapter_file(name: str, folder: Path) -> Path | None:
    """The file that a name of the form `adapter.py:Class` points to."""
    file = name.rsplit(":", 1)[0]
    return folder / file if file.endswith(".py") else None


def find_benchmark(name: str, folder: Path) -> type[Benchmark]:
    if name in BENCHMARKS.homes:
        return BENCHMARKS[name]
    if path := adapter_file(name, folder):
        found = _from_file(path, name.rpartition(":")[2] if ":" in name else None)
    else:
        installed = entry_points(group="varimap.benchmarks")
        if name not in installed.names:
            raise InputError(unknown("benchmark", name, [*BENCHMARKS, *installed.names]))
        found = installed[name].load()
    if not (isinstance(found, type) and issubclass(found, Benchmark)):
        raise InputError(f"'{name}' is not a subclass of varimap.Benchmark")
    for method in ("command", "parse"):
        if getattr(found, method) is getattr(Benchmark, method):
            raise InputError(f"'{name}' has no `{method}` method")
    return found


def _from_file(path: Path, name: str | None) -> object:
    spec = spec_from_file_location(f"varimap_adapter_{path.stem}", path)
    if spec is None or spec.loader is None or not path.is_file():
        raise InputError(f"there is no file {path}")
    # Pydantic resolves a class's annotations through sys.modules.
    module = sys.modules[spec.name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"{path.name} fails to load: {type(error).__name__}: {error}") from None
    classes = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and value.__module__ == spec.name
    }
    if name is None:
        raise InputError(f"name the class too, as in {path.name}:{next(iter(classes), 'Class')}")
    if name not in classes:
        raise InputError(unknown("class", name, classes))
    return classes[name]
