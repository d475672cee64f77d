import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from visitor import SCREENS, Visitor

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "Put Chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(params=SCREENS)
def screen(request):
    return request.param


@pytest.fixture
def visit(browser):
    """Opens a browser of its own for a person, and at the end fails if a page broke its policy or its script."""
    visitors = []

    def visit(server, screen="desktop", **options):
        visitors.append(Visitor(browser.new_context(**SCREENS[screen] | options), server))
        return visitors[-1]

    yield visit
    for visitor in visitors:
        visitor.page.context.close()
    assert [fault for visitor in visitors for fault in visitor.faults] == []


@pytest.fixture
def admin(visit, server, screen):
    return visit(server, screen).accept(server.invitation)
