"""Run studies as a user would: through the installed command and real Snakemake."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import yaml

from varimap.measure import journal

SCRIPTS = Path(sys.executable).parent


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "the awaited state never came"
        time.sleep(0.05)
    return answer


class Workspace:
    """A folder with a study called `s`. It has no analyses unless some are given."""

    def __init__(self, folder, prefix=()):
        self.folder, self.prefix = Path(folder), list(map(str, prefix))
        self.folder.mkdir(parents=True, exist_ok=True)
        self.results = self.folder / "results" / "s"
        self.journal = self.folder / "measurements" / "s"
        self.env = dict(os.environ)

    def write(self, analyses=None, **experiments):
        study = {"name": "s", "experiments": experiments, "analyses": analyses or {}}
        (self.folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
        return self

    def start(self, *arguments, program="varimap", **options):
        return subprocess.Popen(
            [*self.prefix, SCRIPTS / program, *map(str, arguments)],
            cwd=self.folder,
            env=self.env,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            **options,
        )

    def call(self, *arguments, status=0, **options):
        """The command's output, both streams, after checking its exit status."""
        process = self.start(*arguments, **options)
        try:
            output = "".join(process.communicate(timeout=900))
        finally:
            process.kill()
        log = self.results / "logs" / "snakemake.log"
        assert process.returncode == status, output + (log.read_text() if log.exists() else "")
        return output

    def run(self, *options, **expected):
        return self.call("run", "study.yaml", *options, **expected)

    def runs(self, experiment="e"):
        return pd.read_parquet(self.results / experiment / "runs.parquet")

    def records(self, status=None):
        """The journal's tries, optionally only those with one status."""
        found = (record for path in journal.files(self.journal) for record in journal.read(path))
        tries = [each for each in found if isinstance(each, dict) and "run" in each]
        return [each for each in tries if status in (None, each["status"])]

    def analysis_with_a_job(self):
        """The settings of one that is submitted, as the quick built-in methods are not."""
        (self.folder / "count.py").write_text(
            "from varimap import Analysis, Result\n"
            "class Count(Analysis):\n"
            "    def run(self, inputs):\n"
            "        return Result([f'{len(inputs.runs().frame)} runs were counted.'])\n"
        )
        return {"method": "count.py:Count"}
