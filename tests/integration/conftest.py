import pytest

from lab.fleet import Lab


@pytest.fixture
def lab():
    """CUDA_DEVICE_ORDER is left alone unless a test asks, so that `changed` counts only what the test is about."""
    with Lab() as lab:
        lab.variables["gpuops_cuda_device_order"] = "ignore"
        yield lab


@pytest.fixture(scope="session")
def control_plane():
    with Lab() as lab:
        yield lab.start_kube()


@pytest.fixture
def kube(lab, control_plane):
    """An empty cluster, which is in the inventory of `lab`."""
    control_plane.idle = False
    control_plane.clear()
    yield lab.use_kube(control_plane)
    control_plane.clear()
    control_plane.idle = True
