"""The `gpuops_*` variables of one inventory entry, checked before anything is done with them."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..module_utils._errors import GpuopsError
from ..module_utils._holds.budget import parse_limit
from ..module_utils._policy import parse_actions, parse_fail_on
from ..module_utils._rdma.facts import EXPECTED_SPEC
from ..module_utils._slurm.gpu_types import parse_type_map
from . import _clusters

PREFIX = "gpuops_"
ARTIFACT_PREFIX = "gpuops_result_"  # AWX makes variables of a job's artifacts for the jobs after it.
SPEC: dict[str, dict[str, Any]] = {
    "gpuops_gpu_nodes_group": {"type": "str", "default": "gpu_nodes"},
    "gpuops_slurm_controller_group": {"type": "str", "default": "slurm_controller"},
    "gpuops_kube_clusters_group": {"type": "str", "default": "kube_clusters"},
    "gpuops_report_dir": {"type": "path"},
    "gpuops_metrics_file": {"type": "path"},
    "gpuops_save_bundle": {"type": "path"},
    "gpuops_artifact_bundle": {"type": "bool", "default": False},
    "gpuops_bundle": {"type": "path"},
    "gpuops_example": {"type": "str"},
    "gpuops_node_name": {"type": "str"},
    "gpuops_kube_cluster": {"type": "str"},
    "gpuops_slurm_controller": {"type": "str"},
    "gpuops_slurm_conf": {"type": "str"},
    "gpuops_gres_conf": {"type": "str"},
    "gpuops_gpu_types": {"type": "dict", "default": {}},
    "gpuops_slurm_nodes_group": {"type": "str", "default": "slurm_nodes"},
    "gpuops_exclude_gpus": {"type": "list", "elements": "str"},
    "gpuops_exclude_partners": {"type": "bool", "default": True},
    "gpuops_cuda_device_order": {"type": "str", "choices": ["present", "absent", "ignore"], "default": "present"},
    "gpuops_cuda_task_prolog": {"type": "bool", "default": False},
    "gpuops_gpu_count": {"type": "int"},
    "gpuops_driver_timeout": {"type": "int"},
    "gpuops_ib_expected": EXPECTED_SPEC,
    "gpuops_ib_exclude": {"type": "list", "elements": "str"},
    "gpuops_actions": {"type": "dict", "default": {}},
    "gpuops_max_new": {"type": "str"},
    "gpuops_max_out": {"type": "str"},
    "gpuops_stable_for": {"type": "int"},
    "gpuops_lease_namespace": {"type": "str"},
    "gpuops_acceptance_command": {"type": "str"},
    "gpuops_fail_on": {"type": "list", "elements": "str", "default": []},
    **_clusters.SPEC,
    "gpuops_verify_timeout": {"type": "int", "default": 300},
}
_FACTS = {"gpuops_gpu", "gpuops_ib"}  # Ansible makes variables of them too.
_PARSERS: dict[str, Callable[[object], object]] = {
    "gpuops_gpu_types": parse_type_map,
    "gpuops_actions": parse_actions,
    "gpuops_max_new": parse_limit,
    "gpuops_max_out": parse_limit,
    "gpuops_fail_on": parse_fail_on,
    **_clusters.PARSERS,
}

Settings = dict[str, Any]


def is_setting(name: str) -> bool:
    return name.startswith(PREFIX) and name not in _FACTS and not name.startswith(ARTIFACT_PREFIX)


def parse_settings(variables: Mapping[str, object], groups: Mapping[str, list[str]]) -> Settings:
    """Return the settings by their names without the prefix."""
    for name in variables.keys() - SPEC.keys():
        close = difflib.get_close_matches(name, SPEC, 1, cutoff=0.8)
        raise GpuopsError(
            f"{name} is not a variable of gpuops.fleet" + (f"; did you mean {close[0]}?" if close else "")
        )
    result = ArgumentSpecValidator(SPEC).validate(
        {name: value for name, value in variables.items() if value is not None}
    )
    if result.error_messages:
        raise GpuopsError(result.error_messages[0])
    for name, parse in _PARSERS.items():
        try:
            if result.validated_parameters[name] is not None:
                parse(result.validated_parameters[name])
        except GpuopsError as error:
            raise GpuopsError(f"{name}: {error}") from None
    settings = {name.removeprefix(PREFIX): value for name, value in result.validated_parameters.items()}
    controllers = groups.get(settings["slurm_controller_group"], [])
    settings["slurm_controller"] = settings["slurm_controller"] or next(iter(controllers), None)
    return settings
