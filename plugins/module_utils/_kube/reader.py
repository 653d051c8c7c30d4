"""Reads that go on where a kind is not installed or RBAC hides it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from .._findings import Finding, finding
from .api import Api, ApiError, Json
from .records import Permission


class Reader:
    def __init__(self, api: Api) -> None:
        self.api = api
        self.denied: list[Permission] = []
        self._served: dict[str, set[str]] = {}

    @contextmanager
    def needing(self, permission: Permission) -> Iterator[None]:
        """If the permission is lacking, note that and leave the block."""
        try:
            yield
        except ApiError as error:
            if error.status != HTTPStatus.FORBIDDEN:
                raise
            if permission not in self.denied:
                self.denied.append(permission)

    def pods(self, namespace: str = "", **query: object) -> Iterator[Json]:
        with self.needing(Permission("list", "", "pods")):
            yield from self.api.items(f"/api/v1/namespaces/{namespace}/pods" if namespace else "/api/v1/pods", **query)

    def objects(self, api_version: str, plural: str) -> Iterator[Json]:
        """Discovery comes first: to a user with no rule for it, a kind that is not installed answers 403 too."""
        if api_version not in self._served:
            listed = self.api.find(f"/apis/{api_version}") or {}
            self._served[api_version] = {resource["name"] for resource in listed.get("resources", [])}
        if plural in self._served[api_version]:
            with self.needing(Permission("list", api_version.partition("/")[0], plural)):
                yield from self.api.items(f"/apis/{api_version}/{plural}")


def forbidden(permission: Permission, node: str | None) -> Finding:
    summary = f"this account may not {permission}"
    remedy = f"Add this rule to its ClusterRole: {json.dumps(permission.rule)}"
    return finding("kube.forbidden", node, str(permission), summary, remedy, rule=permission.rule)
