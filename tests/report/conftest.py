import pytest
from playwright.sync_api import sync_playwright
from support import program


# Not for the session: Playwright holds an event loop, and Snakemake's tests start their own.
@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as it:
        yield it
