import shutil

import pytest
from support.loopback import Loopback


@pytest.fixture(autouse=True)
def terminal_width(monkeypatch):
    """Output wraps at the same places whatever terminal runs the tests."""
    monkeypatch.setenv("COLUMNS", "100")


@pytest.fixture
def server():
    with Loopback() as loopback:
        yield loopback


@pytest.fixture
def study(tmp_path):
    return tmp_path / "study"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("no Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)
