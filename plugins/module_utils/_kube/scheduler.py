"""Kubernetes as a scheduler that nodes are taken out of and given back to: a cordon, with its record on the node."""

from __future__ import annotations

import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta, timezone
from http import HTTPStatus

from .._errors import GpuopsError
from .._holds.records import Hold, Standing
from . import patches
from .api import Api, ApiError, Json
from .cordons import CORDON, HOLD, REASON, as_annotation, hold_of, standing_of
from .expected import is_gpu_node
from .fields import dig
from .read import parse_node

LEASE, LEASE_SECONDS = "gpuops-fleet", 60

_LABEL, _RECORD = ("metadata", "labels", HOLD), ("metadata", "annotations", HOLD)
_REASON = ("metadata", "annotations", REASON)


class KubeScheduler:
    def __init__(self, api: Api, lease_namespace: str) -> None:
        self._api = api
        self._leases = f"/apis/coordination.k8s.io/v1/namespaces/{lease_namespace}/leases"
        self._lease: Json = {}

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Each write renews the lease first, so a run that has lost it writes nothing."""
        deadline = time.monotonic() + 5 * LEASE_SECONDS
        while not self._acquire():
            if time.monotonic() > deadline:
                raise GpuopsError(f"other runs have held the lease {LEASE} for {5 * LEASE_SECONDS} s")
            time.sleep(0.5)
        try:
            yield
        finally:
            with suppress(GpuopsError):  # It lapses by itself.
                self._write_lease("")

    def read_holds(self) -> dict[str, Hold]:
        return {
            node["metadata"]["name"]: hold_of(node) for node in self._api.items("/api/v1/nodes", label_selector=HOLD)
        }

    def write_hold(self, node: str, hold: Hold | None) -> None:
        self._patch(node, {_LABEL: hold and "true", _RECORD: hold and as_annotation(hold)})

    def gpu_nodes(self) -> dict[str, Standing]:
        nodes = self._api.items("/api/v1/nodes")
        return {
            node["metadata"]["name"]: standing_of(node)
            for node in nodes
            if HOLD in node["metadata"].get("labels", {}) or is_gpu_node(parse_node(node))
        }

    def standing(self, node: str) -> Standing:
        return standing_of(self._api.get(f"/api/v1/nodes/{node}"))

    def has_work(self, node: str) -> bool:
        """Any pod that a reboot would end, other than a DaemonSet's or a static one."""
        pods = self._api.items("/api/v1/pods", field_selector=f"spec.nodeName={node}")
        return any(
            pod["status"].get("phase") not in ("Succeeded", "Failed")
            and not any(owner["kind"] in ("DaemonSet", "Node") for owner in pod["metadata"].get("ownerReferences", []))
            for pod in pods
        )

    def take_out(self, node: str, reason: str) -> None:
        self._patch(node, {_REASON: reason, CORDON: True})

    def give_back(self, node: str) -> None:
        self._patch(node, {_REASON: None, CORDON: None})

    def _patch(self, node: str, values: Mapping[patches.Path, object]) -> None:
        """A value of None removes its field."""

        def make(item: Json) -> list[Json]:
            return [
                operation
                for path, value in values.items()
                if value != dig(item, *path)
                for operation in (patches.drop(item, path) if value is None else patches.put(item, path, value))
            ]

        self._write_lease(self._lease["spec"]["holderIdentity"])
        patches.apply(self._api, f"/api/v1/nodes/{node}", make, dry_run=False)

    def _acquire(self) -> bool:
        try:
            self._lease = self._read_lease()
            spec = self._lease.get("spec", {})
            if spec.get("holderIdentity"):
                renewed = datetime.fromisoformat(spec["renewTime"].replace("Z", "+00:00"))
                if datetime.now(timezone.utc) < renewed + timedelta(seconds=spec["leaseDurationSeconds"]):
                    return False
            self._write_lease(str(uuid.uuid4()))
        except ApiError as error:
            if error.status != HTTPStatus.CONFLICT:
                raise
            return False
        return True

    def _read_lease(self) -> Json:
        return self._api.find(f"{self._leases}/{LEASE}") or self._api.create(
            self._leases, {"metadata": {"name": LEASE}}
        )

    def _write_lease(self, holder: str) -> None:
        now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = {"holderIdentity": holder, "renewTime": now, "leaseDurationSeconds": LEASE_SECONDS}
        self._lease = self._api.replace(f"{self._leases}/{LEASE}", {**self._lease, "spec": spec})
