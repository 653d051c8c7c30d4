"""What a container prints is not trusted."""

from ansible_collections.gpuops.fleet.plugins.module_utils._kube.probe import copy_ports


def test_a_listing_cannot_write_outside_the_copy(tmp_path):
    root = tmp_path / "a/b/c/root"
    lines = [
        "mlx5_0/device:/sys/devices/pci0000:00/0000:1c:00.0",
        "mlx5_0/ports/1/state:4: ACTIVE",
        "mlx5_0/device/../max_link_width:16",
        "mlx5_0/device/../../../../../escaped:1",
        "../../../../escaped/ports/state:1",
        f"{tmp_path}/escaped:1",
        f"other/device:{tmp_path}",
    ]
    copy_ports("\n".join(lines), root)
    assert {str(path.relative_to(root)): path.read_text() for path in tmp_path.rglob("*") if path.is_file()} == {
        "sys/class/infiniband/mlx5_0/ports/1/state": "4: ACTIVE",
        "sys/devices/slot-0000:1c:00.0/max_link_width": "16",
    }
