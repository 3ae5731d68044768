"""Reads the log of a made-up solver."""

import re

from varimap import Format, ToolRun


class Solver(Format):
    metrics = {"time": {"unit": "ms", "better": "lower"}}
    keys = ["phase"]

    def recognises(self, text):
        return "Solver starts" in text

    def runs(self, text, skipped):
        runs = []
        for launch in text.split("Solver starts")[1:]:
            if "Solver ends" not in launch:
                skipped.append("skipped a run that is cut short")
                continue
            threads = int(re.search(r"on (\d+) threads", launch)[1])
            times = re.findall(r"^(\w+) took (\S+) ms", launch, re.MULTILINE)
            run = ToolRun({"threads": threads}, [{"phase": p, "time": float(t)} for p, t in times])
            if "diverged" in launch:
                run.fail("the solver diverged", skipped)
            runs.append(run)
        return runs
