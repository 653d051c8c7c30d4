"""Settings, the plan, the report and its table."""

import re

import pytest

from ansible_collections.gpuops.fleet.plugins.module_utils._actions import Action
from ansible_collections.gpuops.fleet.plugins.module_utils._errors import GpuopsError
from ansible_collections.gpuops.fleet.plugins.module_utils._findings import CATALOGUE, finding
from ansible_collections.gpuops.fleet.plugins.plugin_utils._inspections import Inspection
from ansible_collections.gpuops.fleet.plugins.plugin_utils._plan import make_plan
from ansible_collections.gpuops.fleet.plugins.plugin_utils._report import Run, make_report
from ansible_collections.gpuops.fleet.plugins.plugin_utils._settings import parse_settings
from ansible_collections.gpuops.fleet.plugins.plugin_utils._table import HEIGHT, render_table

SETTINGS = parse_settings({}, {"slurm_controller": ["head", "backup"]})
REPAIRED = {"done": "repaired", "fixed": ["gres.wrong_type card"]}


def node(name, when="now", summary="wrong", **action):
    findings = [finding("gres.wrong_type", name, "card", summary, "Fix it.")] if when != "never" else []
    evidence = {"slurm": {"node": name, "cluster": "lab"}, "gres_repair": {"when": when}, "claim": None}
    evidence |= {"sound": True, "gpus": []}
    return Inspection(name, "node", findings, SETTINGS, evidence, [Action(name, "slurm_gres", **action)])


def report_of(inspections, check_mode=False):
    return make_report(Run(inspections, "2027-01-04T12:00:00+00:00", check_mode))


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"gpuops_taint": {}}, "did you mean gpuops_taints"),
        ({"gpuops_taints": {"k": "delete"}}, "gpuops_taints: k: 'delete' is not one of"),
        ({"gpuops_gpu_types": ["big"]}, "gpuops_gpu_types"),
        ({"gpuops_actions": {"gpu.xids": "drain"}}, "did you mean gpu.xid"),
        ({"gpuops_actions": {"gpu.unreadable": "drain"}}, "not one of report"),
        ({"gpuops_max_new": "a few"}, "gpuops_max_new"),
        ({"gpuops_fail_on": ["faults"]}, "did you mean fault"),
        ({"gpuops_accept": ["everything"]}, "gpuops_accept"),
        ({"gpuops_verify_timeout": "soon"}, "gpuops_verify_timeout"),
    ],
)
def test_a_bad_setting_is_named(variables, message):
    with pytest.raises(GpuopsError, match=message):
        parse_settings(variables, {})


def answer(nodes, **rest):
    call = {"host": "head", "module": "node_hold", "options": {}, "hosts": {each.host: each.host for each in nodes}}
    return [{"item": call, **rest}]


def test_the_plan_finishes_what_was_begun_and_gives_its_room_to_the_urgent():
    states = {"lucky": "if_idle", "wrong": "now", "out": "now", "right": "never", "begun": "never"}
    nodes = [node(name, when) for name, when in states.items()]
    repairs = {"room": 1, "limit": "one", "begun": ["begun"], "free_of_charge": ["out"], "allocated": []}
    plan = make_plan(nodes, answer(nodes, outcomes={}, repairs=repairs))
    assert (sorted(plan.roles), plan.actions["lucky"][0].left) == (["begun", "out", "wrong"], "held back: one")


def test_without_its_controller_a_node_is_only_reported():
    nodes = [node("wrong"), node("right", "never")]
    plan = make_plan(nodes, answer(nodes, trouble="no route", is_unreachable=True))
    assert (plan.roles, list(plan.actions)) == ({}, ["wrong"])
    assert "no route" in plan.actions["wrong"][0].left


