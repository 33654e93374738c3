"""Real Chromium. A console error, a script error or a CSP violation fails the test."""

import re
import shutil

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect, sync_playwright

# The headless shell opens a page for a quarter of the whole browser's processor time.
PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser"]
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
# Chromium logs every 4xx reply, and refusing something is often what a test is about.
REFUSAL = re.compile(r"Failed to load resource: the server responded with a status of 4\d\d")
PATIENCE_MS = 60_000
# With `preload`, axe would fetch the style sheets again, in a way that the site's policy forbids.
VIOLATIONS = "axe.run({resultTypes: ['violations'], preload: false}).then(all => all.violations)"


def find_chromium():
    return next(filter(None, map(shutil.which, PROGRAMS)), None)


# Playwright keeps an event loop running in this thread, where Django then refuses to query.
# So the browser lasts for one module, and its tests reach the database through `site.python`.
@pytest.fixture(scope="module")
def browser():
    if (path := find_chromium()) is None:
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture
def new_page(browser, site):
    """Opens a page with cookies of its own. Takes the options of Playwright's `new_context`."""
    contexts, errors = [], []

    def note(message):
        if message.type == "error" and not REFUSAL.match(message.text):
            errors.append(f"{message.location['url']}: {message.text}")

    def open_page(**options):
        context = browser.new_context(**{"base_url": site.url, **options})
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", note)
        context.on("weberror", lambda event: errors.append(str(event.error)))
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not errors, "\n".join(errors)


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="session")
def axe():
    """Call it with a page to fail on any serious or critical accessibility violation."""

    def check(page):
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE_SCRIPT)
        serious = [
            f"{violation['id']} ({violation['help']}): {node['html']}"
            for violation in page.evaluate(VIOLATIONS)
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
        assert not serious, "\n".join([page.url, *serious])

    return check
