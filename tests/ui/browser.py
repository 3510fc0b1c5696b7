"""Headless Chromium, and the status page as a reader meets it."""

import json
import os
import shutil

from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.chrome.service import Service as DriverService
from selenium.webdriver.common.by import By

from harness import wait_until

ALL_WELL = "Nothing is failing or stuck"

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def find_program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, f"{names[0]} is not on PATH"
    return path


def start_chromium(profile):
    options = webdriver.ChromeOptions()
    options.binary_location = find_program("chromium", "chromium-browser")
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    for flag in [*FLAGS, *as_root, f"--user-data-dir={profile}"]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=DriverService(find_program("chromedriver")), options=options)


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.expected_errors = []  # Parts of the console lines that this test provokes.
        self._urls = []

    def open(self, url):
        self.driver.get(url)
        return self

    def open_endpoint(self, service, item):
        self.open(f"{service.url}/ui#endpoint={item.endpoint_id}").shows("#endpoint h1", item.name)
        return self

    def emulate(self, width=1280, height=800, scheme="light"):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def texts(self, selector):
        """The text of each visible match, read in one go so that no update comes between."""
        return self.evaluate(
            """[...document.querySelectorAll(arguments[0])]
                .filter((each) => each.checkVisibility()).map((each) => each.innerText.trim())""",
            selector,
        )

    def count(self, selector):
        return self.evaluate("document.querySelectorAll(arguments[0]).length", selector)

    def shows(self, selector, text=""):
        """Waits until a visible match holds the text, and returns all of that match's text."""
        matches = wait_until(
            lambda: [each for each in self.texts(selector) if text in each],
            f"{text!r} in {selector}",
        )
        return matches[0]

    def lists(self, selector, texts):
        wait_until(lambda: self.texts(selector) == texts, f"{texts} as {selector}")

    def find(self, selector):
        self.shows(selector)
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector):
        self.find(selector).click()

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def fill(self, selector, text):
        """Replaces a field's text, and presses Enter."""
        self.find(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, text, Keys.ENTER)

    def has_focus(self, selector):
        return self.evaluate("document.activeElement.matches(arguments[0])", selector)

    def requested_urls(self):
        """What documents from HTTP have asked for, which leaves out Chromium's own start page."""
        for entry in self.driver.get_log("performance"):
            event = json.loads(entry["message"])["message"]
            details = event["params"]
            is_request = event["method"] == "Network.requestWillBeSent"
            if is_request and details["documentURL"].startswith("http"):
                self._urls.append(details["request"]["url"])
        return self._urls

    def complaints(self):
        """The console's warnings and errors, which include breaches of the security policy."""
        lines = [entry["message"] for entry in self.driver.get_log("browser")]
        return [line for line in lines if not any(part in line for part in self.expected_errors)]
