import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path and not os.environ.get("CI"):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Open an address. The page must raise no error, and fetch nothing from anywhere else."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, problems = context.new_page(), []

    def open_page(path):
        address = path.resolve().as_uri()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.on("request", lambda request: request.url == address or problems.append(request.url))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert not problems
