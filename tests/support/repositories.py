"""A git repository whose benchmark sleeps for as long as each commit says."""

import hashlib
import subprocess

from support import program
from support.studies import Workspace

BUILD = "cp source bench"


class Project(Workspace):
    def __init__(self, folder):
        program("git")
        super().__init__(folder / "my project")
        self.temporary = folder / "tmp"
        self.temporary.mkdir()
        self.env["TMPDIR"] = str(self.temporary)
        self.git("init", "-b", "main")

    def git(self, *arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        command = ["git", *who, "-c", "protocol.file.allow=always", *map(str, arguments)]
        return subprocess.check_output(command, cwd=self.folder, text=True).strip()

    def commit(self, seconds=None, subject="work", folder="."):
        """`seconds` may also be a line of shell. With neither, the source stays as it is."""
        if seconds is not None:
            line = seconds if isinstance(seconds, str) else f"exec sleep {seconds}"
            source = self.folder / folder / "source"
            source.parent.mkdir(exist_ok=True)
            source.write_text(f"#!/bin/sh\n{line}\n")
            source.chmod(0o755)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def snapshot(self):
        """Of every file, those in `.git` too."""
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return {p: (p.stat().st_mtime_ns, hashlib.sha256(p.read_bytes()).digest()) for p in files}
