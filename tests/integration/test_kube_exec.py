"""Hardware health through `pods/exec`. The containers' commands run on real lab hosts, with NVIDIA's nvidia-smi."""

from dataclasses import replace

from lab import kube_incidents, operators
from lab.hardware import Hardware
from lab.incidents import A100
from lab.kubelets import KubeNode
from support.clusters import Runs, codes, finding

SOUND = Hardware.of(A100, A100, nics=2)
XID = f"NVRM: Xid (PCI:{SOUND.cards[0].pci_address[:-2]}): 79, pid=1, GPU has fallen off the bus."
HOSTS = {
    "sound": SOUND,
    "worn": SOUND.with_readings(1, remap_failed=1).with_nic(0, state="1: DOWN", physical_state="2: Polling"),
    "logged": SOUND.with_nic(1, rate=100).logging(XID),
    "hung": replace(SOUND, hung=True),
}


def test_the_driver_containers_show_what_ssh_shows(lab, kube):
    runs = Runs(lab, kube)
    hosts = {name: lab.add_host(name, hardware, group="elsewhere") for name, hardware in HOSTS.items()}
    lab.power_on(*hosts.values())
    kube.add_policies(kube_incidents.STACK_GPU_POLICY, kube_incidents.stack_policy())
    for name, host in hosts.items():
        kube.add_node(name, KubeNode(HOSTS[name], nics=2, host=host))
    kube.add_node("own-driver", KubeNode(SOUND, labels={"nvidia.com/gpu.deploy.driver": "pre-installed"}))
    kube.settle()
    expected = {"active_ports": 2, "rate_gbps": 400}
    settings = {"gpuops_exec_health": True, "gpuops_ib_expected": expected, "gpuops_driver_timeout": 5}

    denied = runs.audit(**settings)
    assert finding(denied, "sound", "kube.forbidden")["evidence"]["rule"]["resources"] == ["pods/exec"]

    for namespace in (operators.GPU_NAMESPACE, operators.NETWORK_NAMESPACE):
        kube.kubectl("-n", namespace, "create", "rolebinding", "exec", "--clusterrole=gpuops-exec", "--user=auditor")
    run = runs.audit(**settings)
    kube.kubectl("delete", "rolebinding", "--all-namespaces", "--field-selector=metadata.name=exec")
    assert {name: run.verdict(name) for name in HOSTS} == {
        "sound": "healthy",
        "worn": "faulty",
        "logged": "faulty",
        "hung": "unknown",
    }
    assert "kube.not_probed" in codes(run)["own-driver"]
    for name in ("sound", "worn", "logged"):
        gpus = lab.module(name, "gpu_facts")["ansible_facts"]["gpuops_gpu"]
        ports = lab.module(name, "ib_facts", expected=expected)["ansible_facts"]["gpuops_ib"]
        over_ssh = {(found["code"], found["subject"]) for found in gpus["findings"] + ports["findings"]}
        assert {(found["code"], found["subject"]) for found in run.report["nodes"][name]["findings"]} == over_ssh
