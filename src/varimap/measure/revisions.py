"""Revisions of the user's repository, each checked out and built in a folder of its own."""

import shutil
from pathlib import Path

from varimap.errors import InputError
from varimap.measure.git import environment, git
from varimap.measure.process import Outcome, Supervisor


class Repository:
    def __init__(self, folder: Path) -> None:
        self.top = Path(git(folder, "rev-parse", "--show-toplevel"))
        self.prefix = git(folder, "rev-parse", "--show-prefix")
        """Where the user stands in it. Commands start at the same place in each copy."""

    def commit(self, revision: str) -> str:
        try:
            name = git(self.top, "rev-parse", "--verify", "--end-of-options", revision)
            return git(self.top, "rev-parse", "--verify", f"{name}^{{commit}}")
        except InputError:
            hint = "; this clone is shallow, so try `git fetch --unshallow`" * self.is_shallow
            # CI fetches branches without making local ones.
            remotes = git(self.top, "for-each-ref", "--format=%(refname:short)", "refs/remotes")
            for remote in remotes.splitlines():
                if remote.partition("/")[2] == revision:
                    hint = f"; did you mean '{remote}'?"
            raise InputError(f"git knows no commit '{revision}'{hint}") from None

    @property
    def is_shallow(self) -> bool:
        return git(self.top, "rev-parse", "--is-shallow-repository") == "true"

    def title(self, commit: str) -> str:
        """Its short name and its subject."""
        line = git(self.top, "log", "-1", "--no-show-signature", "--format=%h %s", commit, "--")
        return "".join(each if each.isprintable() else " " for each in line)

    def between(self, good: str, bad: str) -> dict[str, list[str]]:
        """The parents of each commit that `bad` has and `good` has not. Parents come first."""
        lines = git(
            self.top, "rev-list", "--parents", "--topo-order", "--reverse", bad, f"^{good}", "--"
        )
        return {commit: parents for commit, *parents in map(str.split, lines.splitlines())}


class Builds:
    def __init__(
        self, repository: Repository, build: str | None, folder: Path, supervisor: Supervisor
    ) -> None:
        self.repository, self.command = repository, build
        self._folder, self._supervisor = folder, supervisor
        self.env = environment()

    def place(self, commit: str) -> Path:
        # Of one length for all, as even the size of the environment can move a timing.
        return self._folder / commit[:16] / self.repository.prefix

    def make(self, commit: str) -> Outcome | None:
        """Check it out and build it. Gives how the build ended, if it failed."""
        _check_out(self.repository.top, commit, self._folder / commit[:16])
        self.place(commit).mkdir(parents=True, exist_ok=True)
        outcome = None
        if self.command and not self._supervisor.interrupted:
            outcome = self._supervisor.run_hook(
                self.command, self.env, str(self.place(commit)), None
            )
        if self._supervisor.interrupted:
            raise KeyboardInterrupt
        return outcome if outcome and outcome.exit else None


def _check_out(source: Path, commit: str, copy: Path) -> None:
    """Into a new repository that borrows the objects. `git worktree` would write to the user's."""
    copy.mkdir(parents=True, exist_ok=True)
    hashes = git(source, "rev-parse", "--show-object-format")
    git(copy, "init", "--quiet", "--template=", f"--object-format={hashes}")
    shared = source / git(source, "rev-parse", "--git-common-dir")
    (copy / ".git/objects/info/alternates").write_bytes(bytes(shared / "objects"))
    if (shared / "shallow").exists():
        shutil.copy(shared / "shallow", copy / ".git")
    # A build may ask `git describe` for its version.
    tags = git(source, "for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags")
    git(copy, "update-ref", "--stdin", given=tags + "\n" * bool(tags))
    git(copy, "checkout", "--quiet", "--detach", commit)
    for entry in git(copy, "ls-tree", "-rz", commit).split("\0"):
        about, _, path = entry.partition("\t")
        if about.startswith("160000") and (source / path / ".git").exists():  # a submodule
            _check_out(source / path, about.split()[2], copy / path)
