"""Reads what the STREAM memory benchmark prints."""

import re

from varimap import Format, ToolRun


class Stream(Format):
    metrics = {"bandwidth": {"unit": "MB/s", "better": "higher"}}
    keys = ["kernel"]

    def recognises(self, text):
        return "STREAM version" in text

    def runs(self, text, skipped):
        runs = []
        for launch in text.split("STREAM version")[1:]:
            if "Solution Validates" not in launch:
                skipped.append("skipped a run that did not validate")
                continue
            threads = re.search(r"Threads counted = (\d+)", launch)
            rates = re.findall(r"^(Copy|Scale|Add|Triad): +(\S+)", launch, re.MULTILINE)
            results = [{"kernel": kernel, "bandwidth": float(rate)} for kernel, rate in rates]
            runs.append(ToolRun({"threads": int(threads[1]) if threads else 1}, results))
        return runs
