"""report.html in a real browser, and the metrics in Prometheus's own tool."""

import json
import re

import pytest
from playwright.sync_api import sync_playwright

from ansible_collections.gpuops.fleet.plugins.plugin_utils._metrics import render_metrics
from ansible_collections.gpuops.fleet.plugins.plugin_utils._page import render_page
from ansible_collections.gpuops.fleet.plugins.plugin_utils._report import make_report
from lab import tools
from lab.machine import CHECKOUT, run
from support.reports import HOSTILE, fleet, hostile, recorded

SHOWN = ".tile:not([hidden])"


@pytest.fixture
def open_page(tmp_path):
    """A script's error, a breach of the page's policy and a request for another file all fail the test."""
    path, complaints = tmp_path / "report.html", []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=tools.chromium()).new_page()
        page.on("pageerror", complaints.append)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: request.url == path.as_uri() or complaints.append(request.url))

        def open_page(run):
            path.write_text(render_page(make_report(run)))
            page.goto(path.as_uri())
            return page

        yield open_page
    assert complaints == []


def test_a_node_shows_its_cards_or_its_broken_link(open_page):
    page = open_page(recorded("wrong-gpu", "bad-card", "blocked-plugin"))
    assert page.locator("#node .chain li").all_inner_texts() == [
        "feature labels: ready",
        "network-operator/network-operator-sriov-device-plugin: broken",
        "nvidia.com/hostdev: not offered",
    ]
    page.get_by_text("Evidence", exact=True).click()
    assert "please remove it from these nodes" in page.inner_text("#node")
    page.get_by_role("button", name="node63: faulty").click()
    a100 = page.locator("#node tr", has_text="NVIDIA A100").locator("td").all_inner_texts()
    assert a100[:5] == ["3", "0", "0000:7b:00.0", "NVIDIA A100 80GB PCIe", "rtx5090 (wrong)"]

    sign = "tile => getComputedStyle(tile, '::before').content"
    assert page.locator(".tile.faulty").first.evaluate(sign) != page.locator(".tile.healthy").first.evaluate(sign)


def test_a_driver_that_only_waits_is_not_the_broken_link(open_page):
    page = open_page(recorded("operator-stack"))
    page.get_by_role("button", name="worker-3").click()
    labels, ofed, driver, *_rest = page.locator("#node .chain").first.locator("li").all_inner_texts()
    assert (labels, driver) == ("feature labels: ready", "gpu-operator/nvidia-driver-daemonset-9.6: held up")
    assert re.fullmatch("network-operator/mofed-.*: broken", ofed)


def test_five_thousand_nodes_can_be_filtered_and_searched(open_page):
    page = open_page(fleet(5000))
    assert page.locator(SHOWN).count() == 5000
    page.get_by_role("checkbox", name="4950 healthy").uncheck()
    assert page.locator(SHOWN).count() == 50
    page.get_by_role("checkbox", name="4950 healthy").check()
    page.select_option("#code", "gres.wrong_type")
    page.fill("#search", "A100 node42")
    assert page.locator(SHOWN).all_inner_texts() == ["node4200"]
    page.click(SHOWN)
    assert page.inner_text("h2") == "node4200 faulty"


def test_a_hosts_text_stays_text_in_the_page(open_page):
    page = open_page(hostile())
    assert (page.locator("img").count(), page.title()) == (0, "GPU fleet: 1 faulty, 0 unknown")
    assert page.text_content("#node").count(HOSTILE) == 10


def test_prometheus_takes_the_metrics_of_any_host():
    metrics = render_metrics(make_report(hostile()))
    run(tools.promtool(), "check", "metrics", input=metrics)
    assert '\\\\ \\n \u202e",code="gres.wrong_type",severity="fault"} 3\n' in metrics


def test_the_example_alert_names_the_faulty_node(tmp_path):
    lines = render_metrics(make_report(recorded("blocked-plugin"))).splitlines()
    series = [dict(zip(("series", "values"), line.rsplit(" ", 1), strict=True)) for line in lines if line[0] != "#"]
    alert = {
        "exp_labels": {"node": "gpu-2", "code": "kube.blocked_by_taint", "severity": "warning"},
        "exp_annotations": {"summary": "gpu-2 has kube.blocked_by_taint"},
    }
    expected = {"GpuNodeFaulty": [alert], "GpuClusterFaulty": [], "GpuopsActionFailed": [], "GpuopsNotRunning": []}
    checks = [{"eval_time": "1m", "alertname": name, "exp_alerts": alerts} for name, alerts in expected.items()]
    cases = [{"interval": "1m", "input_series": series, "alert_rule_test": checks}]
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [f"{CHECKOUT}/examples/alerts.yml"], "tests": cases}))
    assert "SUCCESS" in run(tools.promtool(), "test", "rules", tmp_path / "test.yml").stdout
