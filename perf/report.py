"""The report's size, and how soon Chromium answers: for the demo, and at MOANA's size.

The large study is the synthetic one of `scale.py`. `python perf/report.py demo` leaves it out.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import get_args

import yaml
from harness import ROOT, report, skip
from playwright.sync_api import sync_playwright
from scale import SCHEDULERS, VARIMAP, study, write_journal

from varimap.benchmarks.fileio import Mode

REPEATS = 3
# From the reader's action until the frame that shows its result has been painted.
PAINTED = "await new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
READY = f"""async () => {{
    while (!document.documentElement.classList.contains("ready")) {PAINTED};
    {PAINTED};
    return performance.now();
}}"""
CHANGE = f"""async (control, value) => {{
    control.scrollIntoView();
    {PAINTED};
    const [before, began] = [control.value, performance.now()];
    if (value === null) control.click();
    else control.value = control.options?.[value]?.value ?? value;
    if (value !== null && control.value === before) return null;
    for (const event of ["input", "change"]) control.dispatchEvent(new Event(event));
    {PAINTED};
    return performance.now() - began;
}}"""
LISTS = [("Statistic", "cv"), ("Statistic", "median"), ("Axis", "mode")]
LISTS += [("Colour", "threads"), ("file_size", "all"), ("Configuration", 1), ("Run", 1)]


def changes(page):
    """The milliseconds of each change of view, or None if it changed nothing."""
    explore = page.locator("#explore-compare")

    def choose(label, value):
        return explore.get_by_label(label, exact=True).evaluate(CHANGE, value)

    for label, value in LISTS:
        yield f"{label} {value}", choose(label, value)
    for each in explore.locator(".holds select").all():
        yield f"all of {each.get_attribute('aria-label')}", each.evaluate(CHANGE, "all")
    yield "Statistic mean, with nothing held", choose("Statistic", "mean")
    yield "a slider", page.locator("#explore-model [type=range]").first.evaluate(CHANGE, 1)
    tables = page.locator("[data-table]").all()
    rows = [int(t.get_by_role("status").inner_text().split()[0].replace(",", "")) for t in tables]
    longest = tables[rows.index(max(rows))]
    yield "sorting a table", longest.locator("th button").last.evaluate(CHANGE, None)
    longest.get_by_role("button", name="Filter", exact=True).click()
    yield "filtering a table", longest.get_by_role("searchbox").first.evaluate(CHANGE, "2")


def in_browser(path):
    """Seconds until it is ready, and each change's milliseconds: the least of some fresh starts."""
    ready, times = [], []
    with sync_playwright() as playwright:
        for _ in range(REPEATS):
            with playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser:
                page = browser.new_page(offline=True)
                page.wait_for_timeout(2000)  # Chromium's own start is not the page's
                page.goto(path.as_uri(), wait_until="domcontentloaded")
                ready.append(page.evaluate(READY) / 1000)
                times.append({name: taken for name, taken in changes(page) if taken})
    return min(ready), {name: min(each[name] for each in times) for name in times[0]}


def measure(name, path, megabytes, seconds=None):
    size = path.stat().st_size / 1e6
    report(f"{name}: size", f"{size:.1f} MB", f"{megabytes} MB", size < megabytes)
    ready, times = in_browser(path)
    target = (f"{seconds} s", ready <= seconds) if seconds else ()
    report(f"{name}: ready to use", f"{ready:.1f} s", *target)
    slowest, middle = max(times, key=times.get), sorted(times.values())[len(times) // 2]
    figures = f"{middle:.0f} ms, and at most {times[slowest]:.0f} ms ({slowest})"
    report(f"{name}: a change of view", figures, "200 ms", times[slowest] <= 200)


def run(folder, *arguments):
    subprocess.run([VARIMAP, "run", *arguments], cwd=folder, check=True, capture_output=True)
    return next(folder.glob("results/*/report.html"))


def demo(folder):
    return run(folder, shutil.copy(ROOT / "config/config.yaml", folder))


def large(folder):
    written = study(list(get_args(Mode)), SCHEDULERS)
    (folder / "s.yaml").write_text(yaml.safe_dump(written, sort_keys=False))
    write_journal(folder, short_by=0)
    return run(folder, "s.yaml", "--no-measure")


def main():
    if not shutil.which("chromium"):
        return skip("the report in a browser", "chromium")
    with tempfile.TemporaryDirectory() as folder:
        measure("the demo's report", demo(Path(folder)), 8, 2)
    if "demo" not in sys.argv:
        with tempfile.TemporaryDirectory() as folder:
            measure("94,770 synthetic configurations x 40 runs", large(Path(folder)), 20)
    return None


if __name__ == "__main__":
    main()
