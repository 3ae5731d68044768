"""The check that one transfer fits in a file, which a grid of sizes easily breaks."""

from varimap.benchmarks.base import Benchmark
from varimap.errors import InputError
from varimap.study.units import show


def check_fits(benchmark: Benchmark, part: str, whole: str) -> None:
    """`part` and `whole` name two of its settings."""
    small, large = getattr(benchmark, part), getattr(benchmark, whole)
    if small > large:
        raise InputError(
            f"a {part} of {show(small, 'B')} does not fit in a {whole} of {show(large, 'B')}; "
            f"add `where: {part} <= {whole}`"
        )
