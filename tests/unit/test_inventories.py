"""The example inventories."""

import pytest
from ansible.inventory.helpers import get_group_vars
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader

from ansible_collections.gpuops.fleet.plugins.plugin_utils._settings import is_setting, parse_settings
from lab.machine import CHECKOUT


@pytest.mark.parametrize(
    ("name", "host", "setting", "value"),
    [
        ("slurm", "node64", "slurm_controller", "head"),
        ("openshift", "training", "context", "training"),
        ("both", "gpu-8", "kube_cluster", "training"),
    ],
)
def test_an_example_inventory_is_accepted(name, host, setting, value):
    inventory = InventoryManager(DataLoader(), str(CHECKOUT / f"examples/inventories/{name}.yml"))
    settings = {}
    for each in inventory.get_hosts():
        variables = get_group_vars(each.get_groups()) | each.get_vars()
        ours = {key: variables[key] for key in filter(is_setting, variables)}
        settings[each.name] = parse_settings(ours, inventory.get_groups_dict())
    assert settings[host][setting] == value
