"""Real etcd, kube-apiserver, kube-controller-manager and kube-scheduler on loopback."""

import asyncio
import json
import os
import secrets
import shutil
import socket
from contextlib import ExitStack
from pathlib import Path

import rattler
import urllib3

from lab.machine import CACHE, LabError, cached, run, say, wait_until

PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl")
PACKAGES = ("kubernetes-server=1.34", "kubernetes-client=1.34", "etcd")
# Without node-lifecycle, which would mark nodes with no real kubelet unreachable.
CONTROLLERS = "daemonset,serviceaccount,namespace,garbagecollector"
USERS = {"admin": "system:masters", **dict.fromkeys(("auditor", "operator", "partial", "nobody"), "lab")}


def find_programs():
    """From KUBEBUILDER_ASSETS or PATH if all of them are there, else from conda-forge."""
    for path in (os.environ.get("KUBEBUILDER_ASSETS", ""), os.environ["PATH"]):
        found = {name: shutil.which(name, path=path) for name in PROGRAMS}
        if all(found.values()):
            return found
    prefix = cached("kubernetes", PACKAGES, lambda folder: asyncio.run(_install(folder)))
    return {name: prefix / "bin" / name for name in PROGRAMS}


async def _install(prefix):
    say("installing a Kubernetes control plane from conda-forge (once)")
    records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, cache_dir=CACHE / "conda", show_progress=False)


def _free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class ControlPlane:
    def __init__(self, sandbox, name):
        self.programs = find_programs()
        self._sandbox, self._name = sandbox, name
        self._folder = sandbox.folder / name
        self._folder.mkdir()
        self.certificate, self.key = self._folder / "tls.crt", self._folder / "tls.key"
        self.tokens = {user: secrets.token_hex(16) for user in USERS}
        client, peer, api = _free_ports(3)
        self.url = f"https://127.0.0.1:{api}"
        run(
            *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", "/CN=lab"),
            *("-addext", "subjectAltName=IP:127.0.0.1", "-keyout", self.key, "-out", self.certificate),
        )
        self.http = urllib3.PoolManager(ca_certs=str(self.certificate), maxsize=8, retries=False)
        self._start_etcd(f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}")
        self._start_api(f"http://127.0.0.1:{client}", api)
        common = (f"--kubeconfig={self.kubeconfig()}", "--leader-elect=false", "--secure-port=0")
        unthrottled = ("--kube-api-qps=500", "--kube-api-burst=500")
        self._start("kube-controller-manager", *common, *unthrottled, f"--controllers={CONTROLLERS}")
        self._start("kube-scheduler", *common, *unthrottled)

    def kubeconfig(self, user="admin"):
        path = self._folder / f"{user}.kubeconfig"
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "lab",
            "clusters": [
                {"name": "lab", "cluster": {"server": self.url, "certificate-authority": str(self.certificate)}}
            ],
            "users": [{"name": user, "user": {"token": self.tokens[user]}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": user}}],
        }
        if not path.exists():
            path.write_text(json.dumps(config))
        return path

    def request(self, method, path, body=None, *, content_type=None, ignore=()):
        """Call the API as its admin. Return None for a status in `ignore`. An unknown field is an error."""
        if method in ("POST", "PUT", "PATCH"):
            path += f"{'&' if '?' in path else '?'}fieldValidation=Strict"
        content_type = content_type or ("application/merge-patch+json" if method == "PATCH" else "application/json")
        headers = {"Authorization": f"Bearer {self.tokens['admin']}", "Content-Type": content_type}
        answer = self.http.request(method, self.url + path, body=body and json.dumps(body), headers=headers)
        if answer.status in ignore:
            return None
        if answer.status >= 400:
            raise LabError(f"{method} {path}: {answer.status} {answer.data.decode()}")
        return answer.json()

    def items(self, path):
        return (self.request("GET", path, ignore=[404]) or {"items": []})["items"]

    def kubectl(self, *arguments, **options):
        where = (f"--kubeconfig={self.kubeconfig()}", f"--cache-dir={self._folder}/kubectl")
        return run(self.programs["kubectl"], *where, *arguments, **options).stdout

    def _start(self, program, *arguments):
        self._sandbox.start(f"{self._name}-{program}", Path(self.programs[program]), *arguments, loopback=True)

    def _start_etcd(self, client, peer):
        self._start(
            *("etcd", "--data-dir", f"/run/{self._name}-etcd", "--initial-cluster", f"default={peer}"),
            *("--listen-client-urls", client, "--advertise-client-urls", client),
            *("--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer),
        )

    def _start_api(self, etcd, port):
        tokens = self._folder / "tokens.csv"
        tokens.write_text("".join(f"{self.tokens[user]},{user},{user},{group}\n" for user, group in USERS.items()))
        self._start(
            *("kube-apiserver", f"--etcd-servers={etcd}", f"--secure-port={port}", f"--token-auth-file={tokens}"),
            *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"),
            *(f"--tls-cert-file={self.certificate}", f"--tls-private-key-file={self.key}"),
            *(f"--service-account-key-file={self.key}", f"--service-account-signing-key-file={self.key}"),
            *("--service-account-issuer=lab", "--service-cluster-ip-range=10.0.0.0/24", "--authorization-mode=RBAC"),
            "--disable-admission-plugins=TaintNodesByCondition",
            # The kubelets' stand-in listens on loopback, and speaks WebSocket but not SPDY.
            "--kubelet-preferred-address-types=InternalIP",
            "--feature-gates=TranslateStreamCloseWebsocketRequests=false",
        )
        try:
            wait_until(self._is_ready, "kube-apiserver")
        except LabError as error:
            raise LabError(f"{error}\n{self._sandbox.log(f'{self._name}-kube-apiserver')}") from None

    def _is_ready(self):
        try:
            return self.request("GET", "/api/v1/namespaces/default")
        except (LabError, urllib3.exceptions.HTTPError):
            return False
