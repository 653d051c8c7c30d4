"""Saved output: public captures, each format of the kernel's log, and damaged files."""

import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.gpuops.fleet.plugins.module_utils import _kernel_log
from ansible_collections.gpuops.fleet.plugins.module_utils._errors import GpuopsError
from ansible_collections.gpuops.fleet.plugins.module_utils._gpu.smi import parse_nvlinks
from ansible_collections.gpuops.fleet.plugins.module_utils._gpu.xids import PATTERNS
from support import PUBLIC_DATA, needs_public_data
from support.hosts import brief, judge_saved

XID = "NVRM: Xid (PCI:0000:3b:00): {}"
ADVICE = XID.format("154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)")
WITHDRAWN = XID.format("154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)")
XML = """<?xml version="1.0" ?>
<nvidia_smi_log><gpu id="00000000:3B:00.0"><product_name>NVIDIA L4</product_name><minor_number>2</minor_number>
<gpu_recovery_action>None</gpu_recovery_action><remapped_rows><remapped_row_pending>No</remapped_row_pending>
</remapped_rows></gpu></nvidia_smi_log>
"""


@pytest.fixture
def log(tmp_path):
    def judge(*lines, xml=None):
        (tmp_path / "log").write_text("\n".join(lines))
        (tmp_path / "xml").write_text(xml or "")
        return judge_saved(xml and tmp_path / "xml", tmp_path / "log")["findings"]

    return judge


@pytest.mark.parametrize(
    "prefix", ["", "4,17,900,-;", "[  12.5] ", "[Sun Feb 23 16:24:18 2025] ", "Aug 17 00:00:24 n kernel: "]
)
@pytest.mark.parametrize(
    "line",
    [
        "NVRM: Xid (0000:3b:00): 48, Channel 00000001",
        "NVRM:\xa0Xid (0000:3b:00):\xa048, as pasted from a ticket",
        "NVRM: Xid (PCI:0000:3b:00): 48, pid='<unknown>', name=<unknown>, DBE",
        "NVRM: Xid (PCI:0000:3B:00 GPU-I:05 GPU-CI:02): 48, pid=7194, DBE\r",
    ],
)
def test_every_format_of_an_xid(log, prefix, line):
    (found,) = log(prefix + line)
    assert (found["severity"], found["subject"], found["evidence"]["xid"]) == ("fault", "0000:3b:00.0", 48)


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        *((f"{code}, x", "fault") for code in (46, 48, 62, 64, 74, 79, 95, 110, 119, 120, 136, 140, 143, 155, 158)),
        *((f"{code}, x", "warning") for code in (8, 13, 31, 43, 45, 63, 68, 69, 92, 94, 109, 121, 137, 176, 999)),
        ("149, NETIR_LINK_EVT Fatal XC0 i0 Link 08 (0x0)", "fault"),
        ("145, pid=1, name=x, RLW_REMAP Nonfatal XC0 i0 Link 00", "warning"),
        ("45, pid=1, Ch 00000010 caused by previous Xid 79", "warning"),
        ("154, GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)", "fault"),
    ],
)
def test_xids_go_by_nvidias_action(log, text, severity):
    assert [found["severity"] for found in log(XID.format(text))] == [severity]


def test_a_flood_is_one_finding(log):
    (found,) = log(*(XID.format(f"13, pid={pid}") for pid in range(5000)))
    assert (found["evidence"]["count"], found["evidence"]["line"][-4:]) == (5000, "4999")


def test_a_line_that_straddles_two_chunks_counts_once():
    text = f"{XID.format(48)}, x\n".encode() * 3
    assert [event.count for event in _kernel_log.scan([text[:20], text[20:50], text[50:]], PATTERNS)] == [3]


@pytest.mark.parametrize("since", ["Linux version 6.8.0", WITHDRAWN, "NVRM: loading NVIDIA UNIX x86_64 Kernel Module"])
def test_events_before_a_reboot_or_reset_no_longer_count(log, since):
    assert log(XID.format("119, x"), ADVICE, since) == []
    assert brief(log(since, XID.format("119, x"))) == ["gpu.xid"]


def test_saved_xml_never_cancels_a_saved_event(log):
    assert brief(log(XID.format("119, x"), ADVICE, xml=XML)) == ["gpu.xid"]


def test_a_card_that_fell_off_with_no_xid(log):
    lines = ["NVRM: The NVIDIA GPU 0000:18:00.0", "NVRM: (PCI ID: 10de:2330) installed in this system has"]
    lines += ["NVRM: fallen off the bus and is not responding to commands."]
    assert [(found["code"], found["subject"]) for found in log(*lines)] == [("gpu.lost", "0000:18:00.0")]


