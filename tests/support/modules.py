"""Real module systems, with module files of our own."""

from pathlib import Path

from support import absent

# Debian cannot install both, so .ci/run unpacks the second.
_COMMANDS = {
    "LMOD_CMD": "usr/share/lmod/lmod/libexec/lmod",
    "MODULES_CMD": "usr/lib/modulecmd.tcl",
}
MODULE_SYSTEMS = list(_COMMANDS)


def use_modules(monkeypatch, folder, system="LMOD_CMD", **modules):
    """Offer modules, each given as the text of its file, and no others."""
    places = (Path(root, _COMMANDS[system]) for root in ("/", "/opt/environment-modules"))
    command = next(filter(Path.exists, places), None) or absent(_COMMANDS[system])
    for name in (*_COMMANDS, "LOADEDMODULES", "_LMFILES_", "BASH_ENV"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv(system, str(command))
    monkeypatch.setenv("MODULEPATH", str(folder / "modules"))
    monkeypatch.setenv("LMOD_IGNORE_CACHE", "1")
    for name, text in modules.items():
        (folder / "modules" / name).mkdir(parents=True)
        (folder / "modules" / name / "1.0").write_text(f"#%Module\n{text}\n")


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path
