"""Kubernetes as a scheduler that nodes are taken out of and given back to: a cordon, with its record on the node."""

from __future__ import annotations

import json
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from datetime import datetime, timedelta, timezone
from http import HTTPStatus

from .._errors import GpuopsError
from .._holds.records import VERSION, Hold, Standing, check_version, parse_hold
from . import lift
from .api import Api, ApiError, Json
from .expected import is_gpu_node
from .read import parse_node

HOLD = "gpuops.fleet/hold"  # The annotation that holds the record, and the label that makes it cheap to find.
REASON = "gpuops.fleet/reason"
MANAGER = "gpuops"
LEASE, LEASE_SECONDS = "gpuops-fleet", 60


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
        return {node["metadata"]["name"]: _hold(node) for node in self._api.items("/api/v1/nodes", label_selector=HOLD)}

    def write_hold(self, node: str, hold: Hold | None) -> None:
        record = json.dumps({"version": VERSION, **asdict(hold)}) if hold else None
        self._patch(node, {"labels": {HOLD: "true" if hold else None}, "annotations": {HOLD: record}})

    def gpu_nodes(self) -> dict[str, Standing]:
        nodes = self._api.items("/api/v1/nodes")
        return {
            node["metadata"]["name"]: _standing(node)
            for node in nodes
            if HOLD in node["metadata"].get("labels", {}) or is_gpu_node(parse_node(node))
        }

    def standing(self, node: str) -> Standing:
        return _standing(self._api.get(f"/api/v1/nodes/{node}"))

    def has_work(self, node: str) -> bool:
        """Any pod that a reboot would end, other than a DaemonSet's or a static one."""
        pods = self._api.items("/api/v1/pods", field_selector=f"spec.nodeName={node}")
        return any(
            pod["status"].get("phase") not in ("Succeeded", "Failed")
            and not any(owner["kind"] in ("DaemonSet", "Node") for owner in pod["metadata"].get("ownerReferences", []))
            for pod in pods
        )

    def take_out(self, node: str, reason: str) -> None:
        self._patch(
            node, {"annotations": {REASON: reason}}, {"op": "add", "path": "/spec/unschedulable", "value": True}
        )

    def give_back(self, node: str) -> None:
        self._patch(node, {"annotations": {REASON: None}}, {"op": "remove", "path": "/spec/unschedulable"})

    def _patch(self, node: str, changes: Mapping[str, Mapping[str, str | None]], *operations: Json) -> None:
        self._write_lease(self._lease["spec"]["holderIdentity"])
        metadata = self._api.get(f"/api/v1/nodes/{node}")["metadata"]
        patch = list(operations)
        for part, values in changes.items():
            if part not in metadata:
                patch += [
                    {"op": "test", "path": f"/metadata/{part}", "value": None},
                    {"op": "add", "path": f"/metadata/{part}", "value": {}},
                ]
            for key, value in values.items():
                path = f"/metadata/{part}/{key.replace('/', '~1')}"
                if value is not None or key in metadata.get(part, {}):
                    patch.append(
                        {"op": "remove", "path": path} if value is None else {"op": "add", "path": path, "value": value}
                    )
        self._api.json_patch(f"/api/v1/nodes/{node}", patch, dry_run=False, manager=MANAGER)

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
        try:
            return self._api.get(f"{self._leases}/{LEASE}")
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
        return self._api.create(self._leases, {"metadata": {"name": LEASE}})

    def _write_lease(self, holder: str) -> None:
        now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = {"holderIdentity": holder, "renewTime": now, "leaseDurationSeconds": LEASE_SECONDS}
        self._lease = self._api.replace(f"{self._leases}/{LEASE}", {**self._lease, "spec": spec})


def _hold(node: Json) -> Hold:
    where = f"the annotation {HOLD} of {node['metadata']['name']}"
    try:
        stored = json.loads(node["metadata"]["annotations"][HOLD])
        check_version(stored, where)
        return parse_hold({key: value for key, value in stored.items() if key != "version"})
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise GpuopsError(f"{where} is damaged ({error!r}), so no node is taken out or given back") from None


def _standing(node: Json) -> Standing:
    """A cordon is one flag with no reason, but the API knows who last set it."""
    if not node["spec"].get("unschedulable"):
        return Standing()
    fields = node["metadata"].get("managedFields", [])
    setters = [each["manager"] for each in fields if "f:unschedulable" in each.get("fieldsV1", {}).get("f:spec", {})]
    annotations = node["metadata"].get("annotations", {})
    by_lift = setters == [lift.MANAGER]
    if by_lift and not (HOLD in annotations and _hold(node).phase in ("taking", "ours")):
        return Standing(out=True, reason="cordoned while a taint is lifted")  # Its end is nobody's acknowledgement.
    ours = annotations.get(REASON) if by_lift or setters == [MANAGER] else None
    return Standing(out=True, reason=ours or f"cordoned by {', '.join(setters) or 'someone'}", stays_out=True)
