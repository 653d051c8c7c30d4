"""The Kubernetes API, through the official client. Objects stay plain JSON, which costs a quarter of its models."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

from ansible.module_utils.basic import env_fallback, missing_required_lib

from .._errors import GpuopsError

try:
    import kubernetes
    import urllib3
    import yaml
    from kubernetes.dynamic.exceptions import DynamicApiError
except ImportError:
    HAS_CLIENT = False
else:
    HAS_CLIENT = True

Json = dict[str, Any]

PAGE = 500
TIMEOUTS = (10, 120)  # Seconds to connect, and to be answered.


def _option(name: str, kind: str, *aliases: str, **more: object) -> tuple[str, dict[str, Any]]:
    variables = [f"K8S_AUTH_{each.upper()}" for each in (name, *aliases)]
    return name, {"type": kind, "aliases": list(aliases), "fallback": (env_fallback, variables), **more}


ARGUMENT_SPEC = dict(
    [
        _option("kubeconfig", "raw", no_log=False),
        _option("context", "str"),
        _option("host", "str"),
        _option("api_key", "str", no_log=True),
        _option("username", "str"),
        _option("password", "str", no_log=True),
        _option("validate_certs", "bool", "verify_ssl"),
        _option("ca_cert", "path", "ssl_ca_cert"),
        _option("client_cert", "path", "cert_file"),
        _option("client_key", "path", "key_file", no_log=False),
        _option("proxy", "str"),
        _option("no_proxy", "str"),
        _option("persist_config", "bool"),
        _option("impersonate_user", "str"),
    ]
)
_CLIENT_SETTINGS = {
    "host": "host",
    "validate_certs": "verify_ssl",
    "ca_cert": "ssl_ca_cert",
    "client_cert": "cert_file",
    "client_key": "key_file",
    "proxy": "proxy",
    "no_proxy": "no_proxy",
}


class ApiError(GpuopsError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Api:
    def __init__(self, options: Mapping[str, Any]) -> None:
        if not HAS_CLIENT:
            raise GpuopsError(missing_required_lib("kubernetes"))
        configuration = _configure(options)
        client = kubernetes.client.ApiClient(configuration)
        if options["impersonate_user"]:
            client.set_default_header("Impersonate-User", options["impersonate_user"])
        self._host = configuration.host
        # Every path here is known, so the client is spared its discovery of the whole API.
        self._client = kubernetes.dynamic.DynamicClient(client, discoverer=lambda *_arguments: None)

    def get(self, path: str, **query: object) -> Json:
        return self._request("get", path, **query)

    def items(self, path: str, **query: object) -> Iterator[Json]:
        token = None
        while token != "":
            page = self.get(path, limit=PAGE, _continue=token, **query)
            yield from page["items"]
            token = page["metadata"].get("continue", "")

    def create(self, path: str, body: Json) -> Json:
        """Add an object to the collection at `path`. One of the same name gives status 409."""
        return self._request("post", path, body=body)

    def replace(self, path: str, body: Json) -> Json:
        """Replace the object at `path`. A stale `metadata.resourceVersion` in the body gives status 409."""
        return self._request("put", path, body=body)

    def json_patch(self, path: str, operations: list[Json], *, dry_run: bool) -> Json:
        query = {"dry_run": "All"} if dry_run else {}
        return self._request("patch", path, body=operations, content_type="application/json-patch+json", **query)

    def _request(self, method: str, path: str, **arguments: object) -> Json:
        try:
            response = self._client.request(method, path, serialize=False, _request_timeout=TIMEOUTS, **arguments)
            return dict(json.loads(response.data))
        except DynamicApiError as error:
            raise ApiError(
                error.status, f"{self._host} answered {error.status} for {path}: {error.summary()}"
            ) from None
        except urllib3.exceptions.HTTPError as error:
            raise GpuopsError(f"cannot reach {self._host}: {getattr(error, 'reason', error)}") from None
        except ValueError:
            raise GpuopsError(f"{self._host} does not answer as a Kubernetes API") from None


def _configure(options: Mapping[str, Any]) -> kubernetes.client.Configuration:
    configuration = kubernetes.client.Configuration()
    token, basic = options["api_key"], options["username"] and options["password"]
    if (
        options["kubeconfig"]
        or options["context"]
        or not (options["host"] and (token or basic or options["client_cert"]))
    ):
        _load_kubeconfig(options, configuration)
        if options["kubeconfig"] and options["host"] and options["host"].rstrip("/") != configuration.host:
            raise GpuopsError(
                f"the kubeconfig names {configuration.host}, but host or K8S_AUTH_HOST is {options['host']}"
            )
    for option, setting in _CLIENT_SETTINGS.items():
        if options[option] not in (None, ""):
            setattr(configuration, setting, options[option])
    configuration.host = configuration.host.rstrip("/")
    if token or basic:
        credentials = f"{options['username']}:{options['password']}"
        header = f"Bearer {token.strip()}" if token else urllib3.make_headers(basic_auth=credentials)["authorization"]
        configuration.api_key = {"authorization": header, "BearerToken": header}  # Its name depends on the version.
        configuration.refresh_api_key_hook = None
    return configuration


def _load_kubeconfig(options: Mapping[str, Any], configuration: kubernetes.client.Configuration) -> None:
    source, config = options["kubeconfig"], kubernetes.config
    common = {"context": options["context"] or None, "client_configuration": configuration}
    name = source if isinstance(source, str) and source else "the kubeconfig"
    try:
        if isinstance(source, Mapping):
            config.load_kube_config_from_dict(source, **common)
        elif source and not any(os.path.isfile(os.path.expanduser(path)) for path in source.split(os.pathsep)):
            raise GpuopsError(
                f"the kubeconfig {source} does not exist"
                if "\n" not in source
                else "kubeconfig takes a path or a dictionary"
            )
        elif source or "KUBECONFIG" in os.environ or "KUBERNETES_SERVICE_HOST" not in os.environ:
            config.load_kube_config(source or None, persist_config=bool(options["persist_config"]), **common)
        else:
            config.load_incluster_config(configuration)
    except config.ConfigException as error:
        raise GpuopsError(f"cannot use {name}: {error}") from None
    except yaml.YAMLError as error:  # Its own message quotes the file, which holds secrets.
        mark = getattr(error, "problem_mark", None)
        raise GpuopsError(f"{name} is not valid YAML" + (f" at line {mark.line + 1}" if mark else "")) from None
    except (TypeError, AttributeError, LookupError, ValueError):
        raise GpuopsError(f"{name} does not have the form of a kubeconfig") from None
