"""Follows the manual's pages, and writes into them what their commands print and draw.

    python docs/generate_examples.py [PAGE ...]

Under each `$` line of a console block goes its output. A Python block's output goes into the text
block that follows it. A picture is made from the file that its title names.
"""

import contextlib
import os
import re
import shlex
import shutil
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support import ROOT, SHARED
from support.manual import BLOCK, PICTURE, Reader, commands
from support.modules import script, use_modules
from support.slurm import Slurm
from support.studies import SCRIPTS

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", DOCS / "tutorial.md", DOCS / "report.md", DOCS / "python.md"]
PAGES += [*sorted(DOCS.glob("how-to/*.md")), *sorted(DOCS.glob("methods/*.md"))]
_WIDTH, _MOST_LINES = 110, 24
_REAL_DATA = {
    "ior-outputs": SHARED / "data/vast/ior-out.tgz",
    "daily.csv.gz": SHARED / "data/tokio/daily_bandwidth.csv.gz",
}
"""What a page takes the reader to have."""


def printed(output, folder):
    """As a terminal shows it, with no path of this machine."""
    output = output.replace(str(folder), "/home/me/work").replace(str(ROOT), "/home/me/varimap")
    lines = []
    for line in output.rstrip("\n").splitlines():
        indent = " " * (len(line) - len(line.lstrip()) + 2)
        breaks = {"break_long_words": False, "break_on_hyphens": False}
        lines += textwrap.wrap(line, _WIDTH, subsequent_indent=indent, **breaks) or [""]
    if len(lines) > _MOST_LINES:
        lines = [*lines[: _MOST_LINES - 3], "...", *lines[-2:]]
    return "".join(f"{line}\n" for line in lines)


def with_output(text, reader):
    found, pieces, end = list(BLOCK.finditer(text)), [], 0
    for before, block in zip([None, *found], found, strict=False):
        language, body = block.groups()
        reader.save(body)
        if language == "console":
            lines, body = commands(body), ""
            for line in lines:
                output = printed(reader.shell(line), reader.folder)
                is_again = output.count("\n") > 3 and output in "".join([*pieces, body])
                body += f"$ {line}\n" + ("(as above)\n" if is_again else output)
        elif language == "text" and before and before[1] == "python":
            body = printed(reader.python(before[2]), reader.folder)
        pieces += [text[end : block.start(2)], body]
        end = block.end(2)
    return "".join(pieces) + text[end:]


def photograph(page, anchor, picture):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1200, "height": 2400})
        tab.goto(page.as_uri())
        tab.wait_for_timeout(2000)  # for its charts
        if anchor == "findings":  # with the heading above them
            box = tab.locator("#findings").bounding_box()
            height = box["y"] + box["height"]
            tab.screenshot(path=picture, clip={"x": 0, "y": 0, "width": 1200, "height": height})
        else:
            tab.locator(f"#{anchor}" if anchor else "body").screenshot(path=picture)


def copy_picture(source, target):
    file, _, anchor = str(source).partition("#")
    target.parent.mkdir(exist_ok=True)
    if file.endswith(".html"):
        photograph(Path(file), anchor, file := target)
    with Image.open(file) as image:
        small = image.convert("RGB").quantize(
            128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE
        )
    small.save(target, optimize=True)


@contextlib.contextmanager
def reader_for(text, folder):
    for name, source in _REAL_DATA.items():
        if f"data: {name}" in text:
            (shutil.unpack_archive if source.suffix == ".tgz" else shutil.copy)(
                source, folder / name
            )
    env = {"PATH": "/usr/bin:/bin", "HOME": os.environ["HOME"], "LANG": "C.UTF-8"}
    if not re.search(r"^\$ varimap run .*--profile slurm", text, re.MULTILINE):
        yield Reader(folder, env=env)
        return
    # The example's modules are a site's own. Here both lead to the one MPI that is installed.
    script(folder / "bin" / "mpicc", f'exec {SCRIPTS / "mpicc"} "$@"')
    library = f"prepend-path PATH {folder / 'bin'}"
    with pytest.MonkeyPatch.context() as patch:
        use_modules(patch, folder, gcc="", mpich=library, openmpi=library)
        env = dict(os.environ)
    cluster = Slurm()
    cluster.up()
    try:
        yield Reader(folder, cluster.prefix, "--slurm-init-seconds-before-status-checks=1", env)
    finally:
        cluster.down()


def renew(page):
    text = page.read_text()
    # Not in /tmp, which may be in memory: some examples measure a disk.
    with (
        tempfile.TemporaryDirectory(dir="/var/tmp") as name,
        reader_for(text, Path(name)) as reader,
    ):
        if '"results/demo/' in text:
            reader.shell(f"varimap run {shlex.quote(str(ROOT / 'config' / 'config.yaml'))}")
        page.write_text(with_output(text, reader))
        for target, source in PICTURE.findall(text):
            copy_picture(reader.folder / source, page.parent / target)


if __name__ == "__main__":
    for each in map(Path, sys.argv[1:] or PAGES):
        print(each, flush=True)
        renew(each)
