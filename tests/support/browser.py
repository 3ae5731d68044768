"""A report, open in real Chromium with no network."""

import base64
import re
import zlib

import pandas as pd

from support import ROOT, absent


def opened(browser, report, view="", **options):
    """The page, once it is ready. It keeps what it `requested`, and its `complaints`."""
    page = browser.new_page(offline=True, **options)
    page.set_default_timeout(15_000)
    page.requested, page.complaints = [], []
    page.on("request", lambda request: page.requested.append(request.url))
    page.on("console", lambda message: page.complaints.append(message.text))
    page.on("pageerror", lambda error: page.complaints.append(error.stack))
    page.goto(report.as_uri() + view)
    if options.get("java_script_enabled", True):
        page.wait_for_selector("html.ready")
    return page


def visit(page, view):
    """Put this after the `#` of the address, and wait for the page to follow."""
    page.evaluate(
        """view => new Promise(done => {
            history.replaceState(null, "", "#elsewhere");
            addEventListener("hashchange", done, {once: true});
            location.hash = view;
        })""",
        view,
    )


def traces(page, chart):
    """What Plotly has drawn, by trace."""
    return page.locator(f".{chart} .plot").evaluate("plot => plot.data")


def facts(locator):
    pairs = (
        "e => [...e.querySelectorAll('dt')].map(t => [t.innerText, t.nextSibling.firstChild.data])"
    )
    return dict(locator.evaluate(pairs))


def saved(locator, kind):
    """The file that the first `Save CSV` or `Save SVG` button in there gives."""
    with locator.page.expect_download() as download:
        locator.get_by_role("button", name=f"Save {kind}").first.click()
    return download.value.path()


def read_csv(path):
    return pd.read_csv(path, engine="pyarrow")


def everything_in(report):
    """The page's bytes, and those of its compressed data."""
    content = report.read_bytes()
    pack = re.search(rb'id="explore-pack">([^<]*)', content)[1]
    return content + zlib.decompress(base64.b64decode(pack), wbits=-15)


def serious_faults(page):
    """What axe finds against accessibility."""
    script = ROOT / "node_modules/axe-core/axe.min.js"
    if not script.exists():
        absent("axe-core, which `make test-all` installs with npm,")
    page.evaluate(script.read_text(encoding="utf-8"))
    found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    return [
        (each["id"], each["nodes"][0]["html"])
        for each in found
        if each["impact"] in ("serious", "critical")
    ]
