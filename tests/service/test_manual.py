"""The manual agrees with the code, and its links lead somewhere."""

import re

import pytest

import settings_page
from harness.process import BINARY, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FAILED_JOB = "424"


def source(*patterns):
    return "".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def rows(page, heading):
    """Of the section's rows that begin with a name in code: the other cells, by that name."""
    section = prose(ROOT / "docs" / page).split(f"\n## {heading}\n")[1].split("\n## ")[0]
    found = re.findall(r"^\| `([^`]+)` \|(.*)\|$", section, re.M)
    return {name: [cell.strip() for cell in cells.split("|")] for name, cells in found}


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(page):
    targets = re.findall(r"\]\(([^)\s]+)", prose(page))
    return [target for target in targets if not re.match(r"\w+:", target)]


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.fixture
def statuses():
    """The HTTP status of each of the service's codes."""
    return dict(re.findall(r'X\(\w+, "(\w+)", (\d+),', source("include/lakesync/base/error.h")))


@pytest.fixture
def warnings():
    return set(re.findall(r'target_warn\([^";]*"(\w+)"', source("server/*/*.c")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    assert [link for link in relative_links(page) if not resolves(page, link)] == []


def test_the_readme_lists_every_page():
    manual = prose(ROOT / "README.md").split("\n## Manual\n")[1]
    assert sorted(re.findall(r"\(docs/(.*?)\)", manual)) == [page.name for page in PAGES[1:]]


def test_the_settings_page_is_up_to_date():
    assert settings_page.PAGE.read_text() == settings_page.render(BINARY), (
        f"docs/settings.md is out of date. Run: {settings_page.COMMAND}"
    )


def test_the_settings_page_loses_no_row_of_the_table():
    variables = re.findall(r'\{"(\w+)", SETTING_', source("server/cli/settings_table.c"))
    sections = settings_page.SECTIONS.values()
    assert [name for heading in sections for name in rows("settings.md", heading)] == variables


def test_the_errors_page_lists_each_refusal_with_its_status(statuses):
    listed = {code: cells[0] for code, cells in rows("errors.md", "Refused requests").items()}
    assert listed == {code: status for code, status in statuses.items() if status != FAILED_JOB}


def test_the_errors_page_lists_each_failure_of_a_job(statuses):
    failures = {code for code, status in statuses.items() if status == FAILED_JOB}
    known_only_after_a_look_up = {"forbidden", "too_large"}
    assert rows("errors.md", "Failed jobs").keys() == failures | known_only_after_a_look_up


def test_the_errors_page_lists_each_warning(warnings):
    assert rows("errors.md", "Warnings").keys() == warnings


def test_the_errors_page_lists_each_of_our_own_table_errors(warnings):
    judging = source("include/lakesync/tables/*.h", "server/tables/judge*.c")
    codes = set(re.findall(r'"([a-z]+_[a-z_]+)"', judging)) - warnings | {
        "store_damaged",
        "changed",
    }
    assert {code for code in rows("errors.md", "Table errors") if code.islower()} == codes


def test_the_testing_page_lists_each_stage():
    stages = re.findall(r"^stage_(\w+)\(\)", source("scripts/test"), re.M)
    assert list(rows("testing.md", "Stages")) == stages
