"""What the page must never do to its reader: run markup, move things, or overflow a phone."""

import pytest
from selenium.common.exceptions import JavascriptException
from selenium.webdriver import Keys
from watching import set_watch

MARKUP = "<img src=x onerror=alert(1)>\"'&amp;"
TOP_OF_FOCUS = "Math.round(document.activeElement.getBoundingClientRect().top)"


def failed_job(service, workspace, text):
    """A job with `text` in its lakehouse's name, a table's name, an error and a label."""
    lakehouse = workspace.add_lakehouse(f"L{text}", [f"T{text}", "orders"])
    lakehouse.tables[f"T{text}"].fail(f"E{text}")
    return service.sync(lakehouse, labels={f"N{text}": f"V{text}"})


def test_markup_stays_text(page, service, workspace):
    job = failed_job(service, workspace, MARKUP)
    service.post("/sync?wait=60", {"workspace": f"W{MARKUP}", "lakehouse": "gold"})

    page.open(f"{service.url}/ui").shows(".endpoint a", f"L{MARKUP}")
    page.shows(".troubles", f"T{MARKUP}")
    page.shows(".jobs .result", f"W{MARKUP}")
    page.shows(".jobs .label", f"N{MARKUP}: V{MARKUP}")
    page.click(".endpoint a")
    page.shows(".tables .name", f"E{MARKUP}")
    page.click("[data-action=syncEndpoint]")
    page.shows("#sync-title", f"L{MARKUP}")
    page.press(Keys.ESCAPE)

    page.open(f"{service.url}/ui#job={job['id']}").shows("h1", f"L{MARKUP}")
    page.shows(".problem", f"T{MARKUP}")
    page.shows(".tables .name", f"E{MARKUP}")
    page.shows(".facts .label", f"V{MARKUP}")
    assert page.count("img") == page.count(".brand img") == 1


def test_the_policy_forbids_making_markup_from_text(page, service):
    page.expected_errors = ["TrustedHTML"]
    page.open(f"{service.url}/ui").shows("#summary")

    with pytest.raises(JavascriptException, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>bold</b>'")


def test_updates_leave_focus_selection_and_scrolling_alone(page, service, lakehouse):
    jobs = [service.sync(lakehouse) for _ in range(10)]
    link = f".jobs a[href$='{jobs[3]['id']}']"
    page.emulate(height=300)
    page.open(f"{service.url}/ui")
    page.evaluate("getSelection().selectAllChildren(arguments[0])", page.find(link))
    page.evaluate("arguments[0].focus()", page.find(link))
    top = page.evaluate(TOP_OF_FOCUS)
    assert page.evaluate("scrollY") > 0

    lakehouse.tables["orders"].fail("AdalRetryException")
    service.sync(lakehouse)

    page.shows("h1", "1 endpoint failing")
    page.shows(".jobs .status", "Failed")
    assert page.has_focus(link)
    assert page.evaluate("String(getSelection())") == "analytics/gold"
    assert page.evaluate(TOP_OF_FOCUS) == pytest.approx(top, abs=1)


def test_focus_stays_on_an_endpoint_that_moves_to_the_front(page, service, workspace, lakehouse):
    silver = workspace.add_lakehouse("silver", ["returns"])
    for each in (lakehouse, silver):
        service.sync(each)
    link = f".endpoint a[href$='{silver.endpoint_id}']"
    page.open(f"{service.url}/ui").evaluate("arguments[0].focus()", page.find(link))

    silver.tables["returns"].fail("AdalRetryException")
    service.sync(silver)

    page.lists(".endpoint a", ["silver", "gold"])
    assert page.has_focus(link)


def test_going_back_returns_to_the_same_row(page, service, lakehouse):
    jobs = [service.sync(lakehouse) for _ in range(10)]
    link = f".jobs a[href$='{jobs[0]['id']}']"
    page.open(f"{service.url}/ui").evaluate("arguments[0].focus()", page.find(link))
    top = page.evaluate(TOP_OF_FOCUS)
    page.press(Keys.ENTER)
    page.shows(".title", jobs[0]["id"])
    assert page.has_focus("#back")

    page.press(Keys.ENTER)

    page.shows(link)
    assert page.has_focus(link)
    assert page.evaluate(TOP_OF_FOCUS) == top


def test_long_names_fit_a_narrow_phone(page, service, workspace):
    job = failed_job(service, workspace, "w" * 100)
    set_watch(service, "w" * 64, workspace.items[job["targets"][0]["item_id"]])
    page.emulate(width=320, height=640)

    for fragment, part in [
        ("", ".jobs"),
        (f"#watch={'w' * 64}", "#watch .watches"),
        (f"#job={job['id']}", "#job .tables"),
        (f"#endpoint={job['targets'][0]['sql_endpoint_id']}", "#endpoint .tables"),
    ]:
        page.open(f"{service.url}/ui{fragment}").shows(part)

        assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_the_colours_follow_the_system(page, service):
    def brightness(name):
        colour = page.evaluate("getComputedStyle(document.body)[arguments[0]]", name)
        return sum(map(int, colour.removeprefix("rgb(").removesuffix(")").split(",")))

    page.open(f"{service.url}/ui").shows("#summary")
    assert brightness("backgroundColor") > brightness("color")

    page.emulate(scheme="dark")

    assert brightness("backgroundColor") < brightness("color")
