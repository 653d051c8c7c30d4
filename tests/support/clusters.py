"""Playbooks against a lab cluster, under the shipped ClusterRoles and, where they are at hand, upstream's CRDs."""

from functools import cache

from lab import crds
from support import PUBLIC_DATA


@cache
def strictest_crds():
    return crds.from_files(PUBLIC_DATA / "crds") if PUBLIC_DATA.is_dir() else crds.OWN


class Runs:
    def __init__(self, lab, kube, definitions=None):
        kube.define(strictest_crds() if definitions is None else definitions)
        self._lab, self._kube = lab, kube

    def audit(self, *arguments, user="auditor", **variables):
        return self._run(self._lab.audit, user, arguments, variables)

    def remediate(self, *arguments, user="operator", **variables):
        return self._run(self._lab.remediate, user, arguments, variables)

    def _run(self, playbook, user, arguments, variables):
        run = playbook(*arguments, **{"gpuops_kubeconfig": str(self._kube.kubeconfig(user)), **variables})
        assert not any(token in f"{run.output}{run.report}" for token in self._kube.tokens.values())
        return run


def codes(run):
    """By node, for those that have any."""
    return {name: run.codes(name) for name in run.report["nodes"] if run.codes(name)}


def finding(run, node, code):
    (found,) = (each for each in run.report["nodes"][node]["findings"] if each["code"] == code)
    return found


def cluster_findings(run):
    return {found["subject"]: found["code"] for found in run.report["findings"]}


def done(run, node):
    return "; ".join(action["done"] for action in run.report["actions"] if action["node"] == node)