@pytest.mark.parametrize(
    ("word", "expected"), [("Fatal", ["gpu.sxid"]), ("Non-fatal", ["gpu.sxid?"]), ("Severity 1", [])]
)
def test_sxids_go_by_their_own_word(log, word, expected):
    assert brief(log(f"nvidia-nvswitch1: SXid (PCI:0000:06:00.0): 20034, {word}, Link 48")) == expected


@pytest.mark.parametrize("content", [gzip.compress(b"text", mtime=0), XID.format(79).encode("utf-16")])
def test_a_log_that_is_not_plain_text_is_refused(tmp_path, content):
    (tmp_path / "log").write_bytes(content)
    with pytest.raises(GpuopsError, match="plain text"):
        judge_saved(kernel_log=tmp_path / "log")


@given(st.integers(0, len(XML) - 2), st.binary(max_size=8), st.integers(0, 400))
def test_damaged_input_gives_a_clear_error_or_a_verdict(tmp_path_factory, start, junk, length):
    path = tmp_path_factory.getbasetemp() / "damaged"
    for kind, text in (("smi_xml", XML), ("kernel_log", f"{ADVICE}\n{XID.format(79)}, x\n" * 3)):
        path.write_bytes(text[:start].encode() + junk + text[start + length :].encode())
        try:
            outcome = judge_saved(**{kind: path})["verdict"]
        except GpuopsError as error:
            outcome = str(error).partition(str(path))[1]
        assert outcome in ("healthy", "faulty", str(path))


@needs_public_data
def test_no_healthy_capture_is_called_faulty():
    captures = sorted(PUBLIC_DATA.glob("nvidia-smi-xml/*.xml"))
    assert [judge_saved(path)["findings"] for path in captures] == [[]] * 19


@needs_public_data
def test_identity_in_captures():
    gb300 = judge_saved(PUBLIC_DATA / "nvidia-smi-xml/k8s-test-infra__qx-gb300.xml", expected_count=8)
    assert [gpu["pci_address"][:4] for gpu in gb300["gpus"]] == ["0008", "0009", "0018", "0019"]
    assert [found["summary"] for found in gb300["findings"]] == ["the host has 4 GPUs, not 8"]
    (mig,) = judge_saved(PUBLIC_DATA / "nvidia-smi-xml/telegraf__a100-sxm4-v12.xml")["gpus"]
    assert (mig["minor"], mig["mig_enabled"], len(mig["mig_instances"])) == (1, True, 4)
    assert judge_saved(PUBLIC_DATA / "nvidia-smi-xml/telegraf__gtx-1070-ti.xml")["gpus"][0]["minor"] is None


@needs_public_data
@pytest.mark.parametrize(
    ("name", "codes", "verdicts"),
    [
        ("ecc-injected", ["gpu.ecc", "gpu.memory_worn"], ["faulty", "healthy"]),
        ("fabric-degraded", ["gpu.fabric"], ["faulty", "healthy"]),
        ("lost", ["gpu.ecc", "gpu.lost", "gpu.memory_worn"], ["faulty", "faulty"]),
    ],
)
def test_faulty_captures(name, codes, verdicts):
    facts = judge_saved(PUBLIC_DATA / f"nvidia-smi-xml-mock/k8s-test-infra__qx-gb200-{name}.xml")
    assert (brief(facts["findings"]), sorted(gpu["verdict"] for gpu in facts["gpus"])) == (codes, verdicts)


@needs_public_data
def test_public_logs():
    facts = {path.name: judge_saved(kernel_log=path) for path in (PUBLIC_DATA / "kernel-logs").iterdir()}
    faults = {
        name: sorted(
            f["evidence"].get("xid") or f["evidence"]["sxid"] for f in each["findings"] if f["severity"] == "fault"
        )
        for name, each in facts.items()
        if each["verdict"] != "healthy"
    }
    assert faults == {
        "gpud__dmesg-time-format-iso.log": [48],
        "gpud__dmesg-with-xid-119.log": [119],
        "gpud__quoted-sxid-README.log": [79, 20034, 20034, 20034],
    }


@needs_public_data
@pytest.mark.parametrize(
    ("name", "up"),
    [
        ("*bad_nvlink*", [0]),
        ("*good_nvlink*", [12]),
        ("*2080*", [0]),
        ("*l40s*", [0]),
        ("*h200__*", [18]),
        ("*h100-mig*", []),
    ],
)
def test_public_nvlink_status(name, up):
    links = parse_nvlinks(next(PUBLIC_DATA.glob(f"nvidia-smi-nvlink/{name}")).read_text())
    assert [sum(link.up for link in each) for each in links.values()] == up