def test_a_host_with_less_than_its_peers_gets_a_warning():
    def host(name, gpus):
        gpu = {"model": "H100", "pcie_width": 16, "nvlinks_up": None}
        evidence = {"gpus": [gpu] * gpus, "ports": [], "product": "DGX", "sound": True, "claim": None, "slurm": None}
        return Inspection(name, "node", [], SETTINGS, evidence)

    nodes = report_of([host("a", 8), host("b", 7), host("c", 8)])["nodes"]
    assert [[found["summary"] for found in each["findings"]] for each in nodes.values()] == [
        [],
        ["it has 7 GPUs, and 2 like hosts have 8"],
        [],
    ]
    assert nodes["b"]["verdict"] == "healthy"


@pytest.mark.parametrize(("check_mode", "verdict"), [(False, "healthy"), (True, "faulty")])
def test_a_fixed_finding_stays_listed(check_mode, verdict):
    entry = report_of([node("n1", **REPAIRED)], check_mode=check_mode)["nodes"]["n1"]
    assert (entry["verdict"], [found["fixed"] for found in entry["findings"]]) == (verdict, [not check_mode])


def test_a_name_gets_its_cluster_only_where_two_share_it():
    clusters = [Inspection(name, "cluster", [], SETTINGS, {"nodes": ["same", name]}) for name in "ab"]
    assert sorted(report_of(clusters)["nodes"]) == ["a", "a/same", "b", "b/same"]


def test_like_nodes_share_a_row_and_healthy_ones_are_counted():
    nodes = [node(f"n{n}", **REPAIRED) for n in (10, 8, 9)] + [node("n1"), node("n2", "never")]
    assert [line for line in render_table(report_of(nodes), 120).splitlines() if "--" not in line] == [
        "NODE     WRONG                   DONE      LEFT",
        "n1       gres.wrong_type: wrong  nothing   Fix it.",
        "n[8-10]  gres.wrong_type: wrong  repaired  nothing",
        "Nodes: 4 healthy, 1 faulty, 0 unknown.",
    ]


def test_a_hosts_text_fits_the_width_and_cannot_steer_the_terminal():
    table = render_table(report_of([node("n1", summary="\x1b[2J" + "x" * 500)]), 80)
    assert "\x1b" not in table
    assert max(map(len, table.splitlines())) == 80


def test_thousands_of_unlike_stories_fit_one_screen_with_the_worst_first():
    codes = sorted(CATALOGUE)
    nodes = [node(f"n{n}", "never") for n in range(5000)]
    for n, each in enumerate(nodes):
        each.findings += [
            finding(codes[m % len(codes)], each.host, "x", f"detail {n} " * 40, "Fix it.") for m in (n, n // 7)
        ]
    nodes[4321].actions = [Action("n4321", "gpu_drain", failed=True, left="no room")]
    lines = render_table(report_of(nodes), 120).splitlines()
    assert (len(lines) <= HEIGHT, max(map(len, lines)) <= 120, lines[2].split()[0]) == (True, True, "n4321")
    assert any(line.startswith("The report has 4") for line in lines)


def test_nodes_that_differ_in_detail_share_a_row_that_says_whose_text_it_shows():
    table = render_table(report_of([node(f"n{n}", summary=f"card {n}") for n in range(1, 5001)]), 120)
    assert table.splitlines()[2:4] == ["n[1-5000]   gres.wrong_type: card 1  nothing  Fix it.", "(as on n1)"]


@pytest.mark.parametrize(("code", "is_counted"), [("run.not_inspected", True), ("kube.forbidden", False)])
def test_only_a_cluster_that_was_not_read_counts_as_such(code, is_counted):
    cluster = Inspection("c", "cluster", [finding(code, None, "c", "no", "Allow it.")], SETTINGS)
    assert ("could not be inspected: 1" in render_table(report_of([cluster]), 120)) == is_counted


def test_rows_shrink_before_any_node_is_left_out():
    codes = [code for code in CATALOGUE if code.startswith("gpu.")][:8]
    nodes = [
        Inspection(f"n{n}", "node", [finding(code, None, "card", "word " * 300, "Fix it.")], SETTINGS)
        for n, code in enumerate(codes)
    ]
    table = render_table(make_report(Run(nodes, "2027-01-04T00:00:00Z", False)), 120)
    assert sorted(re.findall(r"(?m)^n[0-9]", table)) == [f"n{n}" for n in range(8)]
