"""The Kubernetes API, through the official client. Objects stay plain JSON, which costs a quarter of its models."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from http import HTTPStatus
from typing import Any

from ansible.module_utils.basic import missing_required_lib

from .._errors import GpuopsError
from .access import configure

try:
    import kubernetes
    import urllib3
    import websocket
    from kubernetes.dynamic.exceptions import DynamicApiError
except ImportError:
    HAS_CLIENT = False
else:
    HAS_CLIENT = True

Json = dict[str, Any]

PAGE = 200
TIMEOUTS = (10, 70)  # Seconds to connect, and to be answered. The server itself gives up after 60.
RETRIES = 8  # Of a request that the server is too busy for.
RELISTS = 3
REST = 2  # Seconds in which a server that could not be reached is not tried again, so that a long loop ends soon.


class ApiError(GpuopsError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Api:
    def __init__(self, options: Mapping[str, Any]) -> None:
        if not HAS_CLIENT:
            raise GpuopsError(missing_required_lib("kubernetes"))
        configuration = configure(options)
        # Any method may be repeated, since every write here has a precondition. Retry-After is obeyed.
        configuration.retries = urllib3.Retry(
            total=RETRIES,
            connect=2,
            read=1,
            other=0,
            allowed_methods=None,
            status_forcelist=[HTTPStatus.TOO_MANY_REQUESTS],
            backoff_factor=0.1,
            raise_on_status=False,
        )
        client = kubernetes.client.ApiClient(configuration)
        if options["impersonate_user"]:
            client.set_default_header("Impersonate-User", options["impersonate_user"])
        self._configuration, self._host = configuration, configuration.host
        self._impersonates = bool(options["impersonate_user"])
        self._unreachable = (0.0, "")  # Until when, and why.
        # Every path here is known, so the client is spared its discovery of the whole API.
        self._client = kubernetes.dynamic.DynamicClient(client, discoverer=lambda *_arguments: None)

    def get(self, path: str, **query: object) -> Json:
        return self._json("get", path, **query)

    def find(self, path: str) -> Json | None:
        """The object, or None if there is none."""
        try:
            return self.get(path)
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    def items(self, path: str, **query: object) -> Iterator[Json]:
        """Each object once, a page at a time. If the place in the list expires, the list is read again."""
        token, relists = None, 0
        seen: set[str] = set()
        while token != "":
            try:
                page = self.get(path, limit=PAGE, _continue=token, **query)
            except ApiError as error:
                if error.status != HTTPStatus.GONE or relists == RELISTS:
                    raise
                token, relists = None, relists + 1
                continue
            token = page["metadata"].get("continue", "")
            for item in page.pop("items") or []:
                if item["metadata"]["uid"] not in seen:
                    seen.add(item["metadata"]["uid"])
                    yield item

    def text(self, path: str, **query: object) -> str:
        return self._request("get", path, query_params=list(query.items())).decode(errors="replace")

    def create(self, path: str, body: Json) -> Json:
        """Add an object to the collection at `path`. One of the same name gives status 409."""
        return self._json("post", path, body=body)

    def replace(self, path: str, body: Json) -> Json:
        """Replace the object at `path`. A stale `metadata.resourceVersion` in the body gives status 409."""
        return self._json("put", path, body=body)

    def json_patch(self, path: str, operations: list[Json], *, dry_run: bool, manager: str) -> Json:
        """A field that the object's schema lacks is an error. By default the server would drop it and succeed."""
        return self._json(
            "patch",
            path,
            body=operations,
            content_type="application/json-patch+json",
            query_params=[("fieldValidation", "Strict")],
            field_manager=manager,
            dry_run="All" if dry_run else None,
        )

    def delete(self, path: str, uid: str, *, dry_run: bool) -> None:
        """Another object that has taken the name gives status 409."""
        self._request("delete", path, body={"preconditions": {"uid": uid}, "dryRun": ["All"] if dry_run else []})

    def shell(self, namespace: str, pod: str, container: str, script: str, *, timeout: int) -> str:
        """What a script prints in a container, however it exits. Threads may call this at once."""
        if self._impersonates:
            raise GpuopsError("the client cannot run a command as another user, so impersonate_user rules this out")
        websocket.setdefaulttimeout(TIMEOUTS[0])
        core = kubernetes.client.CoreV1Api(kubernetes.client.ApiClient(self._configuration))  # `stream` alters it.
        command = ["timeout", "-s", "KILL", str(timeout + TIMEOUTS[0]), "sh", "-c", script]  # Leaves nothing behind.
        try:
            session = kubernetes.stream.stream(
                core.connect_get_namespaced_pod_exec,
                *(pod, namespace),
                container=container,
                command=command,
                stdout=True,
                _preload_content=False,
            )
            with closing(session):
                session.run_forever(timeout=timeout)
                if session.is_open():
                    raise GpuopsError(f"{container} did not answer within {timeout} s")
                if not session.read_channel(kubernetes.stream.ws_client.ERROR_CHANNEL):
                    raise GpuopsError(f"the connection to {container} ended before its command did")
                return str(session.read_all())
        except kubernetes.client.ApiException as error:  # Its reason goes on with the answer's headers.
            reason = str(error.reason).partition(" -+-+- ")[0]
            status = re.match(r"Handshake status ([0-9]+)", reason)
            raise ApiError(int(status[1]) if status else 0, f"cannot enter {namespace}/{pod}: {reason}") from None
        except websocket.WebSocketException as error:
            raise GpuopsError(f"the connection to {container} broke: {error}") from None

    def _json(self, method: str, path: str, **arguments: object) -> Json:
        try:
            return dict(json.loads(self._request(method, path, **arguments)))
        except (ValueError, TypeError):
            raise GpuopsError(f"{self._host} does not answer as a Kubernetes API") from None

    def _request(self, method: str, path: str, **arguments: object) -> bytes:
        until, why = self._unreachable
        if time.monotonic() < until:
            raise GpuopsError(why)
        try:
            response = self._client.request(method, path, serialize=False, _request_timeout=TIMEOUTS, **arguments)
            return bytes(response.data)
        except DynamicApiError as error:
            if error.status:
                message = f"{self._host} answered {error.status} for {path}: {error.summary()}"
                raise ApiError(error.status, message) from None
            why = f"cannot reach {self._host}: {error.reason}"
        except urllib3.exceptions.HTTPError as error:
            why = f"cannot reach {self._host}: {getattr(error, 'reason', error)}"
        except ValueError:  # Its message quotes the header.
            raise GpuopsError("the token has a line break or another character that HTTP cannot carry") from None
        self._unreachable = (time.monotonic() + REST, why)
        raise GpuopsError(why)
