"""Make the README's picture of report.html, from three of the recorded incidents."""

from playwright.sync_api import sync_playwright

from ansible_collections.gpuops.fleet.plugins.plugin_utils._page import render_page
from ansible_collections.gpuops.fleet.plugins.plugin_utils._report import make_report
from lab import tools
from lab.machine import CHECKOUT
from support.reports import recorded

if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=tools.chromium())
        page = browser.new_page(viewport={"width": 1400, "height": 620})
        page.set_content(render_page(make_report(recorded("wrong-gpu", "bad-card", "blocked-plugin"))))
        page.get_by_role("button", name="node63").click()
        page.screenshot(path=CHECKOUT / "docs/report.png")
