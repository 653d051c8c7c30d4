"""Ways to reach a cluster, an API that misbehaves, and writers that race with the collection."""

import json
import random
from collections import Counter

import pytest

from ansible_collections.gpuops.fleet.plugins.module_utils._kube.api import PAGE
from lab import operators
from lab.api_proxy import DROP, ApiProxy, refusal
from lab.kube_incidents import GPU, STALE_KEY, STALE_TAINT, blocked_plugin, gpu_node
from lab.machine import CHECKOUT, run
from support.clusters import Runs, codes

REMOVE = {"gpuops_taints": {STALE_KEY: "remove"}}
BLOCKED = {"gpu-2": ["kube.blocked_by_taint"]}


@pytest.fixture
def runs(lab, kube):
    return Runs(lab, kube)


def test_a_writer_that_races_every_patch_loses_nothing_in_200_tries(runs, kube):
    """It writes between the collection's read and its patch, where an unguarded patch would always lose the write."""
    dice, names = random.Random(1), [f"n{n}" for n in range(200)]
    expected = {name: [] for name in names}
    operators.apply(kube, operators.daemonset("default", "nvidia-device-plugin", {"app": "dp"}, {GPU: "gpus"}))
    with kube.paused():
        for name in names:
            kube.add_node(name, gpu_node(), STALE_TAINT)
    kube.wait_for(names[-1], "pods", 110)

    def race(method, path):
        name = path.partition("?")[0].rpartition("/")[2]
        if method == "PATCH" and len(expected[name]) < dice.choice((1, 1, 2)):
            key, first = f"rival-{len(expected[name])}", dice.random() < 0.5
            taint = {"key": key, "effect": "PreferNoSchedule", "timeAdded": "2020-01-01T00:00:00Z"}
            patch = [{"op": "add", "path": f"/spec/taints/{0 if first else '-'}", "value": taint}]
            kube.request("PATCH", f"/api/v1/nodes/{name}", patch, content_type="application/json-patch+json")
            kube.request("PATCH", f"/api/v1/nodes/{name}", {"metadata": {"annotations": {key: "kept"}}})
            expected[name].insert(0 if first else len(expected[name]), taint)

    with ApiProxy(kube, race) as proxy:
        done = runs.remediate(gpuops_kubeconfig=proxy.kubeconfig("operator"), **REMOVE)
    assert (done.status, {done.verdict(name) for name in names}) == (0, {"healthy"})
    for node in kube.items("/api/v1/nodes"):
        rivals = expected[node["metadata"]["name"]]
        assert node["spec"]["taints"] == rivals
        assert {taint["key"] for taint in rivals} < set(node["metadata"]["annotations"])
    assert Counter(status for _method, _path, status in proxy.answers)[422] >= len(names)


def test_pages_an_expired_token_throttling_and_a_conflict(runs, kube):
    blocked_plugin(kube)
    with kube.paused():
        for n in range(PAGE):  # These come first, so the blocked node is on the second page.
            kube.request("POST", "/api/v1/nodes", {"metadata": {"name": f"cpu-{n}"}})
    kube.settle()
    once = {
        "continue=": refusal(410),
        "/daemonsets": refusal(429, **{"Retry-After": 1}),
        "/pods": DROP,
        "fieldValidation=Strict": refusal(409),
    }

    def disturb(_method, path):
        return next((once.pop(mark) for mark in list(once) if mark in path), None)

    with ApiProxy(kube, disturb) as proxy:
        done = runs.remediate(gpuops_kubeconfig=proxy.kubeconfig("operator"), **REMOVE)
    assert (once, done.status, codes(done), done.verdict("gpu-2")) == ({}, 0, BLOCKED, "healthy")


def test_an_api_that_goes_away_in_mid_read_shows_no_node_as_healthy(runs, kube):
    blocked_plugin(kube)
    with ApiProxy(kube, lambda _method, path: DROP if "/pods" in path else None) as proxy:
        report = runs.audit(gpuops_kubeconfig=proxy.kubeconfig("auditor")).report
    (found,) = report["findings"]
    assert (report["nodes"], found["severity"], "cannot reach" in found["summary"]) == ({}, "unknown", True)


def test_several_clusters_by_an_exec_plugin_and_a_context(lab, kube):
    blocked_plugin(kube)
    credential = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential"}
    (lab.folder / "credential").write_text(json.dumps({**credential, "status": {"token": kube.tokens["auditor"]}}))
    config = json.loads(kube.kubeconfig("nobody").read_text())
    for name, command in {"plugin": "cat", "broken": "false"}.items():
        plugin = {"apiVersion": credential["apiVersion"], "command": command, "args": [str(lab.folder / "credential")]}
        config["users"].append({"name": name, "user": {"exec": plugin}})
        config["contexts"].append({"name": name, "context": {"cluster": "lab", "user": name}})
    (lab.folder / "config").write_text(json.dumps(config))
    clusters = lab.groups["kube_clusters"]
    for name in ("plugin", "broken"):
        clusters[name] = {"gpuops_kubeconfig": str(lab.folder / "config"), "gpuops_context": name}
    clusters["inline"] = {"gpuops_kubeconfig": config}
    done = lab.audit("-vvv")
    assert codes(done) == {f"{name}/gpu-2": BLOCKED["gpu-2"] for name in ("cluster", "plugin")}
    causes = {found["subject"]: found["summary"] for found in done.report["findings"]}
    assert ("exec plugin" in causes["broken"], "not its content" in causes["inline"]) == (True, True)
    assert not any(token in f"{done.output}{done.report}" for token in kube.tokens.values())


@pytest.mark.parametrize("way", ["awx", "in-cluster"])
def test_credentials_from_the_environment(lab, kube, way):
    blocked_plugin(kube)
    lab.groups["kube_clusters"]["cluster"] = {}
    environment, token = lab.environment(), kube.tokens["operator"]
    del environment["KUBECONFIG"]
    if way == "awx":
        given = {"HOST": kube.url, "API_KEY": token, "VERIFY_SSL": "True", "SSL_CA_CERT": str(kube.certificate)}
        environment |= {f"K8S_AUTH_{name}": value for name, value in given.items()}
    else:
        account = lab.sandbox.path("/run/secrets/kubernetes.io/serviceaccount")
        account.mkdir(parents=True)
        (account / "token").write_text(token)
        (account / "ca.crt").write_text(kube.certificate.read_text())
        environment |= {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": kube.url.rpartition(":")[2]}
    playbook = ("ansible-playbook", "-vvv", CHECKOUT / "playbooks/remediate.yml")
    done = run(*lab.sandbox.enter(loopback=True), *playbook, "-e", json.dumps(REMOVE), env=environment)
    assert (kube.taints("gpu-2"), token in done.stdout + done.stderr) == ([], False)


def test_a_kubeconfig_given_as_a_value_keeps_its_token_out_of_the_output(lab, kube):
    blocked_plugin(kube)
    config = json.loads(kube.kubeconfig("auditor").read_text())
    modules = {
        **{name: {} for name in ("node_taint_check", "cluster_evidence", "autoscaler_label")},
        "node_taint_fix": {"taints": {}},
        "device_plugin_restart": {"nodes": []},
        "node_cordon": {"state": "settled", "requests": []},
    }
    tasks = [{f"gpuops.fleet.{name}": {"kubeconfig": config, **options}} for name, options in modules.items()]
    done = lab.tasks("localhost", *tasks, arguments=["-vvv"])
    assert (done.status, "kube.blocked_by_taint" in done.output) == (0, True)
    assert kube.tokens["auditor"] not in done.output
