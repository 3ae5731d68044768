"""Follow a page of the manual as its reader would."""

import os
import re
import subprocess
import sys

from support import ROOT
from support.studies import SCRIPTS

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A picture's title names the file that the page's commands make it from.
PICTURE = re.compile(r'!\[[^\]]+\]\((\S+) "([^"]+)"\)')


def blocks(page, until=None):
    """Each block's language and text, up to a heading."""
    text = page.read_text()
    return BLOCK.findall(text.partition(f"\n## {until}\n")[0] if until else text)


def commands(text):
    return re.findall(r"^\$ (.*)", text, re.MULTILINE)


class Reader:
    def __init__(self, folder, prefix=(), run_options="", env=os.environ):
        self.folder, self.prefix, self.run_options = folder, prefix, run_options
        self.env = {**env, "PATH": f"{SCRIPTS}:{env['PATH']}"}

    def save(self, text):
        """Write a block whose first line names a file."""
        if file := re.match(r"# (\S+\.yaml|Snakefile)\n", text):
            (self.folder / file[1]).write_text(text)

    def shell(self, line):
        line = re.sub(r"varimap run .*", rf"\g<0> {self.run_options}", line)
        return self._output("bash", "-ec", line)

    def python(self, text):
        return self._output(sys.executable, "-c", text)

    def _output(self, *command):
        done = subprocess.run(
            [*self.prefix, *command], cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, command[-1] + "\n" + done.stdout + done.stderr
        return done.stdout


def follow(name, folder, prefix=(), run_options="", until=None):
    """Write its files, and run its commands and its Python. Gives what they print."""
    reader, said = Reader(folder, prefix, run_options), ""
    for language, text in blocks(ROOT / "docs" / name, until):
        if language == "console":
            # Two nights show that the loop works, in a third of the time.
            text = re.sub(r"(for night in 1 2)[ \d]*", r"\1", text)
            said += "".join(map(reader.shell, commands(text)))
        elif language == "python":
            said += reader.python(text)
        else:
            reader.save(text)
    return said
