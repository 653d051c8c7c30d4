"""A large cluster that also runs 40 unrelated pods on each node."""

from bench.cluster import NODES, each, start
from bench.measure import playbook, show
from lab.fleet import Lab


def add_pod(api, number):
    spec = {"nodeName": f"n{number % NODES}", "containers": [{"name": "job", "image": "job"}]}
    api.request("POST", "/api/v1/namespaces/kube-public/pods", {"metadata": {"name": f"job-{number}"}, "spec": spec})


def run():
    with Lab() as lab:
        api = start(lab)
        audit = show(f"audit.yml, {NODES} nodes", playbook(lab, "playbooks/audit.yml"))
        each(40 * NODES, add_pod, api)
        show(f"the same beside {40 * NODES} unrelated pods", playbook(lab, "playbooks/audit.yml"), audit)
