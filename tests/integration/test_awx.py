"""The AWX examples, with AWX's own engine and modules but no server."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from lab import tools
from lab.incidents import WRONG_GPU
from lab.kube_incidents import HOSTDEV, STALE_KEY, blocked_plugin
from lab.machine import CHECKOUT, run

FOLDER = CHECKOUT / "examples/awx"
[PLAY] = yaml.safe_load((FOLDER / "configure.yml").read_text())
TEMPLATES = {template["name"]: template for template in PLAY["vars"]["fleet_templates"]}


def test_ansible_builder_takes_the_execution_environment(tmp_path):
    run("ansible-builder", "create", "--file", FOLDER / "execution-environment.yml", "--context", tmp_path)
    assert "kubernetes" in (tmp_path / "_build/requirements.txt").read_text()


def test_the_configuration_uses_only_what_exists():
    environment = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(tools.awx_collection())}
    calls = [(name, task[name]) for task in PLAY["tasks"] for name in task if name.startswith("awx.")]
    manual = json.loads(run("ansible-doc", "--json", *dict(calls), env=environment).stdout)
    for module, options in calls:
        assert options.keys() <= manual[module]["doc"]["options"].keys()
        for node in options.get("workflow_nodes", []):
            job = node["unified_job_template"]
            assert job["name"] in TEMPLATES or job["type"] == "workflow_approval"
    assert all((CHECKOUT / template["playbook"]).is_file() for template in TEMPLATES.values())


@pytest.fixture
def job(lab, kube, tmp_path):
    """Runs a template on some hosts, as AWX does: in a copy of the project, with its two kinds of credential."""
    blocked_plugin(kube)
    lab.start_slurm({"node63": WRONG_GPU})
    lab.groups["kube_clusters"]["cluster"] = {"gpuops_taints": {STALE_KEY: "remove"}}
    lab.variables["gpuops_slurm_controller"] = "head"
    project, token = tools.repository(tmp_path / "fleet.git"), kube.tokens["operator"]
    bearer = {"HOST": kube.url, "API_KEY": token, "VERIFY_SSL": "True", "SSL_CA_CERT": str(kube.certificate)}
    ssh_config = lab.folder / "ssh_config"
    ssh_config.write_text("".join(line for line in ssh_config.open() if not line.startswith("Identit")))

    def job(name, hosts, artifacts=None):
        folder, template = tmp_path / f"{name}-{'-'.join(hosts)}".replace(" ", "-"), TEMPLATES[name]
        run("git", "clone", project, folder / "project")
        groups = {group: {"hosts": {h: all_[h] for h in all_ if h in hosts}} for group, all_ in lab.groups.items()}
        variables = {**template.get("extra_vars", {}), **(artifacts or {}), "gpuops_report_dir": str(folder)}
        files = {
            "inventory/hosts.json": json.dumps({"all": {"vars": lab.variables}, **groups}),
            "env/extravars": json.dumps(variables),
            "env/envvars": json.dumps({f"K8S_AUTH_{key}": value for key, value in bearer.items()}),
            "env/ssh_key": (lab.folder / "id_ed25519").read_text(),
        }
        for path, text in files.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(text)
        options = ("--json", "-vvv", "--playbook", template["playbook"])
        output = run("ansible-runner", "run", folder, *options, env=lab.environment()).stdout
        assert token not in output
        events = (json.loads(path.read_text()) for path in folder.glob("artifacts/*/job_events/*.json"))
        [stats] = (event["event_data"] for event in events if event["event"] == "playbook_on_stats")
        report = folder / "report.json"
        return stats["artifact_data"], report.exists() and json.loads(report.read_text()) | {"time": None}

    return job


def test_a_sliced_audit_merges_into_the_unsliced_report_and_leads_to_a_remediation(job, kube):
    hosts, artifacts = ["node63", "head", "cluster"], {}
    with ThreadPoolExecutor() as pool:
        for of_slice, _report in pool.map(lambda host: job("GPU audit", [host]), hosts):
            artifacts.update(of_slice)
    assert sum(result["nodes"]["faulty"] for result in artifacts.values()) == 2
    assert job("GPU report", hosts, artifacts)[1] == job("GPU audit", hosts)[1]

    [result] = job("GPU recovery", hosts, artifacts)[0].values()
    assert (result["nodes"], kube.allocatable("gpu-2", HOSTDEV)) == ({"healthy": 4, "faulty": 0, "unknown": 0}, 8)
