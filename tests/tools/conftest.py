import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

PROGRAMS = {"chromium": ["chromium", "google-chrome"], "firefox": ["firefox", "firefox-esr"]}


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    path = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if not path and not os.environ.get("CI"):
        pytest.skip(f"needs {request.param} on the PATH")
    channel = "moz-firefox" if request.param == "firefox" else None  # a stock one
    with sync_playwright() as playwright:
        yield getattr(playwright, request.param).launch(executable_path=path, channel=channel)


@pytest.fixture
def visit(browser):
    """Open a file. The page must raise no error, and fetch nothing."""
    contexts, problems = [], []

    def open_page(path, **options):
        contexts.append(browser.new_context(**options))
        page, address = contexts[-1].new_page(), path.resolve().as_uri()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.on("request", lambda request: request.url == address or problems.append(request.url))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems
