import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.gpuops.fleet.plugins.module_utils._errors import GpuopsError
from ansible_collections.gpuops.fleet.plugins.module_utils._slurm import hostlist


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("node[63]", ["node63"]),
        ("n[08-10,3],gpu", ["n08", "n09", "n10", "n3", "gpu"]),
        ("r[1-2]n[1-2]", ["r1n1", "r1n2", "r2n1", "r2n2"]),
        ("/dev/nvidia[4,3,2]", ["/dev/nvidia4", "/dev/nvidia3", "/dev/nvidia2"]),
        ("", []),
    ],
)
def test_expands_in_the_order_written(text, names):
    assert hostlist.expand(text) == names


@pytest.mark.parametrize("text", ["n[1-", "n]1[", "n[3-1]", "n[a]", "n[]", "n[0-99999999999]", "a[1-999]b[1-999]"])
def test_refuses_broken_and_absurd_ranges(text):
    with pytest.raises(GpuopsError):
        hostlist.expand(text)


def test_compresses_runs():
    assert hostlist.compress(["n08", "n09", "n10", "n12", "head", "gpu-1"]) == "n[08-10,12],head,gpu-1"


@given(st.lists(st.from_regex(r"[ab]-?[0-9]{0,3}", fullmatch=True)))
def test_compressing_loses_nothing(names):
    assert hostlist.expand(hostlist.compress(names)) == names
