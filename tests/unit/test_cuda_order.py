"""/etc/environment as people save it."""

import pytest

from ansible_collections.gpuops.fleet.plugins.module_utils import _cuda_order

SET = "LANG=C\n# BEGIN gpuops.fleet\nCUDA_DEVICE_ORDER=PCI_BUS_ID\n# END gpuops.fleet\n"


@pytest.mark.parametrize("text", [SET, SET.rstrip(), SET.replace("\n", "\r\n"), SET.replace("\n", " \n")])
def test_the_block_is_found_again(tmp_path, monkeypatch, text):
    path = tmp_path / "environment"
    path.write_bytes(text.encode())
    monkeypatch.setattr(_cuda_order, "ENVIRONMENT", path)
    assert path not in _cuda_order.changes(present=True)
    assert _cuda_order.changes(present=False)[path][1].strip() == "LANG=C"
