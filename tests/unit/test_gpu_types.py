import pytest

from ansible_collections.gpuops.fleet.plugins.module_utils._errors import GpuopsError
from ansible_collections.gpuops.fleet.plugins.module_utils._slurm.gpu_types import models_by_type, parse_type_map


def meaning(type_, model):
    return models_by_type([type_], [model], {})[type_]


@pytest.mark.parametrize(
    ("type_", "model"),
    [
        ("rtx5090", "NVIDIA GeForce RTX 5090"),
        ("5090", "NVIDIA GeForce RTX 5090"),
        ("nvidia_geforce_rtx_5090", "NVIDIA GeForce RTX 5090"),
        ("2080ti", "NVIDIA GeForce RTX 2080 Ti"),
        ("rtx2080ti_11g", "NVIDIA GeForce RTX 2080 Ti"),
        ("a100", "NVIDIA A100-SXM4-80GB"),
        ("a100-80", "NVIDIA A100 80GB PCIe"),
        ("a100_80g", "NVIDIA A100 80GB PCIe"),
        ("a100_teaching", "NVIDIA A100 80GB PCIe"),
        ("h100sxm", "NVIDIA H100 80GB HBM3"),
        ("tesla_v100", "Tesla V100-SXM2-32GB"),
        ("quadro_rtx_8000", "Quadro RTX 8000"),
        ("rtx6000ada", "NVIDIA RTX 6000 Ada Generation"),
        ("a6000", "NVIDIA RTX A6000"),
        ("titanv", "NVIDIA TITAN V"),
        ("nvidia", "Tesla T4"),
    ],
)
def test_a_type_fits_its_model(type_, model):
    assert meaning(type_, model) == {model}


@pytest.mark.parametrize(
    ("type_", "model"),
    [
        ("l4", "NVIDIA L40S"),
        ("l40", "NVIDIA L40S"),
        ("l40s", "NVIDIA L4"),
        ("a10", "NVIDIA A100 80GB PCIe"),
        ("a100", "NVIDIA A10"),
        ("a40", "NVIDIA RTX A4000"),
        ("h200", "NVIDIA GH200 480GB"),
        ("a100_40gb", "NVIDIA A100 80GB PCIe"),
        ("rtx_3080_ti", "NVIDIA GeForce RTX 3080"),
        ("rtx6000", "NVIDIA RTX A6000"),
    ],
)
def test_a_type_that_names_another_product_fits_nothing(type_, model):
    assert meaning(type_, model) == set()


@pytest.mark.parametrize("type_", ["big", "ampere", "t1", "gpu_large"])
def test_some_names_say_nothing(type_):
    assert meaning(type_, "NVIDIA A100 80GB PCIe") is None


def test_the_closest_type_gets_the_model():
    plain, ti = "NVIDIA GeForce RTX 3080", "NVIDIA GeForce RTX 3080 Ti"
    assert models_by_type(["rtx3080", "rtx3080ti"], [plain, ti], {}) == {"rtx3080": {plain}, "rtx3080ti": {ti}}


def test_two_labels_on_two_kinds_of_one_product_are_not_guessed():
    models = ["NVIDIA A100-PCIE-40GB", "NVIDIA A100 80GB PCIe"]
    assert models_by_type(["a100_big", "a100_small"], models, {}) == {"a100_big": None, "a100_small": None}


def test_the_map_beats_the_name():
    type_map = parse_type_map({"L4": "L40S", "old": [3080, "T4"]})
    models = ["NVIDIA L40S", "NVIDIA L4", "NVIDIA GeForce RTX 3080"]
    assert models_by_type(["l4", "old"], models, type_map) == {"l4": {models[0]}, "old": {models[2]}}


@pytest.mark.parametrize("value", [["big"], {"big": None}, {"big": ""}, {"big": []}, {"big": {"model": "A100"}}])
def test_a_broken_map_is_refused(value):
    with pytest.raises(GpuopsError, match="big"):
        parse_type_map(value)
