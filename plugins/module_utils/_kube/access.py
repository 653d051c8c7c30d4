"""From a module's options to the client's configuration: a kubeconfig, a token, or the pod's own account."""

from __future__ import annotations

import gc
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from logging.handlers import BufferingHandler
from typing import Any

from ansible.module_utils.basic import AnsibleModule, env_fallback

from .._errors import GpuopsError

with suppress(ImportError):  # Api says what is missing.
    import kubernetes
    import urllib3
    import yaml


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
_SECRET_FIELDS = {"token", "password", "client-key-data", "access-token", "id-token", "refresh-token", "client-secret"}


class KubeModule(AnsibleModule):
    """A module with the options for reaching a cluster, which hides the secrets in a kubeconfig given as a value.

    With `no_log` on the whole option, Ansible would blank every name from the kubeconfig in the findings too.
    """

    def __init__(self, required_if: Sequence[object] = (), /, **options: dict[str, Any]) -> None:
        super().__init__(argument_spec={**ARGUMENT_SPEC, **options}, required_if=required_if, supports_check_mode=True)
        gc.set_threshold(1_000_000)  # JSON has no cycles, and searching it for them takes as long as parsing it.

    def _load_params(self) -> None:
        super()._load_params()
        self.no_log_values.update(_secrets(self.params.get("kubeconfig")))


def is_content(kubeconfig: str) -> bool:
    """Whether a kubeconfig's own text stands where its path should. No message may quote it."""
    return "\n" in kubeconfig or kubeconfig.lstrip().startswith("{")


def _secrets(value: object) -> Iterator[str]:
    if isinstance(value, str) and is_content(value):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _secrets(item)
    elif isinstance(value, Mapping):
        for field, item in value.items():
            in_environment = field == "value" and any(word in str(value.get("name")) for word in ("SECRET", "TOKEN"))
            yield from [str(item)] if item and (field in _SECRET_FIELDS or in_environment) else _secrets(item)


def configure(options: Mapping[str, Any]) -> kubernetes.client.Configuration:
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
    complaints = BufferingHandler(capacity=100)
    logging.getLogger().addHandler(complaints)
    try:
        if isinstance(source, Mapping):
            config.load_kube_config_from_dict(source, **common)
        elif source and is_content(source):
            raise GpuopsError("kubeconfig takes a path or a dictionary, not the text of a kubeconfig")
        elif source and not any(os.path.isfile(os.path.expanduser(path)) for path in source.split(os.pathsep)):
            raise GpuopsError(f"the kubeconfig {source} does not exist")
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
    # The client only logs a plugin's failure, and goes on without credentials. The plugin's own output is left out.
    for record in complaints.buffer:
        if record.levelno >= logging.ERROR:
            raise GpuopsError(f"the exec plugin of {name} gave no credentials: {record.getMessage().split('. ')[0]}")
