"""The OSU Micro-Benchmarks: MPI latency and bandwidth."""

from typing import Annotated

from pydantic import Field

from varimap.benchmarks.message_sizes import MessageSizes
from varimap.benchmarks.tool import Tool, only_run, without
from varimap.formats.base import Row
from varimap.formats.osu import OSUOutput
from varimap.study.fields import Count


class OSU(Tool, MessageSizes):
    """One of OSU's programs, with a result for each `message_size`."""

    metrics = {name: OSUOutput.metrics[name] for name in ("latency", "bandwidth")}

    test: Annotated[str, Field(pattern=r"^\w+$")] = "latency"
    """The program's name without `osu_`, such as `latency`, `bw` or `allreduce`."""
    program: str = ""
    """The program's path, or its folder with a final `/`. By default it is found on the PATH."""
    iterations: Count | None = None
    """How many times each size is timed (`-i`)."""
    warmup_iterations: Annotated[int, Field(ge=0, strict=True)] | None = None
    """How many times each size is sent first, untimed (`-x`)."""

    def command(self) -> str:
        program, sizes = self.program, self._sizes()
        if not program or program.endswith("/"):
            program += f"osu_{self.test.removeprefix('osu_')}"
        words: list[object] = [program]
        words += [] if "barrier" in self.test else ["-m", f"{sizes[0]}:{sizes[-1]}"]
        words += [] if self.iterations is None else ["-i", self.iterations]
        words += [] if self.warmup_iterations is None else ["-x", self.warmup_iterations]
        return self._line(*words)

    def parse(self, output: str) -> list[Row]:
        run = only_run(OSUOutput(), output)
        # OSU prints no closing line, so only the last size shows that it finished.
        last, wanted = run.results[-1].get("message_size"), self._sizes()[-1]
        if last is not None and last != wanted:
            raise ValueError(f"OSU's last message size is {last} bytes, not {wanted}")
        # Its titles do not always spell the program's name.
        run.details["reported_test"] = run.settings["test"]
        return without(run.rows(), "test")
