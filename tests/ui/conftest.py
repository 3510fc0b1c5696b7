import pytest
from browser import Page, start_chromium
from proxy import Proxy

from harness.fixtures import *  # noqa: F403


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    driver = start_chromium(tmp_path_factory.mktemp("profile"))
    yield driver
    driver.quit()


@pytest.fixture(autouse=True)
def workspaces_by_name(monkeypatch):
    """submit() and sync() give the workspace's name, as a first job by ids may end without it."""

    def request_for(item, **members):
        return {"workspace": item.workspace.name, "lakehouse": item.id, **members}

    monkeypatch.setattr("harness.service.request_for", request_for)


@pytest.fixture
def proxy(new_service):
    with Proxy() as server:
        yield server


@pytest.fixture
def page(chromium, proxy):
    """A new tab, which closes before the proxy and the services do.

    In the end it must have asked only its own origin, and left nothing in the console.
    """
    first_tab = chromium.current_window_handle
    chromium.switch_to.new_window("tab")
    page = Page(chromium)
    page.emulate()
    yield page

    origin = page.evaluate("location.origin")
    print(page.texts("body"))  # Shown when the test fails.
    page.open("about:blank")
    complaints, urls = page.complaints(), page.requested_urls()
    chromium.close()
    chromium.switch_to.window(first_tab)
    assert complaints == []
    assert origin.startswith("http://127.0.0.1:")
    assert urls and [url for url in urls if not url.startswith(f"{origin}/")] == []
