"""The cost of one more run, beside a bare loop and other tools that run benchmarks.

Each tool runs a command that does nothing, a few times and many times. The slope is the cost of a
run with start-up taken out. For varimap it covers planning, the journal and the runs table.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import report, skip

COMMAND = "/bin/true"
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


def bare_loop(folder, runs):
    code = f"import subprocess\nfor _ in range({runs}): subprocess.run({COMMAND!r}, shell=True)"
    return [sys.executable, "-c", code]


def varimap(folder, runs):
    experiment = f"{{command: {COMMAND}, repeat: {runs}}}"
    (folder / "s.yaml").write_text(f"name: s\nanalyses: {{}}\nexperiments: {{e: {experiment}}}")
    return ["varimap", "run", "s.yaml"]


def hyperfine(folder, runs):
    return ["hyperfine", "--runs", str(runs), "--export-json", "runs.json", COMMAND]


def jube(folder, runs):
    step = f'<step name="run" iterations="{runs}"><do>{COMMAND}</do></step>'
    (folder / "s.xml").write_text(
        f'<jube><benchmark name="s" outpath="out">{step}</benchmark></jube>'
    )
    return ["jube", "run", "s.xml", "--hide-animation"]


def reframe(folder, runs):
    (folder / "check.py").write_text(
        "import reframe as rfm\nimport reframe.utility.sanity as sn\n"
        "@rfm.simple_test\nclass Nothing(rfm.RunOnlyRegressionTest):\n"
        f"    valid_systems = valid_prog_environs = ['*']\n    executable = {COMMAND!r}\n"
        "    sanity_patterns = sn.assert_true(True)\n"
    )
    return ["reframe", "-c", "check.py", "--repeat", str(runs), "--exec-policy", "serial", "-r"]


def iops(folder, runs):
    (folder / "s.yaml").write_text(IOPS_STUDY.format(folder=folder, runs=runs, command=COMMAND))
    return ["iops", "run", "s.yaml"]


IOPS_STUDY = """
benchmark: {{name: s, workdir: "{folder}", executor: local, repetitions: {runs}}}
vars:
  n: {{type: int, sweep: {{mode: list, values: [1]}}}}
command: {{template: "{command}"}}
scripts:
  - name: run
    script_template: "#!/bin/bash\\n{{{{ command.template }}}}\\n"
output:
  sink: {{type: csv, path: "{folder}/runs.csv"}}
"""


def timed(tool, runs):
    """Seconds and files, the least of three tries."""
    tries = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as name:
            command, began = tool(Path(name), runs), time.perf_counter()
            env = os.environ | {"PATH": PATH, "HOME": name}
            subprocess.run(command, cwd=name, env=env, check=True, capture_output=True)
            seconds = time.perf_counter() - began
            tries.append((seconds, sum(path.is_file() for path in Path(name).rglob("*"))))
    return min(tries)


def cost(tool, few, many):
    (start, base), (seconds, files) = timed(tool, few), timed(tool, many)
    return (seconds - start) / (many - few), (files - base) / (many - few), start


def main():
    bare = cost(bare_loop, 3, 6000)[0]
    report("one more run, a bare subprocess.run(shell=True)", f"{bare * 1e3:.2f} ms")
    seconds, files, start = cost(varimap, 3, 6000)
    ratio = seconds / bare
    report(
        "one more run, varimap",
        f"{seconds * 1e3:.2f} ms, {ratio:.2f} x bare",
        "1.5 x",
        ratio <= 1.5,
    )
    report("files a run, varimap", f"{files:.4f}", "0.1", files < 0.1)
    report("a study of three runs, varimap", f"{start:.1f} s")
    for peer, many in ((hyperfine, 3000), (jube, 100), (reframe, 20), (iops, 300)):
        what = f"one more run, {peer.__name__}"
        if not shutil.which(peer.__name__, path=PATH):
            skip(what, peer.__name__)
            continue
        seconds, files, start = cost(peer, 3, many)
        figures = f"{seconds * 1e3:.2f} ms, {seconds / bare:.2f} x bare, {files:.1f} files"
        report(what, f"{figures}; three runs in {start:.1f} s")


if __name__ == "__main__":
    main()
