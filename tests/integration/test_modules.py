"""The public modules, called on their own."""

from dataclasses import replace

import pytest

from lab.incidents import BOOTS, WRONG_GPU
from support.sites import Site, cards_of


@pytest.mark.parametrize("reader", ["nvml", "nvidia-smi"])
def test_gpu_facts_never_takes_the_index_for_the_minor(lab, reader):
    host = lab.add_host("node", replace(BOOTS[0], uuids_in_procfs=False))
    if reader == "nvidia-smi":
        host.path("/usr/lib/python3/dist-packages/pynvml.py").unlink()
    lab.power_on(host)
    facts = lab.module("node", "gpu_facts")["ansible_facts"]["gpuops_gpu"]
    assert (facts["reader"], facts["verdict"]) == (reader, "healthy")
    identities = [(gpu["pci_address"], gpu["model"], gpu["minor"], gpu["uuid"]) for gpu in facts["gpus"]]
    assert identities == [card[:4] for card in cards_of(BOOTS[0])]
    assert [gpu["serial"] for gpu in facts["gpus"]] == [card.serial_number for card in BOOTS[0].cards]

    host.change_hardware(replace(BOOTS[0], hung=True))
    hung = lab.module("node", "gpu_facts", timeout=1)["ansible_facts"]["gpuops_gpu"]
    assert (hung["verdict"], len(hung["gpus"])) == ("unknown", 5)


def test_gres_reconcile_repairs_files_away_from_their_node(lab, tmp_path):
    site = Site(tmp_path, WRONG_GPU.gres, WRONG_GPU.gres_conf)
    (tmp_path / "gres.conf").rename(tmp_path / "real.conf")
    (tmp_path / "gres.conf").symlink_to("real.conf")
    gpus = [card._asdict() for card in cards_of(BOOTS[0])]
    options = {"slurm_conf": str(tmp_path / "slurm.conf"), "node": "n1", "gpus": gpus, "slurm_version": "25.11"}
    assert lab.module("localhost", "gres_reconcile", check=True, **options)["changed"]
    result = lab.module("localhost", "gres_reconcile", **options)
    assert result["devices"][0] == {"name": "gpu", "type": "rtx3080", "file": "/dev/nvidia1"}
    assert (site.codes(BOOTS[1]), (tmp_path / "gres.conf").is_symlink()) == ([], True)
    assert not lab.module("localhost", "gres_reconcile", **options)["changed"]


def test_gres_reconcile_writes_no_link_that_is_not_there(lab):
    lab.start_slurm({"node63": WRONG_GPU})
    assert "gpuops.fleet.slurm_gres builds the links" in lab.module("node63", "gres_reconcile")["msg"]
    assert lab.hosts["node63"].read("/etc/slurm/gres.conf") == WRONG_GPU.gres_conf


def test_cuda_order_keeps_the_rest_of_the_environment_and_another_order(lab):
    host = lab.add_host("desk", BOOTS[0])
    host.write("/etc/environment", "SITE_TOKEN=s3cret", 0o640)
    lab.power_on(host)
    result = lab.module("desk", "cuda_order")
    assert (result["changed"], "s3cret" in str(result), lab.module("desk", "cuda_order")["changed"]) == (
        True,
        False,
        False,
    )
    assert host.run(". /etc/environment; echo $SITE_TOKEN $CUDA_DEVICE_ORDER") == "s3cret PCI_BUS_ID\n"
    lab.module("desk", "cuda_order", state="absent")
    assert host.run("cat /etc/environment; stat -c %a /etc/environment") == "SITE_TOKEN=s3cret\n640\n"
    host.write("/etc/environment", "CUDA_DEVICE_ORDER=FASTEST_FIRST\n")
    assert not lab.module("desk", "cuda_order")["changed"]
