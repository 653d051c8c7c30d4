"""Text from a host or a cluster stays one word in the commands that findings suggest, as a real shell reads them."""

import json
import re
import subprocess

import pytest

from ansible_collections.gpuops.fleet.plugins.module_utils._kube.records import Cluster, Pod, Policy, Rejection, Taint
from ansible_collections.gpuops.fleet.plugins.module_utils._kube.rules import judge
from ansible_collections.gpuops.fleet.plugins.module_utils._memory import Memory
from ansible_collections.gpuops.fleet.plugins.module_utils._rdma import facts, read
from lab.hardware import Hardware
from support.kube_records import HOSTDEV, nic_plugin, node

ODD = "a'b\"c;$(echo d)&e f"
LACKING = {"name": ODD, "offers": {HOSTDEV: 0}}


def words(command):
    script = f'kubectl() {{ printf "%s\\0" "$@"; }}; mlxlink() {{ kubectl "$@"; }}; {command}'
    return subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True).stdout.split("\0")[:-1]


@pytest.mark.parametrize(
    ("cluster", "pattern"),
    [
        (Cluster([node(name=ODD, ready_for=None)], []), "kubectl.*"),
        (Cluster([node(name=ODD)], [], rejections={ODD: [Rejection(1, "no")] * 3}), "kubectl.*(?=, then)"),
        (Cluster([node(**LACKING)], [nic_plugin({ODD: Pod(ODD, ready=False)})]), "kubectl.*"),
        (Cluster([node(**LACKING)], [nic_plugin({ODD: Pod(ODD)})]), r"kubectl.*(?=\. If)"),
    ],
)
def test_about_a_node_or_its_pod(cluster, pattern):
    [found] = judge(cluster)[ODD]
    assert words(re.search(pattern, found["remedy"])[0])[-1] == ODD


def test_a_patch_for_a_taint():
    plugin = nic_plugin(policy=Policy("DaemonSet", ODD, ODD))
    [found] = judge(Cluster([node(Taint(ODD, ODD, "NoSchedule"), **LACKING)], [plugin]))[ODD]
    [patch] = found["evidence"]["patches"]
    said = words(patch["command"])
    assert (said.count(ODD), json.loads(said[-1])) == (2, patch["patch"])


def test_about_a_port(tmp_path):
    Hardware.of(nics=1).with_nic(0, name=ODD, state="1: DOWN", counters={"port_rcv_data": 9}).render(tmp_path)
    [found] = facts.judge(read.read_rdma(tmp_path, [], {}), "n", Memory(), None, [])
    assert words(found["remedy"].split("`")[1]) == ["-d", ODD]
