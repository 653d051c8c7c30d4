"""The `gpuops_*` variables of one inventory entry, checked before anything is done with them."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..module_utils._errors import GpuopsError
from ..module_utils._slurm.gpu_types import parse_type_map
from . import _clusters

PREFIX = "gpuops_"
SPEC: dict[str, dict[str, Any]] = {
    "gpuops_gpu_nodes_group": {"type": "str", "default": "gpu_nodes"},
    "gpuops_slurm_controller_group": {"type": "str", "default": "slurm_controller"},
    "gpuops_kube_clusters_group": {"type": "str", "default": "kube_clusters"},
    "gpuops_report_dir": {"type": "path"},
    "gpuops_node_name": {"type": "str"},
    "gpuops_kube_cluster": {"type": "str"},
    "gpuops_slurm_controller": {"type": "str"},
    "gpuops_slurm_conf": {"type": "str"},
    "gpuops_gres_conf": {"type": "str"},
    "gpuops_gpu_types": {"type": "dict", "default": {}},
    **_clusters.SPEC,
    "gpuops_verify_timeout": {"type": "int", "default": 300},
}
_FACTS = {"gpuops_gpu"}  # Ansible makes variables of them too.
_PARSERS: dict[str, Callable[[object], object]] = {
    "gpuops_gpu_types": parse_type_map,
    **_clusters.PARSERS,
}

Settings = dict[str, Any]


def is_setting(name: str) -> bool:
    return name.startswith(PREFIX) and name not in _FACTS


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
            parse(result.validated_parameters[name])
        except GpuopsError as error:
            raise GpuopsError(f"{name}: {error}") from None
    settings = {name.removeprefix(PREFIX): value for name, value in result.validated_parameters.items()}
    controllers = groups.get(settings["slurm_controller_group"], [])
    settings["slurm_controller"] = settings["slurm_controller"] or next(iter(controllers), None)
    return settings
