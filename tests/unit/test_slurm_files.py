"""Reading Slurm's files as Slurm does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.gpuops.fleet.plugins.module_utils._errors import GpuopsError
from ansible_collections.gpuops.fleet.plugins.module_utils._files import as_bytes
from ansible_collections.gpuops.fleet.plugins.module_utils._slurm.conf import read_conf
from ansible_collections.gpuops.fleet.plugins.module_utils._slurm.site import Gres, parse_gres, read_site
from lab.hardware import Hardware
from lab.incidents import WRONG_GPU
from support import PUBLIC_DATA, needs_public_data
from support.sites import Site

L4 = Hardware.of("NVIDIA L4")


@pytest.mark.parametrize(
    "text",
    [
        "Name=gpu Type=l4 File=/dev/nvidia0",
        "NAME=GPU type=l4 FILES=/dev/nvidia[0] Count=1\r\n",
        '\tName = gpu  Type= "l4"\tFile =/dev/nvidia0 # caf\udce9\n',
        "Name=gpu \\ # the card\n  Type=l4 \\\r\n  File=/dev/nvidia0\n",
        "Name=gpu Type=a100 Type=l4 File=/dev/nvidia0\n",
        "NodeName=n[2-4] Name=gpu Type=a100 File=/dev/nvidia7\nNodeName=n1 Name=gpu Type=l4 File=/dev/nvidia0\n",
        "AutoDetect=nvml\nNodeName=n1 AutoDetect=off Name=gpu Type=l4 File=/dev/nvidia0\n",
    ],
)
def test_every_spelling_of_a_line_means_the_same(tmp_path, text):
    site = Site(tmp_path, "gpu:l4:1", text)
    assert site.devices(L4) == [("l4", "/dev/nvidia0")]
    assert site.codes(L4) == []


def test_indices_follow_the_order_of_types_in_slurm_conf(tmp_path):
    devices = Site(tmp_path, WRONG_GPU.gres, WRONG_GPU.gres_conf).devices(WRONG_GPU.hardware)
    assert [file[-1] for _type, file in devices] == list("12403")


def test_an_untyped_count_strips_types_and_drops_the_rest(tmp_path):
    site = Site(tmp_path, "gpu:1", "Name=gpu Type=l4 File=/dev/nvidia[1,0]\n")
    assert site.devices(L4) == [(None, "/dev/nvidia1")]


def test_gres_lists_in_both_spellings():
    assert parse_gres("gpu:2080ti:2(S:0,1),gpu:A100,bandwidth:lustre:no_consume:4K,gpu:2080ti:1") == [
        Gres("gpu", "2080ti", 3),
        Gres("gpu", "a100", 1),
        Gres("bandwidth", "lustre", 4096),
    ]


def test_the_node_is_found_by_its_host_name_and_inherits_the_default(tmp_path):
    site = Site(tmp_path, "gpu:1", "Name=gpu File=/dev/nvidia0\n")
    site.write("slurm.conf", "ClusterName=Lab\nNodeName=DEFAULT Gres=gpu:l4:1\ninclude %c.conf\n")
    site.write("lab.conf", "NodeName=n[1-2] NodeHostname=box[7-8]\n")
    read = read_site(read_conf(tmp_path / "slurm.conf"), tmp_path / "gres.conf", None, ["box8"])
    assert (read.node, read.promised) == ("n2", [Gres("gpu", "l4", 1)])
    with pytest.raises(GpuopsError, match="gpuops_node_name"):
        read_site(read_conf(tmp_path / "slurm.conf"), tmp_path / "gres.conf", None, ["n2"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nName=gpu Typ=l4\n", r"gres.conf:2: Slurm knows no key 'typ'"),
        ("Name=gpu /dev/nvidia0\n", r"gres.conf:1: expected Key=Value, found '/dev/nvidia0'"),
        ("Type=l4 Name=gpu\n", "must start with Name="),
        ("Name=gpu File=/dev/nvidia[0-\n", "gres.conf:1: the brackets"),
        ("Name=gpu File=/dev/nvidia0\nName=gpu File=/dev/nvidia[0-1]\n", "gres.conf:2: /dev/nvidia0 is already listed"),
        ("Name=gpu File=/dev/nvidia0 Count=2\n", "Count=2, but File= names 1"),
        ("Name=gpu Type=l4 File=/dev/nvidia0\nName=gpu File=/dev/nvidia1\n", "has a Type= or none"),
        ("Include gres.conf\n", "includes itself"),
        ("Include gone.conf\n", r"gres.conf:1: cannot read .*gone.conf: No such file"),
        ("\ufeffName=gpu File=/dev/nvidia0\n", "byte-order mark"),
    ],
)
def test_a_file_that_slurm_refuses_gets_its_line_and_reason(tmp_path, text, message):
    with pytest.raises(GpuopsError, match=message):
        Site(tmp_path, "gpu:1", text).inspect(L4)


@given(
    st.lists(st.sampled_from(["Name=gpu", "A=b", " ", "\t", "\\", "#", '"', "\n", "\r\n", "\udcff", "\x0c"])).map(
        "".join
    )
)
def test_what_is_read_is_written_back_byte_for_byte(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.conf"
    path.write_bytes(as_bytes(text))
    try:
        conf = read_conf(path)
    except GpuopsError:
        return
    assert conf.text(path) == text


@needs_public_data
@pytest.mark.parametrize(
    ("name", "node", "gres", "files"),
    [
        ("Home-Lab", "quarkylab", "gpu:rtx8000:1", ["/dev/nvidia0"]),
        ("NL-BIOMERO-Local-Slurm", "c2", "gpu:p5000:1", ["/dev/dxg"]),
        ("QFw-SLURM-Cluster", "n1", "qpu:2", []),
        ("lambda-slurm", "lambda", "gpu:8", [f"/dev/nvidia{n}" for n in range(8)]),
        ("multi-nodes-slurm-cluster-docker", "slurmnode2", "gpu:nvidia:2", ["/dev/nvidia0", "/dev/nvidia1"]),
        ("slurm_setup", "titan", "gpu:nvidia_a100_80gb_pcie:2", ["/dev/nvidia0", "/dev/nvidia1"]),
    ],
)
def test_public_files(tmp_path, name, node, gres, files):
    site = Site(tmp_path, gres, (PUBLIC_DATA / f"gres/{name}.conf").read_text(), nodes=node)
    assert [file for _type, file in site.devices(Hardware(), node)] == files
